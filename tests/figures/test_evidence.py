import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.figures.palette import SUPPORTED


@pytest.fixture(scope="module")
def choice(study):
    return alto.suggest_k(study, alto.fit_models(study, [2, 3, 3, 4, 6]))


def named(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


@pytest.mark.parametrize("method", ["product", "transport"])
def test_paths_and_lowest_scores_are_the_alignments(study, choice, method):
    alignment = alto.align_topics(alto.fit_models(study, [2, 3, 3, 4, 6]), method)
    line = named(alto.figures.path_counts(choice.paths), method.capitalize())
    np.testing.assert_array_equal(line.y, alignment.n_paths()["n_paths"])
    np.testing.assert_array_equal(np.rint(line.x), [2, 3, 3, 4, 6])
    for score in ("coherence", "refinement"):
        line = named(alto.figures.score_spread(choice.topics, score), method.capitalize())
        np.testing.assert_allclose(line.y, alignment.topics.groupby("m")[score].min().dropna())


def test_perplexity_is_drawn_with_its_interval_and_only_fitted_ks_can_be_clicked(choice):
    scores = choice.held_out.scores
    line, columns = alto.figures.perplexity(scores, choice.paths).data
    np.testing.assert_allclose(line.y, scores["perplexity"])
    reach = np.log1p(line.error_y.array / line.y)
    np.testing.assert_allclose(reach[1:], 1.96 * scores["gain_se"][1:])
    links = dict(zip(columns.x, columns.customdata, strict=True))
    assert list(links) == list(range(1, max(6, len(scores)) + 1))
    assert {k: link.split("&")[0] for k, link in links.items() if link} == {
        k: f"?model=K{k}" for k in (2, 3, 4, 6)
    }


@pytest.mark.parametrize("fitted", [(2, 3), (5, 9)])
def test_gains_are_cut_to_show_the_thresholds_whatever_was_fitted(fitted):
    added = [np.nan, np.nan, 0.85, 0.05, 0.03, -0.01]
    scores = pd.DataFrame(
        {"n_topics": range(1, 7), "explained": [0, 1, 1.85, 1.94, 2, 1.98], "added": added}
    )
    models = pd.DataFrame({"m": [f"K{k}" for k in fitted], "n_topics": fitted})
    figure = alto.figures.topic_gains(scores, models, supported=(4, 5))
    bars, columns = figure.data
    top = figure.layout.yaxis.range[1]
    assert top <= 0.2
    np.testing.assert_allclose(bars.y, [top, top, 0.05, 0.03, -0.01])
    assert bars.text == ("all", "85%", "", "", "")
    high, low, band = figure.layout.shapes
    assert (high.y0, low.y0, band.x0, band.x1) == (0.04, 0.02, 3.5, 5.5)
    assert figure.layout.xaxis.range == (0.5, max(6, *fitted) + 0.5)
    assert tuple(k for k, link in zip(columns.x, columns.customdata, strict=True) if link) == fitted


def test_the_flow_marks_the_fitted_ks_among_the_supported_ones(study):
    alignment = alto.align_topics(alto.fit_models(study, [2, 4, 5, 7], starts=1))
    figure = alto.figures.flow(alignment, supported=(3, 4, 5, 6))
    lines = [shape for shape in figure.layout.shapes if shape.fillcolor == SUPPORTED]
    assert [x for x in range(4) if any(line.x0 < x < line.x1 for line in lines)] == [1, 2]
    assert [note.x for note in figure.layout.annotations if note.text == "▲"] == [1]
    assert "▲" not in str(alto.figures.flow(alignment, supported=(9,)).layout.annotations)
