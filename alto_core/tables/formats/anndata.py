"""AnnData in memory, and the choice among its layers."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..annotations.frames import beside
from ..block import Block, choose
from ..ids import as_ids, pattern
from ..matrices import to_sparse
from ..table import all_whole
from ..wording import quoted

_COUNTS_LAYER = pattern(r"count|umi|^raw$")


def from_anndata(data: Any, part: str | None = None) -> Block:
    layers = {"X": lambda: (data.X, data.var)} if data.X is not None else {}
    for name in filter(None, data.layers):
        layers[name] = partial(lambda key: (data.layers[key], data.var), name)
    if data.raw is not None:
        layers["raw.X"] = lambda: (data.raw.X, data.raw.var)
    return from_layers(layers, data.obs, part)


def from_layers(
    layers: Mapping[str, Callable[[], tuple[Any, pd.DataFrame]]],
    obs: pd.DataFrame,
    part: str | None,
) -> Block:
    """The layer of an AnnData that holds counts. Each layer loads as its matrix and `var`."""
    names = sorted(layers, key=lambda name: (not _COUNTS_LAYER.search(name), name != "X"))
    if "X" in names and "raw.X" in names:
        names.remove("raw.X")
        names.insert(names.index("X") + 1, "raw.X")
    chosen, faults = choose(part, names), {}
    for name in [chosen] if chosen else names:
        matrix, var = layers[name]()
        values = to_sparse(matrix)
        some = values.data[: 2**20]
        if (some < 0).any():
            faults[name] = "is scaled (it has negative values)"
        elif not all_whole(some[~np.isnan(some)]):
            faults[name] = "is normalised (it has fractions)"
        # Corrected counts have fractions too, so a layer that is named or alone is accepted.
        if name not in faults or chosen or len(names) == 1 or _COUNTS_LAYER.search(name):
            notes = () if name == "X" else (f"The counts were taken from {quoted(name)}, not X.",)
            return Block(
                *(values, _ids(obs), _ids(var), "AnnData", "rows"),
                row_data=beside(obs),
                column_data=beside(var),
                notes=notes,
                part=name,
                parts=tuple(names) if len(names) > 1 else (),
            )
    found = "; ".join(f"{name} {fault}" for name, fault in faults.items()) or "it has no matrix"
    raise InputError(
        f"There are no counts: {found}. Save the raw counts in a layer called 'counts', "
        "or name a layer with the part option to use it as it is."
    )


def _ids(frame: pd.DataFrame) -> pd.Index | None:
    return None if isinstance(frame.index, pd.RangeIndex) else as_ids(frame.index)
