from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import alto_core as alto
from alto_core.insight.enrichment import match_sets
from alto_core.insight.features import feature_grid, topics_of
from alto_core.insight.fold_changes import fold_changes
from alto_core.insight.markers import is_marker, part_note
from alto_core.insight.names import automatic_names
from alto_core.insight.variants import MIN_ALIKE, likeness
from alto_core.readers.gene_sets import set_table
from tests.genes import EACH, SETS, cells, write_gmt


@pytest.fixture(scope="module")
def found():
    return alto.markers(*cells())


def numbers(found):
    return found["id"].str[4:].astype(int)


def test_the_planted_markers_are_found_with_their_fold_change(found):
    planted = numbers(found) // EACH == found["k"] - 1
    assert is_marker(found).equals(planted)
    assert found["log2_fold_change"][planted].mean() == pytest.approx(3, abs=0.2)
    assert (found["low"].le(3) & found["high"].ge(3))[planted].mean() >= 0.9
    assert planted.groupby(found["k"]).head(EACH).all()


def test_a_huge_table_is_tested_on_a_part_and_says_so(monkeypatch, found):
    table, model = cells()
    assert part_note(table) == ""
    monkeypatch.setattr("alto_core.insight.markers._MOST_CELLS", 1)
    monkeypatch.setattr("alto_core.insight.markers._LEAST_SAMPLES", len(table.samples) // 2)
    part = alto.markers(table, model)
    assert is_marker(part).equals(numbers(part) // EACH == part["k"] - 1)
    widths = [(it["high"] - it["low"]).median() for it in (part, found)]
    assert 1.3 < widths[0] / widths[1] < 2
    assert f"a random {len(table.samples) // 2} of the {len(table.samples)}" in part_note(table)


def test_intervals_p_and_q_agree(found):
    assert found["log2_fold_change"].between(found["low"], found["high"]).all()
    assert (found["p"] < 0.05).equals(found["low"] * found["high"] > 0)
    for _, rows in found.groupby("k"):
        assert rows["q"].to_numpy() == pytest.approx(stats.false_discovery_control(rows["p"]))


def test_the_sparse_regression_matches_a_dense_one_with_samples_left_out_in_turn():
    table, model = cells(n=60)
    counts, depths, gamma = (
        table.counts.toarray()[:, :EACH].astype(float),
        table.depths,
        model.gamma,
    )
    result = fold_changes(sparse.csr_array(counts), depths, gamma, np.arange(60))
    root, sizes = np.sqrt(depths)[:, None], depths @ gamma

    def own_and_rest(rows):
        beta = np.linalg.lstsq((root * gamma)[rows], (counts / root)[rows])[0]
        return np.array([beta[0], np.average(beta[1:], axis=0, weights=sizes[1:])])

    whole = own_and_rest(np.arange(60))
    own, rest = np.maximum(whole, 0) + 3 / depths.sum()
    assert result.estimate[:, 0] == pytest.approx(np.log2(own / rest), abs=1e-5)
    changes = np.array([own_and_rest(np.arange(60) != i) - whole for i in range(60)])
    t = np.abs(own - rest) / np.sqrt((np.diff(changes, axis=1) ** 2).sum(axis=(0, 1)))
    # Where the floor on the variance does not apply, p is that of t at one common df.
    fits = [
        np.isclose(result.p[:, 0], 2 * stats.t.sf(t, df / 10), 1e-4, 0) for df in range(10, 600)
    ]
    assert np.sum(fits, axis=1).max() > EACH / 2
    assert (result.p[:, 0] >= 2 * stats.norm.sf(t)).all()


def null_rate(found):
    return (found["p"][numbers(found) >= 3 * EACH] < 0.05).mean()


def test_topics_that_were_fitted_to_noise_have_no_markers():
    rates, naive = [], []
    for seed in range(3):
        table, _ = cells(seed, fold=1)
        model = alto.fit_models(table, [3], starts=1)[0]
        rates.append(null_rate(alto.markers(table, model)))
        same_counts = fold_changes(table.counts, table.depths, model.gamma, np.arange(240))
        naive.append((same_counts.p < 0.05).mean())
    assert np.mean(rates) <= 0.05 < np.mean(naive)


def test_differences_between_donors_are_not_markers():
    table, model = cells(donors=10, n=600)
    allowed, ignored = (alto.markers(table, model, subject=name) for name in ("Donor", ""))
    assert null_rate(allowed) <= 0.05 < null_rate(ignored)
    assert is_marker(allowed).sum() >= 0.9 * 3 * EACH


def test_a_fit_around_batches_has_no_markers_of_the_batches():
    table, _ = cells(donors=4, n=600)
    model = alto.fit_models(table, [3], starts=1, batch="Donor")[0]
    around, ignored = (
        alto.markers(table, each, subject="") for each in (model, replace(model, batches=None))
    )
    assert null_rate(around) <= 0.05 < null_rate(ignored)
    assert is_marker(around).sum() >= 0.9 * 3 * EACH


def test_a_topic_does_not_get_the_genes_of_a_cell_type_that_another_topic_holds():
    # Topic 1 is in both T and B cells, topic 2 in T cells, and topic 3 in B cells and monocytes.
    rng, kinds = np.random.default_rng(0), np.arange(300) % 3
    gamma = rng.dirichlet([1] * 3, 300) * 0.05
    gamma += 0.95 * np.array([[0.5, 0.5, 0], [0.7, 0, 0.3], [0, 0, 1]])[kinds]
    beta = np.kron(np.eye(3), np.ones(20) / 20)
    monocyte = rng.poisson(40 * (kinds == 2))
    table = alto.as_table(np.column_stack([rng.poisson(2000 * gamma @ beta), monocyte]))
    beta = np.column_stack([beta, [0, 0, 0.015]])
    model = alto.TopicModel("K3", gamma, beta / beta.sum(axis=1, keepdims=True))
    found = alto.markers(table, model).query("feature == 'Feature 61'")
    assert (found["log2_fold_change"] > 0).tolist() == [False, False, True]
    assert is_marker(found).tolist() == [False, False, True]


def test_empty_samples_and_the_unit_of_the_values_change_nothing(found):
    table, model = cells()
    counts = sparse.vstack([table.counts, sparse.csr_array((1, len(table.features)))], "csr")
    padded = replace(table, counts=counts / 8, samples=table.samples.append(pd.Index(["none"])))
    again = alto.markers(padded, replace(model, gamma=np.vstack([model.gamma, [1, 0, 0]])))
    both = found.merge(again, on=["k", "id"])
    assert both["log2_fold_change_x"].to_numpy() == pytest.approx(both["log2_fold_change_y"])


def test_an_empty_topic_and_an_unseen_gene_give_finite_numbers_and_no_marker():
    table, model = cells()
    counts = table.counts.toarray()
    counts[:, -1] = 0
    gamma, beta = np.pad(model.gamma, ((0, 0), (0, 1))), model.beta[[0, 1, 2, 2]]
    result = alto.markers(counts, alto.TopicModel("K4", gamma, beta))
    assert np.isfinite(result.select_dtypes("number")).all(axis=None)
    assert set(result["k"][is_marker(result)]) <= {1, 2, 3}


def test_markers_refuse_what_they_cannot_test():
    table, model = cells(donors=1)
    with pytest.raises(alto.InputError, match="same Donor"):
        alto.markers(table, model, subject="Donor")
    with pytest.raises(alto.InputError, match="its own table"):
        alto.markers(cells(n=50)[0], model)
    with pytest.raises(alto.InputError, match="larger K"):
        alto.markers(table, alto.fit_models(table, [1])[0], subject="")


def test_enrichment_is_the_hypergeometric_test_on_the_fitted_genes(found, tmp_path):
    result = alto.enrich(found, write_gmt(tmp_path / "sets.gmt"))
    pd.testing.assert_frame_equal(result, alto.enrich(found, SETS))
    assert result[["k", "set", "overlap", "size"]].values.tolist() == [
        [1, "=First <b>x</b>", 11, 12],
        [1, "Unrelated", 1, 31],
        [2, "Second", 12, 12],
        [3, "Third", 10, 10],
    ]
    for row in result.itertuples():
        inside, outside = row.size - row.overlap, EACH - row.overlap
        square = [[row.overlap, inside], [outside, 240 - EACH - inside]]
        assert row.p == pytest.approx(stats.fisher_exact(square, "greater").pvalue, rel=1e-9, abs=0)
    expected = stats.false_discovery_control([*result["p"][:2], 1, 1])[:2]
    assert result["q"][:2].tolist() == pytest.approx(expected, rel=1e-9, abs=0)
    assert result["fold_enrichment"][2] == 16
    assert result["genes"][1] == "Gene3"
    assert alto.enrich(found, SETS, min_log2_fold_change=20).empty


def test_enrichment_refuses_a_lost_background_and_foreign_names(found):
    with pytest.raises(alto.InputError, match="background"):
        alto.enrich(found[found["q"] < 0.05].groupby("k").head(5), SETS)
    with pytest.raises(alto.InputError, match="The sets have '915', '916'"):
        alto.enrich(found, {"Entrez": ["915", "916"]})


def test_a_repeated_symbol_matches_but_a_numbered_name_is_only_itself():
    names = pd.Index(["TBCE 1", "TBCE 2", "Gene 1", "Gene 2"])
    ids = pd.Index(["E1", "E2", "Gene 1", "Gene 2"])
    members = match_sets(set_table({"A": ["tbce", "gene 2", "Gene"]}), names, ids)
    assert members.toarray().tolist() == [[1, 1, 0, 1]]


def housekeeping_model():
    """Genes 0 to 9 are 80% of every topic. The last two topics have mostly the same markers."""
    own = np.kron(np.eye(5), np.ones(4))
    own[4, 12:15], own[4, 17:] = 1, 0
    beta = np.hstack([np.full((5, 10), 0.08), own / 20])
    features = pd.Index([f"ENSG{v:011}" for v in range(30)])
    return alto.TopicModel("K5", np.eye(5), beta, features=features)


def test_names_and_the_grid_pass_over_housekeeping_genes():
    model = housekeeping_model()
    grid = feature_grid(topics_of([model]), 5, markers=True)
    for names in (grid["feature"][:5], automatic_names(model)):
        assert [(int(name[4:15]) - 10) // 4 for name in names] == [0, 1, 2, 3, 4]


def test_only_topics_that_share_their_markers_are_alike():
    model = housekeeping_model()
    alike = likeness(model, alto.as_table(model.beta))
    assert np.argwhere(np.triu(alike, 1)).tolist() == [[3, 4]]
    assert alike[3, 4] == pytest.approx(0.75)


def test_strains_of_one_species_are_alike():
    table = alto.as_table(np.eye(4) * 9)
    names = {"Genus": ["Lactobacillus"] * 4, "Species": ["iners", "iners", "gasseri", "jensenii"]}
    table = replace(table, taxonomy=pd.DataFrame(names, table.features))
    alike = likeness(alto.TopicModel("K4", np.eye(4), np.eye(4)), table)
    assert np.argwhere(np.triu(alike, 1)).tolist() == [[0, 1]]


@pytest.mark.slow
def test_blood_cells_have_their_known_markers_and_no_variants(shared):
    table = alto.read_counts(shared / "tables/single-cell-other/pbmc-facs.RData")
    model = alto.fit_models(table, [5], starts=2)[0]
    best = alto.markers(table, model).groupby("k")["feature"].agg(lambda names: set(names[:15]))
    for known in ("CD79A MS4A1", "NKG7 GNLY", "S100A8 LYZ", "CD34", "CD3D CD3E"):
        assert sum(set(known.split()) <= names for names in best) == 1
    assert np.triu(likeness(model, table), 1).max() < MIN_ALIKE
