import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale as standardise

from alto_core import embed
from alto_core.maps.values import subset
from alto_core.readers.objects import as_table


def dense_transform(counts, transform):
    proportions = counts / counts.sum(axis=1, keepdims=True)
    if transform == "clr":
        return np.log(counts + 0.5) - np.log(counts + 0.5).mean(axis=1, keepdims=True)
    if transform == "rclr":
        logs = np.log(np.where(counts > 0, counts, np.nan))
        return np.nan_to_num(logs - np.nanmean(logs, axis=1, keepdims=True))
    return {"hellinger": proportions**0.5, "log": np.log1p(1e4 * proportions), None: counts}[
        transform
    ]


def test_scaled_pca_of_the_penguins_matches_r(shared):
    penguins = pd.read_csv(shared / "tables/penguins/penguins.csv").dropna().iloc[:, 2:6]
    layout = embed(penguins, "pca", transform=None, scale=True)
    assert layout.coordinates.shape == (333, 4)
    assert_allclose(layout.loadings[:, 0], [0.4537532, -0.3990472, 0.576825, 0.5496747], atol=1e-6)
    assert layout.coordinates[0, 0] == pytest.approx(-1.850808, abs=1e-6)
    assert_allclose(abs(layout.coordinates[0, 1:]), [0.03202119, 0.2345487, 0.5276026], atol=1e-6)


@pytest.mark.parametrize("rows", [12, 50, 150])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("transform", ["hellinger", "clr", "rclr", "log", None])
def test_pca_matches_scikit_learn_on_the_dense_transform(counts, transform, scale, rows):
    dense = dense_transform(counts[:rows], transform).astype(float)
    if scale:
        dense = standardise(dense) * np.sqrt((rows - 1) / rows)
    expected = PCA(6, svd_solver="full").fit(dense)
    layout = embed(sparse.csr_array(counts[:rows]), transform=transform, scale=scale)
    assert_allclose(layout.explained, expected.explained_variance_ratio_, atol=1e-8)
    assert_allclose(layout.loadings, expected.components_.T, atol=1e-5)
    assert_allclose(layout.coordinates, expected.transform(dense), atol=1e-4)
    assert layout.axes == ("PC1", "PC2", "PC3", "PC4", "PC5", "PC6")


def test_clr_uses_the_given_pseudocount(counts):
    logs = np.log(counts + 3)
    expected = embed(logs - logs.mean(axis=1, keepdims=True), transform=None)
    found = embed(counts, transform="clr", pseudocount=3)
    assert_allclose(found.coordinates, expected.coordinates, atol=1e-6)


def test_the_default_pseudocount_follows_the_units_of_the_table(counts):
    small, large = (embed(table, transform="clr") for table in (counts / 1e6, counts))
    assert_allclose(small.coordinates, large.coordinates, atol=1e-6)


@pytest.mark.parametrize(("unit", "shift"), [(1, 1e8), (1e-20, 0), (1e20, 0)])
def test_pca_is_unmoved_by_extreme_means_and_units(counts, unit, shift):
    found, expected = (embed(x, transform=None) for x in (counts * unit + shift, counts))
    assert_allclose(found.explained, expected.explained, rtol=1e-6)
    assert_allclose(found.coordinates / unit, expected.coordinates, atol=1e-3)


def test_axes_beyond_the_rank_of_the_table_are_left_out(counts):
    assert embed(np.tile(counts[:4], (10, 1))).coordinates.shape == (40, 3)


def test_pca_does_not_import_scikit_learn_or_numba():
    code = (
        "import sys, numpy, alto_core; alto_core.embed(numpy.tri(30));"
        "assert not {'sklearn', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_large_table_is_projected_on_the_axes_of_a_random_part(monkeypatch):
    counts = np.random.default_rng(0).poisson(np.random.default_rng(1).gamma(2, 3, (300, 30))) + 1
    monkeypatch.setattr("alto_core.maps.pca.MAX_FITTED", 100)
    layout = embed(counts, components=2)
    values = dense_transform(counts, "hellinger")
    expected = PCA(2, svd_solver="full").fit(values[subset(300, 100, 0)]).transform(values)
    assert_allclose(np.abs(layout.coordinates), np.abs(expected), atol=1e-6)
    assert "100 random samples" in layout.notes[0]


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("transform", ["hellinger", "clr", "rclr", "log"])
def test_samples_projected_in_blocks_are_transformed_as_one_table(monkeypatch, transform, scale):
    rng = np.random.default_rng(0)
    counts = 3 * rng.poisson(rng.gamma(1, 3, (300, 30)))
    counts[0, 0] = 1  # Only the first block has the value that sets the pseudocount.
    monkeypatch.setattr("alto_core.maps.pca.MAX_FITTED", 100)
    monkeypatch.setattr("alto_core.maps.source._BLOCK_CELLS", 500)
    layout = embed(counts, components=2, transform=transform, scale=scale)
    values = dense_transform(counts, transform)
    values = standardise(values) if scale else values
    expected = PCA(2, svd_solver="full").fit(values[subset(300, 100, 0)]).transform(values)
    expected *= np.sqrt(299 / 300) if scale else 1
    assert_allclose(np.abs(layout.coordinates), np.abs(expected), atol=1e-5)


def test_the_map_of_a_large_table_makes_no_copy_of_it(monkeypatch):
    table = as_table(np.random.default_rng(0).poisson(2, (4000, 500)))
    monkeypatch.setattr("alto_core.maps.pca.MAX_FITTED", 100)
    monkeypatch.setattr("alto_core.maps.source._BLOCK_CELLS", 50_000)
    embed(table)
    tracemalloc.start()
    embed(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * table.counts.nnz  # A copy takes eight bytes for each cell.
