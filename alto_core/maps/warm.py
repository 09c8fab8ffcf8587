"""Compile UMAP's kernels in advance, so that the first map does not wait for them."""

import numpy as np

from .embedding import embed


def warm() -> None:
    """Fill numba's disk cache with what UMAP uses. Tables of every size run the same kernels."""
    embed(np.random.default_rng(0).normal(size=(50, 3)), "umap", transform=None)
