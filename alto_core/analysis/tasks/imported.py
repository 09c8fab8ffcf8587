"""A model fitted elsewhere. Its arrays come with the analysis, and nothing here can make them."""

from typing import Any

from ...errors import InputError
from ...models.parallel import Checkpoint
from ..analysis import Analysis
from ..task import Arrays


def compute(_analysis: Analysis, params: dict[str, Any], _checkpoint: Checkpoint) -> Arrays:
    raise InputError(f"{params['name']} was fitted elsewhere and is missing. Import it again.")
