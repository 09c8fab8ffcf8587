"""Send the browser only what has changed in a card.

The browser keeps a checksum of each part that it was sent. An unchanged part is left alone, so any
open menu or message in it stays. Only the changed parts have to be sent and parsed.
"""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import orjson
import plotly.graph_objects as go
from dash import Patch, no_update
from plotly.utils import PlotlyJSONEncoder

# A checksum for each property: first of the layout, and then of each trace.
Checksums = list[dict[str, int]]
# The key of a `ui.action_store`, which is new each time.
_ACTION_STORE_KEY = re.compile(rb'"key":"action_store-\d+"')
_plain = PlotlyJSONEncoder().default


def unless_shown(nodes: Sequence[Any], shown: list[int] | None) -> tuple[list[Any], list[int]]:
    """`nodes` with `no_update` for each that is `shown` already, and their checksums."""
    sums = [_checksum(_ACTION_STORE_KEY.sub(b"", to_json(node))) for node in nodes]
    kept = [new == old for new, old in zip(sums, shown or [-1] * len(sums), strict=True)]
    return [no_update if same else node for node, same in zip(nodes, kept, strict=True)], sums


def update(figure: go.Figure, shown: Checksums | None = None) -> tuple[Any, Any]:
    """Return the update that turns the `shown` figure into `figure`, and the new checksums."""
    whole = figure.to_dict()
    parts = [whole["layout"], *whole["data"]]
    sums = [{name: _checksum(to_json(value)) for name, value in part.items()} for part in parts]
    if shown is None or len(shown) != len(sums):
        return whole, sums
    if shown == sums:
        return no_update, sums
    patch = Patch()
    # Dash copies a lasso's outline into the figure, where it would select again at every redraw.
    del patch["layout"]["selections"]
    for i, (part, new, old) in enumerate(zip(parts, sums, shown, strict=True)):
        target = patch["data"][i - 1] if i else patch["layout"]
        for name in old.keys() - new.keys():
            del target[name]
        for name in new:
            if new[name] != old.get(name):
                target[name] = part[name]
    return patch, sums


def encoded(output: Any) -> Any:
    """A callback's output as finished JSON, which spares Dash a slow walk through every value."""
    return output if output is no_update else orjson.Fragment(to_json(output))


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _checksum(text: bytes) -> int:
    # Combine two checksums to fill the 53 bits of a JavaScript integer, because a collision would
    # leave a stale chart on screen.
    return zlib.crc32(text) << 21 | zlib.adler32(text) % 2**21
