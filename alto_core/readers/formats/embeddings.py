"""The coordinates that a container holds for its samples, such as a UMAP or places on a slide."""

from typing import Any

import numpy as np
import pandas as pd

from ...tables import limits
from ...tables.ids import pattern

MAX_AXES = 50
# Wider arrays with other names hold measurements, such as antibody counts.
_REDUCTION = pattern(r"^X_|pca|lsi|harmony|scvi|latent")
_MEMBERSHIPS = "X_alto"


def from_obsm(obsm: Any, samples: pd.Index | None) -> dict[str, pd.DataFrame]:
    """The maps in an AnnData's `obsm`, which is in memory or is an HDF5 group."""
    found: dict[str, pd.DataFrame] = {}
    for name in obsm if samples is not None and hasattr(obsm, "keys") else ():
        values = obsm[name]
        values = values.to_numpy() if isinstance(values, pd.DataFrame) else values
        is_dense = hasattr(values, "__array__") and len(getattr(values, "shape", ())) == 2
        if is_dense and name != _MEMBERSHIPS and (values.shape[1] < 4 or _REDUCTION.search(name)):
            found |= embedding(name, values, samples)
    return found


def embedding(name: str, values: Any, samples: pd.Index | None) -> dict[str, pd.DataFrame]:
    """`{name: frame}` with the first axes of `values`, or {} if they are not coordinates."""
    n, width = values.shape
    if samples is None or n != len(samples) or width < 2 or values.dtype.kind not in "iuf":
        return {}
    limits.check_bytes(4 * n * min(width, MAX_AXES), limits.MAX_DOCUMENT_BYTES, f"The map {name}")
    with np.errstate(over="ignore"):
        places = np.asarray(values[:, :MAX_AXES], np.float32)
    axes = [f"{name.removeprefix('X_')} {axis + 1}" for axis in range(places.shape[1])]
    frame = pd.DataFrame(np.where(np.isfinite(places), places, np.nan), samples, axes)
    return {name: frame[~samples.duplicated()]}
