"""A table, the choices made about it, and all that has been computed from them."""

import threading
from collections.abc import Callable, Hashable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

import pandas as pd
from cachetools import LRUCache, cached

from ..alignment.align import Alignment, align_topics
from ..alignment.settings import METHODS
from ..errors import InputError
from ..figures.key import topic_key
from ..insight.metadata import likely_subject, likely_time
from ..models.ensemble import check_ks, check_table, draws, model_name
from ..models.model import TopicModel
from ..models.parallel import Checkpoint, map_on_cores
from ..models.subjects import subject_codes
from ..models.version import FIRST_SOLVER, SOLVER_VERSION, solver_params
from ..tables.prepare import prepare
from ..tables.table import CountTable
from .columns import fitting_choices, with_columns
from .files import digest
from .plan import Plan
from .task import Arrays, Pending, Task

Value = TypeVar("Value")


def _new_memory() -> Callable[..., Any]:
    """Remembers results by key. Panels that ask at the same moment share one computation."""

    @cached(LRUCache(128), key=lambda key, _make: key, condition=threading.Condition())
    def recall(_key: Hashable, make: Callable[[], Any]) -> Any:
        return make()

    return recall


def model_tasks(plan: Plan) -> list[Task]:
    if plan.imported:
        named = zip(plan.ks, plan.imported, strict=True)
        return [Task("imported", {"k": k, "name": name}, name) for k, name in named]
    return [Task("model", {"k": k, "restart": r}, model_name(k, r)) for k, r in draws(plan.ks)]


@dataclass(frozen=True, eq=False)
class Analysis:
    """`table` is what the models are fitted to: `source` after the plan's preparation.

    Slow results are kept in `results`. A missing one is computed when it is first needed, unless
    `deferred` is set: then `Pending` is raised, and the caller queues the work. `attached`
    holds the tables that it is compared with, by role.
    """

    table: CountTable
    plan: Plan
    source: CountTable | None = None
    results: MutableMapping[str, Arrays] = field(default_factory=dict, repr=False)
    deferred: bool = False
    attached: Mapping[str, CountTable] = field(default_factory=dict, repr=False)
    _memory: Callable[..., Any] = field(default_factory=_new_memory, repr=False)

    @classmethod
    def create(cls, source: CountTable, plan: Plan) -> "Analysis":
        """Prepare the table and check that the plan can be run on it. Nothing is fitted yet."""
        plan = fitting_choices(source, plan)
        table = with_columns(prepare(source, plan.preparation), plan)
        check_table(table, plan.fit)
        ks = tuple(sorted(check_ks(table, plan.ks or None)))
        return cls(table, replace(plan, ks=ks, imported=(), model_files=()), source)

    @property
    def model_tasks(self) -> list[Task]:
        return model_tasks(self.plan)

    @property
    def models(self) -> tuple[TopicModel, ...]:
        def load() -> tuple[TopicModel, ...]:
            tasks, table = self.model_tasks, self.table
            parts = ("samples", "features", "labels", "taxonomy", "recipe")
            known: dict[str, Any] = {part: getattr(table, part) for part in parts}
            known["settings"] = self.plan.fit
            return tuple(
                TopicModel(task.label, arrays["gamma"], arrays["beta"], **known)
                for task, arrays in zip(tasks, self.need(tasks), strict=True)
            )

        return self.remember("models", load)

    @property
    def earlier_fits(self) -> dict[str, tuple[int, int]]:
        """The solver and K of each stored model that today's solver did not fit, by task name.

        Models that the plan's range leaves out are included. None of them can be fitted again.
        """

        def find() -> dict[str, tuple[int, int]]:
            found = {}
            for name in [name for name in self.results if name.startswith("model-")]:
                arrays = self.results[name]
                if (solver := int(arrays.get("solver", FIRST_SOLVER))) != SOLVER_VERSION:
                    found[name] = solver, len(arrays["beta"])
            return found

        return self.remember("earlier fits", find)

    @property
    def solvers(self) -> dict[str, int]:
        """The version of the solver that fitted, or will fit, each model. Empty if imported."""
        earlier = {name: solver for name, (solver, _) in self.earlier_fits.items()}
        tasks = [] if self.plan.imported else self.model_tasks
        return {task.label: earlier.get(task.name, SOLVER_VERSION) for task in tasks}

    def model_params(self, name: str | None) -> dict[str, Any]:
        """The params of a task that is computed from one model.

        A file keeps such results after their model has left the range. If that K is fitted again
        by another solver, they must not be taken for the new model's.
        """
        return {"model": name, **solver_params(self.solvers.get(name or "", FIRST_SOLVER))}

    @property
    def subject(self) -> str:
        """The column that the user named, or else the likely one. "" if samples are independent."""
        said, frame = self.plan.subject, self.table.metadata
        if said == "" or (frame is not None and said in frame):
            return said or ""
        return self.remember("subject", lambda: likely_subject(frame) or "")

    @property
    def time(self) -> str:
        """The column that the user named as the time, or else the likely one. "" if none."""
        said, frame, subject = self.plan.time, self.table.metadata, self.subject
        if said == "" or (frame is not None and said in frame and said != subject):
            return said or ""
        return self.remember(("time of", subject), lambda: likely_time(frame, subject))

    @property
    def grouping(self) -> dict[str, str]:
        """The params of a task that keeps subjects whole. New metadata may regroup the samples."""
        if not (name := self.subject):
            return {}
        codes = self.remember(
            ("grouping of", name), lambda: digest(subject_codes(self.table, name))
        )
        return {"subject": name, "subjects": codes}

    def model(self, name: str) -> TopicModel:
        return next(model for model in self.models if model.name == name)

    def alignment(self, method: str | None = None) -> Alignment:
        """By the plan's weight method, unless another is named."""
        chosen, regularization = method or self.plan.method, self.plan.regularization
        return self.remember(
            ("alignment", chosen, regularization),
            lambda: align_topics(self.models, chosen, regularization=regularization),
        )

    def key(self, method: str | None = None) -> pd.DataFrame:
        """`topic_key` of an alignment, with the names and colours that the user gave."""
        chosen, plan = method or self.plan.method, self.plan
        return self.remember(
            ("key", chosen, digest(plan.regularization, plan.topic_names, plan.topic_colors)),
            lambda: topic_key(
                self.alignment(chosen),
                plan.topic_names,
                plan.topic_colors,
                hues_from=self.alignment(METHODS[0]),
            ),
        )

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """`make()`, kept in memory while this analysis is open.

        The memory outlives changes to the plan that need no new fit: put what matters in `key`.
        """
        return self._memory(key, make)

    def need(
        self, tasks: list[Task], progress: Callable[[None], object] | None = None
    ) -> list[Arrays]:
        if missing := [task for task in tasks if task.name not in self.results]:
            if self.deferred:
                raise Pending(tasks)
            map_on_cores(self.compute, missing, progress=progress)
        return [self.results[task.name] for task in tasks]

    def compute(self, task: Task, checkpoint: Checkpoint) -> None:
        if not find_spec(module := f"{__package__}.tasks.{task.kind}"):
            raise InputError("An earlier Alto asked for this result, which is no longer used.")
        kind = import_module(module)
        self.results[task.name] = kind.compute(self, task.params, checkpoint)
