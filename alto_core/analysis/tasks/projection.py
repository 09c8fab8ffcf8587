"""The attached new samples' memberships under one model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...models.model import TopicModel
from ...models.parallel import Checkpoint
from ...models.projection import (
    Projection,
    feature_places,
    lacking_features,
    new_coverage,
    place_samples,
)
from ...readers.other_tables import find_ids, read_oriented
from ...readers.read import read_counts
from ...tables.table import CountTable
from ..analysis import Analysis
from ..files import counts_digest, digest
from ..task import Arrays, Task, TaskKind, register

ROLE = "new"
# Up to this many non-zero cells, it is quick enough to run inside a click.
_INSTANT_CELLS = 20_000


def read_new(paths: list[Path], analysis: Analysis, **options: Any) -> CountTable:
    """Read a table of new samples, oriented so that its features match the analysis's."""
    if analysis.table.is_text:
        return _read_documents(paths, analysis.table, options)
    known = analysis.table.features.union(list(analysis.table.recipe.taxa), sort=False)
    return read_oriented(
        paths, lambda table: int((find_ids(table.features, known) >= 0).sum()), **options
    )


def _read_documents(paths: list[Path], fitted: CountTable, options: dict[str, Any]) -> CountTable:
    """Read new documents as the fitted ones were read, or else in any way that suits them."""
    if options.get("text") is None and fitted.reading:
        as_before: dict[str, Any] = options | {"text": fitted.reading.text}
        with suppress(InputError):
            return read_counts(paths, **as_before)
    return read_counts(paths, **options)


def check_new(table: CountTable, analysis: Analysis) -> None:
    """Refuse a table in which no sample can be placed. A one-topic model is enough to check."""
    place_samples(analysis.models[0], table)


def projection(analysis: Analysis, model: str) -> Projection:
    """Return the memberships of the attached samples under the named model."""
    table = analysis.attached[ROLE]
    if table.counts.nnz <= _INSTANT_CELLS or not analysis.deferred:
        return analysis.cached(place_samples, analysis.model(model), table)
    tasks = {task.label: task for task in _tasks(analysis)}
    # Ask for every K at once: a read-only link or a report cannot ask for the others later.
    if any(task.name not in analysis.results for task in tasks.values()):
        analysis.need(list(tasks.values()))
    return analysis.from_results(_stored_projection, [tasks[model]], analysis.model(model), table)


def _tasks(analysis: Analysis) -> list[Task]:
    if ROLE not in analysis.attached:
        return []
    contents = _contents(analysis).items()
    return [KIND.task({"model": name, "table": content}, name) for name, content in contents]


def _stored_projection(results: list[Arrays], model: TopicModel, table: CountTable) -> Projection:
    gamma, used = results[0]["gamma"], results[0]["used"]
    absent, unmeasured = lacking_features(model, table)
    coverage, n_lacking = new_coverage(model, table), int(absent.sum())
    return Projection(
        gamma, table.samples, table.depths, used, coverage, table.is_text, n_lacking, unmeasured
    )


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    if ROLE not in analysis.attached or _contents(analysis).get(params["model"]) != params["table"]:
        raise InputError("The new samples were changed while they were being placed.")
    model = analysis.model(params["model"])
    found = place_samples(model, analysis.attached[ROLE], checkpoint=checkpoint)
    return {"gamma": found.gamma, "used": found.used}


def _contents(analysis: Analysis) -> dict[str, str]:
    return analysis.cached(_digests, list(analysis.models), analysis.attached[ROLE])


def _digests(models: list[TopicModel], table: CountTable) -> dict[str, str]:
    """For each model, identifies the new samples' counts and the features that they match.

    Analyses with equal counts share their results even if their features have other names.
    """
    places = np.asarray(feature_places(models[0], table), np.int64)
    content = digest(counts_digest(table), places, models[0].recipe.depth)
    # Alto 0.1.0 took every lacking feature for a zero, so its results for a panel are not reused.
    return {
        model.name: content + (", unmeasured" if lacking_features(model, table, places)[1] else "")
        for model in models
    }


KIND = register(TaskKind("projection", compute, is_saved=False, own_tasks=_tasks))
