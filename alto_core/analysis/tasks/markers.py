"""One model's markers, and the attached gene sets that are enriched in them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from ...insight.association import FALSE_DISCOVERY_RATE
from ...insight.enrichment import describe, match_sets, overlaps
from ...insight.markers import check_model, has_markers, is_marker, marker_statistics, marker_table
from ...models.parallel import Checkpoint
from ...tables.table import CountTable
from ..analysis import Analysis
from ..files import digest
from ..task import Arrays, Task, TaskKind, register

ROLE = "sets"


def marker_task(analysis: Analysis, model: str) -> Task:
    check_model(analysis.table, analysis.model(model))
    return MARKERS.task(analysis.model_params(model) | analysis.grouping, f"Markers of {model}")


def markers(analysis: Analysis, model: str) -> pd.DataFrame:
    """`alto.markers` of the named model, allowing for the analysis's subjects."""
    return analysis.from_results(_table, [marker_task(analysis, model)], analysis.table)


def significant(analysis: Analysis, model: str) -> pd.DataFrame:
    """The rows of `markers` in which a topic differs from the others."""
    found = markers(analysis, model)
    return found[found["q"] <= FALSE_DISCOVERY_RATE]


def enrichment_task(analysis: Analysis, model: str) -> Task:
    params = marker_task(analysis, model).params | {"sets": _content(analysis)}
    return ENRICHMENT.task(params, f"Gene sets of {model}")


def enriched(analysis: Analysis, model: str) -> pd.DataFrame:
    """The significant rows of `alto.enrich`, for the named model and the attached sets."""
    tasks = [enrichment_task(analysis, model)]
    names = analysis.attached[ROLE].samples, analysis.table.labels
    return analysis.from_results(_described, tasks, members(analysis), *names)


def members(analysis: Analysis) -> sparse.csr_array:
    """The attached sets × the table's features."""
    table = analysis.table
    return analysis.cached(match_sets, analysis.attached[ROLE], table.labels, table.features)


def check_sets(sets: CountTable, analysis: Analysis) -> None:
    """Refuse sets that hold none of the table's genes."""
    if not has_markers(analysis.table):
        raise InputError(f"Gene sets need a table of genes, not of {analysis.table.feature_noun}.")
    match_sets(sets, analysis.table.labels, analysis.table.features)


def _table(results: list[Arrays], table: CountTable) -> pd.DataFrame:
    return marker_table(results[0], table)


def _described(
    results: list[Arrays], members: sparse.csr_array, sets: pd.Index, names: pd.Index
) -> pd.DataFrame:
    arrays = results[0]
    hits = {int(k): arrays["hit"][arrays["hit_k"] == k] for k in np.unique(arrays["hit_k"])}
    columns = ("k", "set", "overlap", "size", "fold_enrichment", "p", "q")
    return describe(pd.DataFrame({c: arrays[c] for c in columns}), hits, members, sets, names)


def _content(analysis: Analysis) -> str:
    return analysis.cached(_digest, members(analysis))


def _digest(members: sparse.csr_array) -> str:
    return digest(members.indptr, members.indices)


def _compute_markers(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    if params != marker_task(analysis, params["model"]).params:
        raise InputError("The subject column was changed while the markers were being found.")
    model = analysis.model(params["model"])
    return marker_statistics(analysis.table, model, analysis.subject, checkpoint)


def _compute_enrichment(analysis: Analysis, params: dict[str, Any], _: Checkpoint) -> Arrays:
    if ROLE not in analysis.attached or params != enrichment_task(analysis, params["model"]).params:
        raise InputError("The gene sets or the subjects were changed while they were being tested.")
    found = markers(replace(analysis, deferred=False), params["model"])
    chosen = found[is_marker(found)]
    ks, places = chosen["k"].to_numpy(), analysis.table.labels.get_indexer(chosen["feature"])
    tests = overlaps({int(k): places[ks == k] for k in np.unique(ks)}, members(analysis))
    kept = tests[tests["q"] <= FALSE_DISCOVERY_RATE]
    return {name: kept[name].to_numpy() for name in kept} | {"hit": places, "hit_k": ks}


# Both are quick to compute again, and would make a .alto file several times larger.
# In the queue of fits, they would wait for the held-out scores, which take minutes on many cells.
MARKERS = register(
    TaskKind(
        "markers",
        _compute_markers,
        queue="map",
        open_to_visitors=lambda _params: True,
        is_saved=False,
    )
)
ENRICHMENT = register(
    TaskKind(
        "enriched",
        _compute_enrichment,
        queue="map",
        open_to_visitors=lambda _params: True,
        is_saved=False,
    )
)
