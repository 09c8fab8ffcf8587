"""Figures that go straight to a browser, without becoming Plotly's objects on the way.

Building a `go.Figure` and taking it apart again copies all of its data three times, which costs
more than most charts take to lay out.
"""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

_DEFERRING = ContextVar("deferring figures", default=False)
# The types of array that plotly.js takes as bytes. It has no 64-bit integers.
_TYPED = ("f4", "f8", "i1", "i2", "i4", "u1", "u2", "u4")


class _Deferred(go.Figure):
    """Holds its `parts` as they came, and is built only if more than `to_dict` is asked of it."""

    def __init__(self, parts: dict[str, Any]) -> None:
        self.__dict__["parts"] = parts

    def __getattr__(self, name: str) -> Any:
        if "parts" not in vars(self):
            raise AttributeError(name)
        super().__init__(self.__dict__.pop("parts"), _validate=False)
        return getattr(self, name)

    def to_dict(self) -> dict[str, Any]:
        if "parts" not in vars(self):
            return super().to_dict()
        data = [_packed(_given(trace)) for trace in self.parts["data"]]
        return {"data": data, "layout": _packed(_given(self.parts["layout"]))}


@contextmanager
def deferring() -> Iterator[None]:
    """Within this context, a figure is not built until it has to be."""
    token = _DEFERRING.set(True)
    try:
        yield
    finally:
        _DEFERRING.reset(token)


def from_parts(data: list[dict[str, Any]], layout: dict[str, Any]) -> go.Figure:
    parts = {"data": data, "layout": layout}
    # Skip Plotly's validation, which is too slow for a click. The tests validate every figure.
    return _Deferred(parts) if _DEFERRING.get() else go.Figure(parts, _validate=False)


def layout_of(figure: go.Figure, name: str) -> Any:
    """`figure.layout[name]`, without building the figure."""
    parts = vars(figure).get("parts")
    return parts["layout"].get(name) if parts else figure.layout[name]


def set_layout(figure: go.Figure, changes: Mapping[str, Any]) -> None:
    """Set properties such as "margin.t", without building or validating the figure."""
    for path, value in changes.items():
        if parts := vars(figure).get("parts"):
            parts["layout"] = _with(parts["layout"], path, value)
        else:
            figure.layout[path] = value


def _with(properties: dict[str, Any], path: str, value: Any) -> dict[str, Any]:
    name, _, rest = path.partition(".")
    return properties | {name: _with(properties.get(name) or {}, rest, value) if rest else value}


def _given(properties: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in properties.items() if value is not None}


def _packed(value: Any) -> Any:
    """A property with its arrays of numbers as plotly.js's typed arrays. A range must be plain."""
    if isinstance(value, dict):
        return {name: item if name == "range" else _packed(item) for name, item in value.items()}
    if not isinstance(value, np.ndarray | pd.Series | pd.Index):
        return value
    array = np.asarray(value)
    if array.dtype.kind in "iu" and array.itemsize == 8 and array.size:
        largest = max(-int(array.min()), int(array.max()) + 1)
        array = array.astype(np.min_scalar_type(-largest))
    if (kind := array.dtype.str[1:]) not in _TYPED or not array.size:
        return np.datetime_as_string(array).tolist() if kind[0] == "M" else array.tolist()
    shape = {"shape": str(array.shape)[1:-1]} if array.ndim > 1 else {}
    return {"dtype": kind, "bdata": b64encode(array.tobytes()).decode(), **shape}
