"""A task is one result that is computed once, in the background, and kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .files import digest

Arrays = dict[str, np.ndarray]
# Each queue has its own worker process, so a slow map never holds up a fit.
QUEUES = ("fit", "map")


@dataclass(frozen=True)
class Task:
    """`kind` names the computation and `params` are its JSON arguments. `label` is for people."""

    kind: str
    params: dict[str, Any]
    label: str

    @property
    def name(self) -> str:
        return f"{self.kind}-{digest(self.params)[:16]}"

    @property
    def queue_name(self) -> str:
        return "map" if self.kind == "map" else "fit"


class Pending(Exception):
    """A result was asked for that these tasks have yet to compute."""

    def __init__(self, tasks: list[Task]) -> None:
        super().__init__(tasks)
        self.tasks = tasks
