import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

from alto_core.figures.deferred import deferring, layout_of, set_layout
from alto_core.figures.style import HIDDEN, figure

ARRAYS = [
    *(np.array([low, high]) for low, high in [(-128, 127), (0, 128), (-129, 0), (0, 2**15)]),
    np.array([0, 2**31]),
    np.arange(6.0).reshape(2, 3).T,
    np.array([np.nan, 1], np.float32),
    np.array([True, False]),
    np.array([]),
    pd.Series([0.5, 2]),
    pd.Index(["a", "b"]),
    np.array(["2020-01-02"], "datetime64[s]"),
]


def both(traces, **layout):
    with deferring():
        deferred = figure(traces, **layout)
    return deferred, figure(traces, **layout)


def sent(one):
    return json.loads(to_json_plotly(one))


@pytest.mark.parametrize("values", ARRAYS)
def test_arrays_are_packed_as_plotly_packs_them(values):
    trace = {"type": "scatter", "x": values, "y": None, "marker": {"color": values}}
    deferred, built = both([trace], height=None, xaxis={"range": np.array([0.0, 1])})
    assert sent(deferred) == sent(built)


def test_a_deferred_figure_is_built_when_it_is_needed():
    deferred, built = both([{"type": "bar", "x": [1, 2]}], height=100)
    assert type(built) is go.Figure
    deferred.layout.height = 200
    assert (deferred.data[0].x, layout_of(deferred, "height")) == (built.data[0].x, 200)
    assert deferred.to_dict()["layout"]["height"] == 200


def test_setting_the_layout_leaves_shared_parts_alone():
    deferred, built = both([], xaxis=HIDDEN)
    for one in (deferred, built):
        set_layout(one, {"xaxis.visible": True, "margin.t": 24})
    assert sent(deferred) == sent(built)
    assert (layout_of(deferred, "margin"), HIDDEN["visible"]) == ({"t": 24}, False)
