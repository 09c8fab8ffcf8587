"""A file's own maps come in, and a model's topics go back out."""

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly
from scipy import sparse

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.insight.abundance import search_features
from alto_core.maps.given import given_maps
from alto_core.maps.lasso import inside
from alto_core.tables.preparation import Preparation
from components.cli.main import main
from components.panels.sample_map import SAMPLE_MAP
from components.screen.scene import Scene

GENES = ["CD44", "CD4", "MS4A1", "LYZ", "NKG7", "ACTB"]
KEPT = np.arange(24) % 4 > 0


@pytest.fixture(scope="module")
def adata():
    rng = np.random.default_rng(0)
    obs = pd.DataFrame(index=pd.Index([f"cell-{i}" for i in range(24)], dtype=object))
    obs["batch"] = pd.Categorical(np.where(KEPT, "kept", "secret"))
    obs["x_um"], obs["y_um"], obs["<b>age"] = rng.normal(size=(3, 24))
    obs.loc["cell-1", "x_um"] = np.nan
    counts = rng.poisson([30, 3, 5, 5, 5, 5], (24, 6))
    data = anndata.AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=GENES))
    data.obsm["X_pca"], data.obsm["X_umap"] = rng.normal(size=(24, 60)), rng.normal(size=(24, 2))
    data.obsm["antibodies"], data.obsm["X_cnv"] = np.ones((24, 9)), sparse.csr_matrix(counts)
    return data


@pytest.fixture(scope="module")
def analysis(adata):
    data = adata.copy()
    data.obs["Taken d/m"] = ["2021-03-04", "2021-05-06", ""] * 8
    steps = Preparation(keep={"batch": ("kept",)}, exclude=("LYZ",))
    return Analysis.create(alto.as_table(data), Plan(ks=(1, 2), preparation=steps))


def test_embeddings_follow_their_cells_from_the_file_to_the_saved_analysis(adata, tmp_path):
    adata.copy().write_h5ad(tmp_path / "cells.h5ad")
    table = alto.read_counts(tmp_path / "cells.h5ad")
    assert {name: f.shape[1] for name, f in table.embeddings.items()} == {"X_pca": 50, "X_umap": 2}
    plan = Plan(ks=(1,), preparation=Preparation(keep={"batch": ("kept",)}))
    alto.save_analysis(Analysis.create(table, plan), tmp_path / "cells.alto")
    saved = alto.open_analysis(tmp_path / "cells.alto").table
    np.testing.assert_allclose(saved.embeddings["X_umap"], adata.obsm["X_umap"][KEPT], rtol=1e-6)
    assert list(given_maps(saved)) == ["X_umap", "X_pca", "x_um, y_um", "columns"]


def test_the_card_draws_the_files_map_coloured_by_a_gene(adata, analysis):
    query = {"map": "given:X_umap", "map_color": "feature", "map_feature": "cd4"}
    (dots,) = SAMPLE_MAP.draw(Scene(analysis, query)).figure.data
    counts = adata[KEPT].to_df()
    np.testing.assert_allclose(dots.y, adata.obsm["X_umap"][KEPT, 1], rtol=1e-6)
    expected = np.log1p(1e4 * counts["CD4"] / counts.sum(axis=1))
    np.testing.assert_allclose(dots.marker.color, expected, rtol=1e-6)
    assert "NKG7" not in to_json_plotly(SAMPLE_MAP.controls(Scene(analysis, query)))
    assert search_features(analysis.table, "cd", 5) == [0, 1]
    for typed, words in (("LYZ", "None of the fitted genes"), ("MS4", "None is called")):
        hint = SAMPLE_MAP.draw(Scene(analysis, query | {"map_feature": typed})).hint
        assert words in to_json_plotly(hint)


def test_a_cell_without_coordinates_is_not_drawn_or_lassoed(analysis):
    drawing = SAMPLE_MAP.draw(Scene(analysis, {"map": "given:columns", "map_y": "3"}))
    assert sum(len(dots.x) for dots in drawing.figure.data) == 17
    assert "1 of 18" in to_json_plotly(drawing.content)
    assert "<b>" not in drawing.figure.layout.yaxis.title.text
    places = given_maps(analysis.table)["x_um, y_um"].coordinates
    assert list(inside(places, [[-9, -9], [9, -9], [9, 9], [-9, 9]])) == list(range(1, 18))


def test_annotate_matches_by_name_and_leaves_the_filtered_out_blank(adata, analysis):
    model, rng = analysis.model("K2"), np.random.default_rng(1)
    shuffled = adata[rng.permutation(24), rng.permutation(6)]
    found = alto.annotate(shuffled, model)
    assert "X_alto" not in shuffled.obsm and "alto_topic" not in adata.obs
    fitted = found[model.samples.tolist(), model.features.tolist()]
    np.testing.assert_array_equal(fitted.obsm["X_alto"], model.gamma)
    np.testing.assert_array_equal(fitted.varm["alto"], model.beta.T)
    assert fitted.obs["alto_topic"].astype(int).tolist() == list(model.gamma.argmax(axis=1) + 1)
    rest = found[found.obs["batch"] == "secret", "LYZ"]
    assert np.isnan(rest.obsm["X_alto"]).all() and np.isnan(rest.varm["alto"]).all()
    assert rest.obs["alto_topic"].isna().all()
    assert found.uns["alto"] == {"model": "K2", "n_obs_matched": 18, "n_vars_matched": 5}
    with pytest.raises(alto.InputError, match="No cell is in the model"):
        alto.annotate(adata[~KEPT], model)


def test_a_model_without_names_is_matched_only_to_its_own_shape(adata):
    (model,) = alto.fit_models(adata.X, ks=[2])
    np.testing.assert_array_equal(alto.annotate(adata, model).obsm["X_alto"], model.gamma)
    with pytest.raises(alto.InputError, match="No cell is in the model"):
        alto.annotate(adata[:9], model)


def test_the_exported_file_opens_in_anndata_and_overwrites_nothing(adata, analysis, tmp_path):
    alto.save_analysis(analysis, tmp_path / "a.alto")
    command = ["export", str(tmp_path / "a.alto"), "--out", str(tmp_path / "a.h5ad")]
    assert "Choose one of K1, K2" in CliRunner().invoke(main, command).output
    CliRunner().invoke(main, [*command, "--model", "2"], catch_exceptions=False)
    found = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert found.obs_names.tolist() == adata.obs_names[KEPT].tolist()
    np.testing.assert_array_equal(found.to_df(), adata[KEPT].to_df().drop(columns="LYZ"))
    np.testing.assert_array_equal(found.obsm["X_alto"], analysis.model("K2").gamma)
    np.testing.assert_allclose(found.obsm["X_umap"], adata.obsm["X_umap"][KEPT], rtol=1e-6)
    assert found.obs["Taken d_m"].iloc[0] == "2021-05-06"
    assert b"secret" not in (tmp_path / "a.h5ad").read_bytes()
    adata.copy().write_h5ad(tmp_path / "a.h5ad")
    assert "would overwrite" in CliRunner().invoke(main, [*command, "--model", "1"]).output
