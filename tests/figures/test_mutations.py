from itertools import product

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import alto_core as alto
from alto_core.figures.style import saving
from alto_core.insight.signatures import has_signatures, signature_activities, signature_profiles
from alto_core.readers.objects import as_table

ORDER = [
    f"{before}[{old}>{new}]{after}"
    for old, new, before, after in product("CT", "ACGT", "ACGT", "ACGT")
    if old != new
]


@pytest.fixture(scope="module")
def fitted():
    counts = np.random.default_rng(0).poisson(np.arange(5, 17)[:, None], (12, 96))
    frame = pd.DataFrame(counts, [f"<b>tumour {i}" for i in range(12)], sorted(ORDER))
    frame["A[T>G]C"] = 0
    table = alto.prepare(frame)
    models = alto.fit_models(table, [2, 4], model="nmf")
    return table, models[1], alto.figures.topic_key(alto.align_topics(models))


@pytest.mark.parametrize("width", [330, 680, 1300])
def test_signatures_show_all_96_channels_in_the_standard_order(fitted, width):
    table, model, key = fitted
    assert len(table.features) == 95
    figure = go.Figure(alto.figures.signatures(signature_profiles(model), key, width=width))
    x, y = (np.hstack([np.reshape(t[axis], (4, 16)) for t in figure.data[:6]]) for axis in "xy")
    assert (np.diff(x) > 0).all()
    expected = pd.DataFrame(model.beta, columns=table.features).reindex(columns=ORDER).fillna(0)
    np.testing.assert_allclose(y / y.sum(axis=1, keepdims=True), expected)
    assert len({trace.marker.color for trace in figure.data[:6]}) == 6


def test_signatures_saved_at_180_mm_name_their_trinucleotides(fitted):
    _, model, key = fitted
    with saving():
        axis = alto.figures.signatures(signature_profiles(model), key, width=680).layout.xaxis
    assert list(axis.ticktext) == [it[0] + it[2] + it[-1] for it in ORDER]
    assert axis.visible


def test_activities_divide_each_samples_mutations_among_the_signatures(fitted):
    table, model, key = fitted
    order = np.arange(12)[::-1]
    figure = alto.figures.activities(signature_activities(model, table.depths), model, key, order)
    bars = sorted(go.Figure(figure).data[:4], key=lambda trace: trace.legendrank)
    heights = np.array([trace.y for trace in bars]).T
    np.testing.assert_allclose(heights.sum(axis=1), table.counts.toarray().sum(axis=1)[order])
    np.testing.assert_allclose(heights / heights.sum(axis=1, keepdims=True), model.gamma[order])
    assert "<b>tumour" not in "".join([*figure.layout.xaxis.ticktext, *figure.data[-1].hovertext])


def test_a_table_with_other_features_too_is_not_drawn_as_signatures(fitted):
    mixed = as_table(pd.DataFrame(np.eye(97, dtype=int), columns=[*ORDER, "1:Del:C:0"]))
    assert has_signatures(fitted[0])
    assert not has_signatures(mixed)
    with pytest.raises(alto.InputError, match="mutation channels"):
        signature_profiles(alto.fit_models(mixed, 1)[0])
