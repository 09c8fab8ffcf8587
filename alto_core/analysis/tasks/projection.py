"""The attached new samples' memberships under one model."""

from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...models.parallel import Checkpoint, carry_on
from ...models.projection import Projection, feature_places, place_samples
from ...readers.other_tables import find_ids, read_oriented
from ...tables.table import CountTable
from ..analysis import Analysis
from ..files import counts_digest, digest
from ..task import Arrays, Task

ROLE = "new"
# Up to this many non-zero cells, it is quick enough to run inside a click.
_INSTANT_CELLS = 20_000


def read_new(paths: list[Path], analysis: Analysis, **options: Any) -> CountTable:
    """A table of new samples, the way up in which its features are the analysis's."""
    known = analysis.table.features.union(list(analysis.table.recipe.taxa), sort=False)
    return read_oriented(
        paths, lambda table: int((find_ids(table.features, known) >= 0).sum()), **options
    )


def check_new(table: CountTable, analysis: Analysis) -> None:
    """Refuse a table that has nothing to place. One topic is enough to tell."""
    place_samples(analysis.models[0], table)


def projection(analysis: Analysis, model: str) -> Projection:
    """Of the attached samples."""
    table = analysis.attached[ROLE]
    content = _content(analysis)
    tasks = {
        each.name: Task("projection", {"model": each.name, "table": content}, each.name)
        for each in analysis.models
    }
    task = tasks[model]

    def make() -> Projection:
        if table.counts.nnz <= _INSTANT_CELLS or not analysis.deferred:
            arrays = compute(analysis, task.params, carry_on)
        else:
            # Every K at once: a read-only link or a report cannot ask for the others later.
            analysis.need(list(tasks.values()))
            arrays = analysis.results[task.name]
        return Projection(arrays["gamma"], table.samples, table.depths, arrays["used"])

    return analysis.remember((task.name, table), make)


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    if ROLE not in analysis.attached or _content(analysis) != params["table"]:
        raise InputError("The new samples were changed while they were being placed.")
    model = analysis.model(params["model"])
    found = place_samples(model, analysis.attached[ROLE], checkpoint=checkpoint)
    return {"gamma": found.gamma, "used": found.used}


def _content(analysis: Analysis) -> str:
    """Results are shared by analyses with equal counts, so the key says how the names met."""
    table = analysis.attached[ROLE]

    def make() -> str:
        places = np.asarray(feature_places(analysis.models[0], table), np.int64)
        return digest(counts_digest(table), places, analysis.table.recipe.depth)

    return analysis.remember(("new samples", table), make)
