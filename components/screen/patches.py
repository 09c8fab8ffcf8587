"""Send the browser only what has changed in a card.

The browser keeps a checksum of each thing that it was sent. What has not changed is then left
alone, with any open menu or reply in it, and what has costs little to send and to parse.
"""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import orjson
import plotly.graph_objects as go
from dash import Patch, no_update
from dash.development.base_component import Component

# The layout's properties, and then each trace's.
Checksums = list[dict[str, int]]
# The key of a `ui.action_store`, which is new each time.
_ACTION_STORE_KEY = re.compile(rb'"key":"action_store-\d+"')


def unless_shown(nodes: Sequence[Any], shown: list[int] | None) -> tuple[list[Any], list[int]]:
    """`nodes` with `no_update` for each that is `shown` already, and their checksums."""
    sums = [_checksum(_ACTION_STORE_KEY.sub(b"", _json(node))) for node in nodes]
    kept = [new == old for new, old in zip(sums, shown or [-1] * len(sums), strict=True)]
    return [no_update if same else node for node, same in zip(nodes, kept, strict=True)], sums


def update(figure: go.Figure, shown: Checksums | None = None) -> tuple[Any, Any]:
    """What turns the `shown` figure into `figure`, and the new checksums."""
    whole = figure.to_dict()
    parts = [whole["layout"], *whole["data"]]
    sums = [{name: _checksum(_json(value)) for name, value in part.items()} for part in parts]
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


def _json(value: Any) -> bytes:
    def plain(other: Any) -> Any:
        return other.to_plotly_json() if isinstance(other, Component) else other.tolist()

    return orjson.dumps(value, plain, orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)


def _checksum(text: bytes) -> int:
    # Two sums in JavaScript's 53 bits: a collision would leave a stale chart on screen.
    return zlib.crc32(text) << 21 | zlib.adler32(text) % 2**21
