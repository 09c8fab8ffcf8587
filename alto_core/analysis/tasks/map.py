"""One sample map."""

from typing import Any

from ...maps.embedding import Layout, embed
from ...maps.factors import MIN_PREVALENCE
from ...maps.settings import MapSettings
from ...models.model import TopicModel
from ...models.parallel import Checkpoint, carry_on
from ...tables.table import CountTable
from ..analysis import Analysis
from ..task import Arrays, TaskKind, register

# PCA of up to this many non-zero cells is quick enough to run inside a click.
_INSTANT_CELLS = 500_000


def layout(analysis: Analysis, settings: MapSettings, model: str | None = None) -> Layout:
    """A map of the counts, or of a named model's memberships."""
    data = analysis.model(model) if model else analysis.table
    cells = data.gamma.size if isinstance(data, TopicModel) else data.counts.nnz
    if settings.method == "pca" and cells <= _INSTANT_CELLS:
        return Layout.from_arrays(analysis.cached(_embed, data, settings.relevant()))
    params = analysis.model_params(model) | {"settings": settings.relevant()}
    if settings.method == "fa":
        params["prevalence"] = MIN_PREVALENCE
    task = KIND.task(params, "Map")
    return analysis.from_results(_stored_layout, [task])


def _stored_layout(results: list[Arrays]) -> Layout:
    return Layout.from_arrays(results[0])


def _embed(
    data: CountTable | TopicModel, settings: dict[str, Any], checkpoint: Checkpoint = carry_on
) -> Arrays:
    return embed(data, progress=checkpoint, **settings).to_arrays()


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    data = analysis.model(params["model"]) if params["model"] else analysis.table
    return _embed(data, params["settings"], checkpoint)


def _is_standard(params: dict[str, Any]) -> bool:
    return params["settings"] in [MapSettings(method).relevant() for method in ("pca", "umap")]


KIND = register(TaskKind("map", compute, queue="map", open_to_visitors=_is_standard))
