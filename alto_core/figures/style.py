"""One look for every figure, and the way that users' text gets into one."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote_plus

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..tables.column_types import short_text, to_days
from ..tables.wording import number_text, share_text
from .deferred import from_parts
from .shortening import shorten, shorten_apart, wrapped

INK, MUTED, RULE, WASH, ACCENT = "#1b2330", "#5b6678", "#e3e7ee", "#f1f4f9", "#2b5fad"
FONT = "Inter, Helvetica, Arial, sans-serif"
# Plotly's own "Share chart" button would upload the figure to its cloud.
CONFIG = {"showSendToCloud": False, "displaylogo": False, "responsive": True}
HIDDEN = {"visible": False, "fixedrange": True}
# The width of an average character at 12 px, for leaving room for labels.
CHARACTER = 6.6
LEGEND_ROW = 19
# A legend in two columns. Plotly adds a gap to each entry, so two whole halves would not fit.
TWO_COLUMNS = {"orientation": "h", "x": 0, "entrywidthmode": "fraction", "entrywidth": 0.47}
# A further line of a wrapped entry, in pixels, and the longest entry of a horizontal legend.
_LEGEND_LINE, _LEGEND_LETTERS = 13, 60
_MOST_LETTERS = 120
# A journal's page of 240 mm, less the room for a saved chart's title and note.
_PAGE_PIXELS = 780
_SAVING = ContextVar("saving", default=False)

_AXIS = {
    "gridcolor": WASH,
    "linecolor": RULE,
    "zeroline": False,
    "automargin": True,
    # The margins grow to fit the labels, so Plotly need not measure each to see if it sticks out.
    "ticklabeloverflow": "allow",
    # Plotly would write 10,000 as 10k, and 0.00001 as 10μ.
    "exponentformat": "none",
    "tickfont": {"size": 11, "color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}, "standoff": 6},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        # Plotly draws a chart twice if its axes need more, so a figure that knows gives its own.
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": "white",
            "bordercolor": RULE,
            "align": "left",
            "font": {"family": FONT, "size": 12, "color": INK},
        },
        "legend": {"font": {"size": 11}, "itemsizing": "constant", "tracegroupgap": 0},
        "modebar": {"bgcolor": "white", "color": "#98a2b3", "activecolor": ACCENT},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}

# Most IDs need neither escaping nor quoting, and a map has thousands of them.
_is_plain = re.compile(r"[A-Za-z0-9_.-]*").fullmatch

Trace = dict[str, Any]


def figure(traces: list[Trace], **layout: Any) -> go.Figure:
    return from_parts(traces, {"template": _TEMPLATE, **layout})


def text(value: object, limit: int = _MOST_LETTERS) -> str:
    """Escape a user's text as a label of at most `limit` letters.

    Plotly would otherwise interpret HTML tags and `%{}` templates in it.
    """
    return _escaped(shorten(str(value), limit))


def texts(values: Iterable[object], limit: int = _MOST_LETTERS) -> list[str]:
    """`text` for the labels of one legend or axis. No two are cut to the same words."""
    return list(map(_escaped, shorten_apart(map(str, values), limit)))


def _escaped(plain: str) -> str:
    return html.escape(plain, quote=False).replace("%{", "%&#123;")


@contextmanager
def saving() -> Iterator[None]:
    """Within this context, figures are drawn to be saved.

    They do not shorten the names in their legends, because a saved chart has no tooltips.
    """
    token = _SAVING.set(True)
    try:
        yield
    finally:
        _SAVING.reset(token)


def is_saving() -> bool:
    return _SAVING.get()


def rows_on_page(wanted: int, least: int, *, each: float, besides: float) -> int:
    """Return `wanted`, or under `saving` as many rows as fit a page, but no fewer than `least`.

    A row adds `each` pixels to the figure's height, and the rest of the figure takes `besides`.
    """
    fitting = int((_PAGE_PIXELS - besides) // each)
    return min(wanted, max(fitting, least)) if _SAVING.get() else wanted


def name_limit(on_screen: int) -> int:
    """Return the `limit` for a label: `on_screen`, or a much larger one under `saving`."""
    return _MOST_LETTERS if _SAVING.get() else on_screen


def stacked_labels(names: Sequence[object], letters: int, height: float) -> list[str]:
    """Labels that stand above one another. If `height` pixels allow, long ones take two lines."""

    def uncut(short: str, whole: str) -> str:
        lines = wrapped(whole, letters).split("<br>")
        is_better = "…" in short and len(lines) == 2 and " ".join(lines) == whole
        return "<br>".join(lines) if is_better else short

    cut = texts(names, name_limit(letters))
    longer = list(map(uncut, cut, texts(names)))
    more = sum("<br>" in label for label in longer)
    return longer if LEGEND_ROW * len(cut) + _LEGEND_LINE * more <= height else cut


def row_legend(names: Iterable[object], width: int) -> list[str]:
    """The labels of a horizontal legend. Only one that would fill a row is cut."""
    return texts(names, name_limit(min(int((width - 45) / (0.9 * CHARACTER)), _LEGEND_LETTERS)))


def legend_rows(names: Iterable[object], width: int) -> int:
    """The rows of a horizontal legend of these names."""
    names = row_legend(names, width)
    letters = max(len(html.unescape(name)) for name in names)
    return legend_room(-(-len(names) // max(int(width // (0.9 * CHARACTER * letters + 45)), 1)))


def legend_room(on_screen: int) -> int:
    """The room to leave for a legend. A saved chart needs none: its legend is set below it."""
    return 0 if _SAVING.get() else on_screen


def percent(share: float, *, precise: bool = False) -> str:
    """`share_text` for a figure."""
    return share_text(share, precise=precise).replace("<", "&lt;")


def percents(shares: np.ndarray) -> np.ndarray:
    """The `percent` of each of many shares. Each distinct label is written once."""
    rounded = np.where(shares >= 0.0995, shares.round(2), shares.round(3))
    rounded[(shares > 0) & (shares < 0.001)] = 0.0005
    distinct, codes = np.unique(rounded, return_inverse=True)
    return np.array(list(map(percent, distinct.tolist())), object)[codes].reshape(shares.shape)


def log_ticks(low: float, high: float) -> tuple[np.ndarray, list[str]]:
    """Round values for a logarithmic axis between these two, and their labels."""
    decades = np.log10(high / low)
    steps = (1,) if decades > 3 else (1, 2, 5) if decades > 0.8 else (1, 1.5, 2, 3, 5, 7)
    ticks = np.outer(10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1), steps).ravel()
    return ticks, [number_text(tick, grouped=True) for tick in ticks]


def link(**selection: object) -> str:
    """The `customdata` of a mark: what a click on it selects, as a query string."""
    return "?" + "&".join([f"{name}={_quoted(str(value))}" for name, value in selection.items()])


def sample_marks(ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The `text` and the `link` of each of many samples."""
    names = list(map(str, ids.tolist()))
    if _is_plain("".join(names)) and max(map(len, names), default=0) <= _MOST_LETTERS:
        labels = np.array(names, object)
        return labels, link(sample="") + labels
    return _escaped_marks(tuple(names))


@lru_cache(4)
def _escaped_marks(names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """These take most of a large map's time, and stay the same when its colours change."""
    links = [link(sample=name) for name in names]
    return np.array(list(map(text, names)), object), np.array(links, object)


def rows_of(frame: pd.DataFrame) -> list[Any]:
    """Rows with their cells as attributes. `itertuples` takes a millisecond to make its class."""
    names, rows = frame.columns.tolist(), frame.to_numpy(object).tolist()
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in rows]


def _quoted(value: str) -> str:
    return value if _is_plain(value) else quote_plus(value)


def date_ticks(dates: pd.Series) -> dict[str, Any]:
    """Ticks for a colour bar whose values are `to_days` of these dates."""
    if dates.dtype.kind != "M" or not dates.count():
        return {}
    ticks = pd.Series(pd.date_range(dates.min(), dates.max(), periods=4))
    return {"tickvals": to_days(ticks).tolist(), "ticktext": list(map(short_text, ticks))}


def color_bar(title: str, **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "side": "right", "font": {"size": 11, "color": MUTED}},
        "thickness": 8,
        "ticklabeloverflow": "allow",
        "len": 0.8,
        "outlinewidth": 0,
        "xpad": 4,
        "exponentformat": "none",
        "tickfont": {"size": 10, "color": MUTED},
        **more,
    }
