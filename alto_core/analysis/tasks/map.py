"""One sample map."""

from typing import Any

from ...maps.embedding import Layout, embed
from ...maps.settings import MapSettings
from ...models.parallel import Checkpoint, carry_on
from ..analysis import Analysis
from ..task import Arrays, Task

# PCA of up to this many non-zero cells is quick enough to run inside a click.
_INSTANT_CELLS = 500_000


def layout(analysis: Analysis, settings: MapSettings, model: str | None = None) -> Layout:
    """A map of the counts, or of a named model's memberships."""
    task = Task("map", analysis.model_params(model) | {"settings": settings.relevant()}, "Map")
    cells = analysis.model(model).gamma.size if model else analysis.table.counts.nnz

    def make() -> Arrays:
        if settings.method == "pca" and cells <= _INSTANT_CELLS:
            return compute(analysis, task.params, carry_on)
        return analysis.need([task])[0]

    return Layout.from_arrays(analysis.remember(task.name, make))


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    data = analysis.model(params["model"]) if params["model"] else analysis.table
    return embed(data, progress=checkpoint, **params["settings"]).to_arrays()
