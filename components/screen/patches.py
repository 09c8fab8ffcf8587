"""Send the browser only what has changed in a figure.

The browser keeps a checksum of each property that it was sent. A figure that has not changed
is then not drawn again, and one that has costs little to send and to parse.
"""

import zlib
from typing import Any

import orjson
import plotly.graph_objects as go
from dash import Patch, no_update

# The layout's properties, and then each trace's.
Checksums = list[dict[str, int]]


def update(figure: go.Figure, shown: Checksums | None = None) -> tuple[Any, Any]:
    """What turns the `shown` figure into `figure`, and the new checksums."""
    whole = figure.to_dict()
    parts = [whole["layout"], *whole["data"]]
    sums = [{name: _checksum(value) for name, value in part.items()} for part in parts]
    if shown is None or len(shown) != len(sums):
        return whole, sums
    if shown == sums:
        return no_update, no_update
    patch = Patch()
    for i, (part, new, old) in enumerate(zip(parts, sums, shown, strict=True)):
        target = patch["data"][i - 1] if i else patch["layout"]
        for name in old.keys() - new.keys():
            del target[name]
        for name in new:
            if new[name] != old.get(name):
                target[name] = part[name]
    return patch, sums


def _checksum(value: Any) -> int:
    text = orjson.dumps(value, lambda other: other.tolist(), orjson.OPT_SERIALIZE_NUMPY)
    # Two sums in JavaScript's 53 bits: a collision would leave a stale chart on screen.
    return zlib.crc32(text) << 21 | zlib.adler32(text) % 2**21
