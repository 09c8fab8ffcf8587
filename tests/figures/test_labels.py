"""How numbers are written and names are shortened."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alto_core as alto
from alto_core.figures.shortening import shorten_apart
from alto_core.figures.style import log_ticks, stacked_labels
from alto_core.maps.layout import Layout
from alto_core.tables.wording import number_text, share_text

WORDS = ["Lactobacillus", "Corynebacterium_1", "iners", "crispatus", "1", "12", "(held)", "a,", "…"]
NAMES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join) | st.text(min_size=1)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (2011.0, "2011"),
        (123456.7, "123,457"),
        (9999.7, "10,000"),
        (0.037249, "0.0372"),
        (-2.5, "-2.5"),
        (99.99, "100"),
        (-0.0, "0"),
        (3.72e-6, "3.72×10⁻⁶"),
    ],
)
def test_numbers_are_written_as_people_do(value, written):
    assert number_text(value) == written


@given(st.floats(1e-4, 1e14))
def test_a_written_number_keeps_three_digits(value):
    assert float(number_text(value).replace(",", "")) == pytest.approx(value, rel=5e-3)


def test_a_share_above_zero_is_never_written_as_zero():
    shares = (0, 3.72e-6, 0.000372, 0.054, 0.372)
    assert [share_text(it) for it in shares] == ["0%", "<0.1%", "<0.1%", "5.4%", "37%"]
    precise = [share_text(it, precise=True) for it in shares]
    assert precise == ["0%", "<0.001%", "0.0372%", "5.4%", "37.2%"]


def test_a_logarithmic_axis_writes_every_number_out():
    assert log_ticks(1000, 20_000)[1][:4] == ["1,000", "2,000", "5,000", "10,000"]


@settings(max_examples=300)
@given(st.lists(NAMES, max_size=12), st.integers(1, 40))
def test_names_that_differ_still_differ_when_shortened(names, limit):
    short = shorten_apart(names, limit)
    assert len(set(short)) == len(set(names))
    for name, label in zip(names, short, strict=True):
        assert len(label) <= max(limit, 4)
        assert label == name or max(map(len, names)) > limit
        assert len(name) > limit or ("…" in label) == ("…" in name)


@pytest.mark.parametrize(
    ("names", "limit", "expected"),
    [
        (["10 · Other Lactobacillus (held)"], 26, ["10 · Other Lactobacillus"]),
        (["Lactobacillus iners", "Lactobacillus jensenii"], 14, ["L. iners", "L. jensenii"]),
        (["Clostridium sensu stricto 13"], 20, ["Clostridium sensu s…"]),
        (["Bacteroidetes vadinHA17"], 20, ["Bacteroidetes vadin…"]),
        (
            ["1 · Lachnospiraceae 1", "2 · Lachnospiraceae 12"],
            16,
            ["1 · Lachnospir…1", "2 · Lachnospi…12"],
        ),
        (["Gardnerella", "Gardnerella, Atopobium"], 10, ["Gardnerel…", "Gar…Atopo…"]),
        ([f"Lactobacillus crispatus {i}" for i in (1, 2)], 11, ["L. crispa…1", "L. crispa…2"]),
        (["Patient_visit_017", "Patient_visit_018"], 10, ["Patien…017", "Patien…018"]),
    ],
)
def test_a_shortened_name_keeps_what_tells_it_apart(names, limit, expected):
    assert shorten_apart(names, limit) == expected


@pytest.mark.parametrize("painted", [False, True])
def test_a_maps_hover_gives_each_samples_own_value(painted):
    layout = Layout(np.random.default_rng(0).normal(size=(500, 2)), axes=("x", "y"))

    def hovers(values, **more):
        color = pd.Series(values, [f"s{i}" for i in range(500)], name="Value")
        drawn = alto.figures.sample_map(layout, color, painted=painted, **more)
        return {
            sample: words
            for trace in drawn.data
            for sample, words in zip(trace.text or (), trace.hovertext or (), strict=False)
        }

    assert hovers(np.arange(500.0) + 2011)["s0"] == "2011"
    shares = hovers(np.linspace(3.72e-6, 0.5, 500), shares=True)
    assert (shares["s0"], shares["s499"]) == ("&lt;0.1%", "50%")
    assert hovers([f"P{i:03}" for i in range(500)])["s499"] == "P499"


def test_a_genus_is_written_one_way_in_a_legend():
    names = ["Lactobacillus crispatus", "Lactobacillus iners", "Prevotella bivia"]
    assert shorten_apart(names, 20) == ["L. crispatus", "L. iners", "Prevotella bivia"]
    assert shorten_apart(names, 30) == names


def test_a_long_label_takes_a_second_line_only_where_there_is_room():
    names = ["1 · Megasphaera, Shuttleworthia", "2 · Dorea"]
    assert stacked_labels(names, 26, 240) == ["1 · Megasphaera,<br>Shuttleworthia", "2 · Dorea"]
    assert stacked_labels(names, 26, 40) == ["1 · Megasphaera, …", "2 · Dorea"]
