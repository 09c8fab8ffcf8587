"""Maps that came with a table: its file's embeddings, and coordinates among its metadata."""

import re

import numpy as np
import pandas as pd

from ..tables.ids import pattern
from ..tables.table import CountTable
from .layout import Layout

# The name of the map whose axes are all the numeric columns of the metadata.
COLUMNS = "columns"
_FIRST_AXIS = pattern(r"(.*(?:umap|t.?sne|pca?|pcoa|n?mds|spatial|phate)[ _.]?)1")
# Across and up, as these words appear in the names of two columns.
_SIDES = {"x": "y", "X": "Y", "imagecol": "imagerow", "col": "row", "lon": "lat"}
_SIDES |= {"longitude": "latitude", "Longitude": "Latitude"}
_WORD = re.compile(r"[A-Za-z]+")
_PREFERRED = (pattern("umap"), pattern("spatial"), pattern("t.?sne"))


def given_maps(table: CountTable) -> dict[str, Layout]:
    """Each map by name, the likeliest to be wanted first. A sample with no place has NaN."""
    frames = {name: frame.reindex(table.samples) for name, frame in table.embeddings.items()}
    metadata = pd.DataFrame() if table.metadata is None else table.metadata
    numbers = metadata.select_dtypes("number")
    for across in numbers:
        if up := next((name for name in _second_axes(across) if name in numbers), None):
            frames[f"{across}, {up}"] = numbers[[across, up]]
    names = sorted(frames, key=lambda name: [not word.search(name) for word in _PREFERRED])
    if numbers.shape[1] > 1:
        frames[COLUMNS] = numbers
        names.append(COLUMNS)
    return {
        name: Layout(frames[name].to_numpy(float, na_value=np.nan), axes=tuple(frames[name]))
        for name in names
    }


def is_spatial(name: str) -> bool:
    """Whether a map's axes are lengths, and so should be drawn to one scale."""
    across, comma, _ = name.partition(", ")
    return "spatial" in name.lower() or bool(comma and not _FIRST_AXIS.fullmatch(across))


def _second_axes(name: str) -> list[str]:
    """The names that the other coordinate would have, if this column holds the first."""
    if numbered := _FIRST_AXIS.fullmatch(name):
        return [f"{numbered[1]}2"]
    words = [word for word in _WORD.finditer(name) if word[0] in _SIDES]
    return [name[: word.start()] + _SIDES[word[0]] + name[word.end() :] for word in words]
