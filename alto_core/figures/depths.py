"""How deep the samples are."""

import numpy as np
import plotly.graph_objects as go

from ..arguments import public
from ..tables.wording import number_text
from .style import ACCENT, figure, log_ticks, text


@public
def depth_histogram(depths: np.ndarray, *, noun: str = "depth", row: str = "sample") -> go.Figure:
    """Draw the samples' totals on a logarithmic axis. Empty samples are left out.

    Parameters
    ----------
    depths : ndarray
        A table's `depths`.
    noun : str, default "depth"
        What a total is called: a table's `total_noun`.
    row : str, default "sample"
        What a sample is called.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> figure = alto.figures.depth_histogram(table.depths)
    """
    one = text(row.capitalize())
    logs = np.log10(depths[depths > 0])
    middle, half = (logs.max() + logs.min()) / 2, max(np.ptp(logs) / 2, 0.15)
    counts, edges = np.histogram(logs, 36, (middle - half * 1.01, middle + half * 1.01))
    lows, highs = (
        np.array([number_text(e, grouped=True) for e in 10**part])
        for part in (edges[:-1], edges[1:])
    )
    bars = {
        "type": "bar",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": counts,
        "marker": {"color": ACCENT, "opacity": 0.75},
        "hoverinfo": "text",
        "hovertext": [
            f"{text(noun.capitalize())} {low} to {high}<br>{one}s: {count:,}"
            for low, high, count in zip(lows, highs, counts, strict=True)
        ],
    }
    # Plotly's logarithmic axis cannot size bars, so this one is linear in the logarithm.
    ticks, labels = log_ticks(10 ** edges[0], 10 ** edges[-1])
    return figure(
        [bars],
        height=150,
        bargap=0.12,
        xaxis={
            "title": {"text": f"{one} {text(noun)}"},
            "tickvals": np.log10(ticks).tolist(),
            "ticktext": labels,
            "fixedrange": True,
        },
        yaxis={"title": {"text": f"{one}s"}, "nticks": 4, "tickformat": ",", "fixedrange": True},
    )
