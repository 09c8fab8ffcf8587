import re

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.maps.settings import METHODS, MapSettings
from components.panels import map_options
from components.panels.sample_map import SAMPLE_MAP
from components.screen.scene import Scene


@pytest.fixture(scope="module")
def analysis(study):
    return Analysis.create(study, Plan(ks=(1, 3)))


def test_the_url_sets_the_map_and_wrong_values_get_their_defaults(analysis):
    query = {"map": "umap", "method": "exact", "neighbors": "4", "min_dist": "7", "metric": "x"}
    query |= {"transform": "none", "scale": "True", "pseudocount": "0.5", "seed": "none"}
    expected = MapSettings("umap", None, scale=True, neighbors=4, pseudocount=0.5)
    assert map_options.settings(Scene(analysis, query)) == expected


@pytest.mark.parametrize("method", METHODS)
def test_the_menu_offers_just_the_settings_that_matter(analysis, method):
    menu = to_json_plotly(map_options.menu(Scene(analysis, {"map": method}), None))
    offered = set(re.findall(r'"data-field": ?"(\w+)"', menu)) - {"map", "map_of"}
    assert offered == MapSettings(method).relevant().keys() - {"method"}


@pytest.mark.parametrize("source", ["counts", "memberships"])
def test_the_card_draws_the_map_that_embed_gives(analysis, source):
    query = {"model": "K3", "map": "ppca", "map_of": source, "transform": "clr"}
    drawing = SAMPLE_MAP.draw(Scene(analysis, query | {"map_x": "2", "map_y": "1"}))
    data = analysis.table if source == "counts" else analysis.model("K3")
    expected = alto.embed(data, "ppca", transform="clr").coordinates[:, 1]
    drawn = np.concatenate([trace.x for trace in drawing.figure.data])
    np.testing.assert_allclose(np.sort(drawn), np.sort(expected), atol=1e-5)


def test_a_maps_notes_are_shown_and_axes_that_it_lacks_are_ignored(analysis):
    scene = Scene(analysis, {"model": "K1", "map_of": "memberships", "map_x": "5"})
    drawing = SAMPLE_MAP.draw(scene)
    assert "share one point" in to_json_plotly(drawing.content)
    assert drawing.figure.layout.xaxis.title.text.startswith("PC1")


def test_genes_get_loading_arrows_only_when_asked(analysis, study):
    genes = study.features.str.replace(r"\D+", "ENSG000000", regex=True)
    cells = Analysis.create(alto.CountTable(study.counts, study.samples, genes), Plan(ks=(1, 3)))

    def has_arrows(analysis, **query):
        return bool(SAMPLE_MAP.draw(Scene(analysis, query)).figure.layout.annotations)

    assert (has_arrows(analysis), has_arrows(analysis, arrows="False")) == (True, False)
    assert (has_arrows(cells), has_arrows(cells, arrows="True")) == (False, True)
