import tracemalloc
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from alto_core import InputError, TopicModel, embed
from alto_core.maps import autoencoder
from alto_core.maps.layout import Layout
from alto_core.maps.settings import METHODS, METRICS, TRANSFORMS, MapSettings
from alto_core.readers.objects import as_table

LINEAR = ["pca", "ppca", "fa"]
EVERY = [m if m in LINEAR else pytest.param(m, marks=pytest.mark.slow) for m in METHODS]
SHARE = np.linspace(0.05, 0.95, 12)
AWKWARD = {
    "one sample": np.array([[1, 2, 3]]),
    "two samples": np.array([[1, 2, 3], [4, 0, 1]]),
    "three samples": np.array([[1, 2, 3], [4, 0, 1], [0, 0, 9]]),
    "four samples": np.tri(4),
    "one feature": np.arange(1, 9)[:, None],
    "constant": np.full((30, 30), 7),
    "proportional": np.outer(np.arange(1, 31), np.arange(1, 31)),
    "two kinds": np.tile(np.tri(2, 30), (15, 1)),
    "equidistant": np.eye(30),
    "empty samples": np.vstack([np.tri(6), np.zeros((2, 6))]),
    "one topic": TopicModel("K1", np.ones((12, 1)), np.ones((1, 1))),
    "two topics": TopicModel("K2", np.column_stack([SHARE, 1 - SHARE]), np.eye(2)),
}


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(autoencoder, "ROUNDS", 2)


def assert_drawable(layout, n):
    assert layout.coordinates.shape == (n, len(layout.axes))
    assert len(layout.axes) >= 2
    assert np.isfinite(layout.coordinates).all()
    if layout.explained is not None:
        assert layout.explained.shape == layout.loadings.shape[1:] == (len(layout.axes),)
        assert np.isfinite(layout.loadings).all()
        assert (np.diff(layout.explained) < 1e-9).all()
        assert 0 <= layout.explained.sum() < 1 + 1e-6


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("method", EVERY)
def test_awkward_tables_give_finite_maps(method, case):
    data = AWKWARD[case]
    for transform in [*TRANSFORMS, None]:
        assert_drawable(embed(data, method, transform=transform), len(getattr(data, "gamma", data)))


@pytest.mark.slow
@pytest.mark.parametrize("metric", METRICS)
def test_awkward_tables_give_finite_maps_under_every_metric(metric):
    for data in AWKWARD.values():
        layout = embed(data, "umap", transform="clr", metric=metric, neighbors=2)
        assert_drawable(layout, len(getattr(data, "gamma", data)))


@pytest.mark.parametrize("method", LINEAR)
@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=30), elements=st.integers(0, 9)),
    st.sampled_from([*TRANSFORMS, None]),
    st.booleans(),
)
def test_any_table_gives_a_finite_linear_map(method, table, transform, scale):
    table[0, 0] += 1
    assert_drawable(embed(table, method, transform=transform, scale=scale), len(table))


@pytest.mark.parametrize("method", ["ppca", "fa"])
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=30),
        elements=st.sampled_from([np.nan, 0, -1, 0.1, 1e6]),
    ),
    st.booleans(),
)
def test_any_pattern_of_missing_values_gives_a_finite_map(method, table, scale):
    table[0, 0] = 1
    assert_drawable(embed(table, method, transform=None, scale=scale), len(table))


@pytest.mark.parametrize("transform", TRANSFORMS)
@given(arrays(int, st.integers(1, 40), elements=st.sampled_from([0, 1, 2, 4])), st.integers(2, 60))
def test_rounding_is_not_drawn_as_structure(transform, row, n):
    depths = np.ones(n) if transform == "clr" else np.arange(1, n + 1)
    table = np.outer(depths, np.r_[2, row])
    layout = embed(table, transform=transform, scale=True)
    assert not layout.coordinates.any()
    assert "do not differ" in layout.notes[-1]


@pytest.mark.parametrize("method", EVERY)
def test_a_map_depends_on_its_relevant_settings_alone(counts, method):
    others = {"seed": 1, "neighbors": 5, "min_dist": 0.5, "metric": "cosine", "perplexity": 5}
    others |= {"pseudocount": 2, "components": 3, "scale": True, "transform": "log"}
    relevant = MapSettings(method).relevant()
    table = counts[:60]
    base = embed(table, method).coordinates
    ignored = {name: value for name, value in others.items() if name not in relevant}
    assert_array_equal(embed(table, method, **ignored).coordinates, base)
    for name in others.keys() - ignored.keys():
        assert not np.array_equal(embed(table, method, **{name: others[name]}).coordinates, base)


@pytest.mark.parametrize("transform", ["clr", None])
def test_axes_that_tie_are_chosen_the_same_way_each_time(transform):
    blocks = np.kron(np.eye(4), np.ones((8, 8)))
    maps = [embed(blocks, transform=transform).coordinates for _ in range(5)]
    assert not np.ptp(maps, axis=0).any()


@pytest.mark.parametrize("transform", ["clr", None])
def test_every_kind_of_table_gives_the_same_map(counts, transform):
    anndata = pytest.importorskip("anndata")
    expected = embed(counts, transform=transform).coordinates
    for wrap in (sparse.csc_matrix, sparse.coo_array, pd.DataFrame, as_table, anndata.AnnData):
        found = embed(wrap(counts.astype(np.float32)), transform=transform)
        assert_allclose(found.coordinates, expected, atol=1e-6)


@pytest.mark.parametrize("transform", [*TRANSFORMS, None])
def test_the_table_is_left_unchanged(counts, transform):
    table = as_table(counts.astype(float))
    embed(table, "ppca", transform=transform, scale=True)
    assert_array_equal(table.counts.toarray(), counts)


def test_a_model_is_mapped_by_its_memberships():
    gamma = np.random.default_rng(0).dirichlet(np.ones(4), 30)
    layout = embed(TopicModel("K4", gamma, np.eye(4)), transform=None)
    assert_allclose(layout.coordinates @ layout.loadings.T + gamma.mean(axis=0), gamma, atol=1e-9)


def test_empty_samples_sit_at_the_centre_and_move_no_others(counts):
    layout = embed(np.vstack([np.zeros((2, 80)), counts]))
    assert_allclose(layout.coordinates[2:], embed(counts).coordinates, atol=1e-9)
    assert_allclose(layout.coordinates[:2], 0, atol=1e-9)
    assert "Empty samples (2)" in layout.notes[0]


@pytest.mark.parametrize("method", ["pca", "ppca", "autoencoder"])
def test_a_wide_table_is_never_dense(method):
    embed(np.tri(30), method)
    n, v = 2000, 20_000
    rng = np.random.default_rng(0)
    cells = np.repeat(np.arange(n), 20), rng.integers(0, v, 20 * n)
    table = as_table(sparse.csr_array((rng.geometric(0.1, 20 * n), cells), shape=(n, v)))
    tracemalloc.start()
    embed(table, method, transform="clr", components=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * v * 8 / 5


@pytest.mark.parametrize("method", EVERY)
def test_progress_rises_to_one_and_can_stop_the_work(counts, method):
    fractions = []
    embed(counts[:40], method, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)

    def stop(fraction):
        if fraction > 0:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        embed(counts[:40], method, progress=stop)


@pytest.mark.parametrize("method", ["pca", "autoencoder"])
def test_a_layout_survives_a_file_without_pickles(tmp_path, counts, method):
    layout = embed(counts, method)
    np.savez(tmp_path / "map.npz", **layout.to_arrays())
    with np.load(tmp_path / "map.npz", allow_pickle=False) as saved:
        np.testing.assert_equal(asdict(Layout.from_arrays(saved)), asdict(layout))


@pytest.mark.parametrize(
    "setting",
    [
        {"method": "mds"},
        {"method": ["pca"]},
        {"transform": "sqrt"},
        {"metric": None},
        {"scale": "no"},
        {"seed": -1},
        {"seed": 10**400},
        {"neighbors": 2.5},
        {"min_dist": float("nan")},
        {"perplexity": "30"},
        {"pseudocount": 0},
        {"components": 1},
        {"n_neighbors": 5},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        embed(np.eye(3), **setting)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([[1, np.nan], [2, 3]], "ppca"),
        ([[1, np.inf], [2, 3]], "infinite"),
        ([1, 2, 3], "samples × features"),
        ([[1, 2], [3]], "table of numbers"),
        (pd.DataFrame({"a": [1, 2], "site": ["gut", "skin"]}), "'site'"),
    ],
)
def test_values_that_cannot_be_mapped_say_why(data, words):
    with pytest.raises(InputError, match=words):
        embed(data, transform=None)


def test_negative_values_cannot_be_transformed():
    with pytest.raises(InputError, match=r"(?i)negative"):
        embed(np.array([[1, -2], [3, 4]]), transform="clr")
