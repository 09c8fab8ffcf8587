import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.readers.objects import as_table

SAMPLES, FEATURES = [f"S-{i}" for i in range(12)], [f"word{c}" for c in "abcdefghijklmno"]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(9, (12, 15)), SAMPLES, FEATURES)
TABLE = as_table(COUNTS)


def truth(k, seed=0):
    """Samples × K and features × K."""
    rng, topics = np.random.default_rng([k, seed]), [f"k{j + 1}" for j in range(k)]
    gamma = pd.DataFrame(rng.dirichlet(np.ones(k), 12), SAMPLES, topics)
    return gamma, pd.DataFrame(rng.dirichlet(np.ones(15), k).T, FEATURES, topics)


def write(folder, **frames):
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv")
    return folder


def check(model, gamma, beta):
    np.testing.assert_allclose(model.gamma, gamma, atol=1e-12)
    np.testing.assert_allclose(model.beta, np.transpose(beta), atol=1e-12)


@given(
    k=st.integers(1, 11),
    turn=st.tuples(st.booleans(), st.booleans()),
    scale=st.sampled_from([np.log, np.log10, lambda x: x, lambda x: 100 * x]),
    names=st.sampled_from([("gamma_a", "beta_a"), ("fit.L", "fit.F"), ("H", "W"), ("y", "x")]),
    separator=st.sampled_from(",\t; "),
)
def test_any_orientation_scale_order_and_file_name_give_the_same_model(
    tmp_path_factory, k, turn, scale, names, separator
):
    folder = tmp_path_factory.mktemp("models")
    for seed, (frame, turned, name) in enumerate(zip(truth(k), turn, names, strict=True)):
        mixed = scale(frame).sample(frac=1, random_state=seed)
        mixed = mixed.sample(frac=1, axis=1, random_state=seed)
        (mixed.T if turned else mixed).to_csv(
            folder / f"{name}.txt", sep=separator, index_label=False if separator == " " else None
        )
    (model,) = alto.read_models(folder, TABLE)
    check(model, *truth(k))


def test_models_come_by_rising_k_and_align_without_a_table(tmp_path):
    for label, k, seed in (("10", 10, 0), ("2", 2, 0), ("2_again", 2, 1)):
        gamma, beta = truth(k, seed)
        write(tmp_path, **{f"gamma_{label}": gamma, f"beta_{label}": np.log(beta.T)})
    models = alto.read_models(tmp_path)
    assert [model.name for model in models] == ["K2", "K2b", "K10"]
    check(models[1], *truth(2, 1))
    expected = truth(2)[0].T.to_numpy() @ truth(10)[0].to_numpy() / 12
    np.testing.assert_allclose(alto.align_topics(models).matrix("K2", "K10"), expected)


def test_bare_matrices_are_read_only_where_there_are_no_names_to_match(tmp_path):
    gamma, beta = truth(3)
    np.savetxt(tmp_path / "a.txt", gamma)
    np.savetxt(tmp_path / "b.txt", beta.T)
    check(alto.read_models(tmp_path)[0], gamma, beta)
    check(alto.read_models(tmp_path, COUNTS.to_numpy())[0], gamma, beta)
    with pytest.raises(alto.InputError, match=r"a\.txt has positions, not names"):
        alto.read_models(tmp_path, TABLE)


def test_row_numbers_are_not_taken_for_numeric_ids_in_another_order(tmp_path):
    gamma, beta = truth(3)
    write(tmp_path, gamma=gamma.set_axis(range(1, 13)), beta=beta)
    with pytest.raises(alto.InputError, match="positions"):
        alto.read_models(tmp_path, COUNTS.set_axis([str(i) for i in range(12, 0, -1)]))


def test_a_data_frame_with_row_numbers_is_read_by_its_column_of_names(tmp_path):
    gamma, beta = truth(3)
    write(tmp_path, gamma=gamma.reset_index(names="document"), beta=beta.reset_index(names="term"))
    check(alto.read_models(tmp_path, TABLE)[0], gamma, beta)


def test_long_tables_hold_several_models(tmp_path):
    for j, (part, noun) in enumerate([("gamma", "document"), ("beta", "term")]):
        wide = {k: truth(k)[j].set_axis(range(1, k + 1), axis=1) for k in (11, 2)}
        long = pd.concat({k: w.stack() for k, w in wide.items()}, names=["model", noun, "topic"])
        write(tmp_path, **{part: long.rename(part).reset_index().sample(frac=1, random_state=1)})
    for model, k in zip(alto.read_models(tmp_path, TABLE), (2, 11), strict=True):
        check(model, *truth(k))


@pytest.mark.parametrize("ranked", [False, True])
@pytest.mark.parametrize("sparse", [False, True])
def test_mallet_files_are_read(tmp_path, ranked, sparse):
    gamma, counts = truth(3)[0], (truth(3)[1] * 40).round().astype(int).to_numpy()
    lines = ["#doc name topic proportion ..."] * ranked
    for i, (name, row) in enumerate(zip(SAMPLES, gamma.to_numpy(), strict=True)):
        cells = [f"{j}\t{row[j]}\t" for j in np.argsort(-row)] if ranked else map(str, row)
        lines.append(f"{i}\tfile:/my/texts/{name}.txt\t" + ("" if ranked else "\t").join(cells))
    (tmp_path / "doc-topics-3.txt").write_text("\n".join(lines) + "\n")
    if sparse:
        name, weights = "word-topic-counts-3.txt", counts
        pairs = ["".join(f" {j}:{n}" for j, n in enumerate(row) if n) for row in counts]
        lines = [f"{v} {word}{pairs[v]}" for v, word in enumerate(FEATURES)]
    else:
        name, weights = "topic-word-weights-3.txt", counts + 0.01
        lines = [f"{j}\t{w}\t{weights[v, j]}" for j in range(3) for v, w in enumerate(FEATURES)]
    (tmp_path / name).write_text("\n".join(lines) + "\n")
    check(alto.read_models(tmp_path, TABLE)[0], gamma, weights / weights.sum(axis=0))


def test_unnormalised_factors_keep_their_product(tmp_path):
    gamma, beta = truth(3)
    sizes, depths = np.array([0.1, 5, 300]), np.arange(1, 13)[:, None] * 100
    write(tmp_path, L=gamma * depths / sizes, F=beta * sizes)
    check(alto.read_models(tmp_path, TABLE)[0], gamma, beta)


def test_counts_of_assignments_are_not_rescaled_as_factors(tmp_path):
    gamma, beta = truth(3)
    by_sample = gamma * np.arange(1, 13)[:, None] * 100
    write(tmp_path, gamma=by_sample + 0.5, beta=beta * by_sample.sum())
    expected = (by_sample + 0.5).div((by_sample + 0.5).sum(axis=1), axis=0)
    check(alto.read_models(tmp_path, TABLE)[0], expected, beta)


def test_named_topics_are_matched_by_name_and_r_names_are_repaired(tmp_path):
    gamma, beta = (frame.set_axis(["SBS5", "SBS1", "SBS13"], axis=1) for frame in truth(3))
    write(tmp_path, gamma=gamma.rename(lambda s: s.replace("-", ".")), beta=beta.iloc[:, ::-1])
    (model,) = alto.read_models(tmp_path, TABLE)
    check(model, gamma, beta)
    assert list(model.samples) == SAMPLES


G, B = truth(3)
LONG = B.stack().rename_axis(["term", "topic"]).rename("beta").reset_index()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "no model files"),
        ({"gamma_3": G}, "goes with 'gamma_3.csv'"),
        ({"gamma_one": G, "beta_two": B}, "goes with 'beta_two.csv', 'gamma_one.csv'"),
        ({"a": G, "b": B, "c": G, "d": B}, "Cannot tell which"),
        ({"gamma": G, "beta": truth(4)[1]}, "4 and 3 topics"),
        (
            {"gamma": G.rename({"S-3": "other"}), "beta": B},
            "1 sample that the table lacks: 'other'",
        ),
        ({"gamma": G.rename({"S-3": "S-4"}), "beta": B}, "'S-4' more than once"),
        ({"gamma": G - 0.3, "beta": B}, "gamma.csv holds neither"),
        ({"gamma": G, "beta": B * [1, 0, 1]}, "Topic 2 of beta.csv is empty"),
        ({"gamma": G.mask(G > 0.6), "beta": B}, "gamma.csv: It holds '' where a number"),
        ({"gamma": G, "beta": B.set_axis(list("xyz"), axis=1)}, "are not those of"),
        ({"gamma": G, "beta": LONG[1:]}, "'worda' is not listed for every topic"),
        ({"gamma": G, "beta": pd.concat([LONG, LONG])}, "listed twice"),
    ],
)
def test_what_cannot_be_settled_is_refused_by_name(tmp_path, files, words):
    with pytest.raises(alto.InputError, match=words):
        alto.read_models(write(tmp_path, **files), TABLE)


def test_an_lda_estimator_is_matched_by_feature_name():
    from sklearn.decomposition import LatentDirichletAllocation

    lda = LatentDirichletAllocation(3, random_state=0).fit(COUNTS)
    model = alto.from_sklearn(lda, COUNTS.iloc[:, ::-1].assign(extra=1))
    beta = lda.components_ / lda.components_.sum(axis=1, keepdims=True)
    check(model, lda.transform(COUNTS), beta.T[::-1])
    assert (model.name, list(model.features)) == ("K3", FEATURES[::-1])


def test_an_nmf_estimator_keeps_its_reconstruction():
    from sklearn.decomposition import NMF

    counts = COUNTS.to_numpy(float)
    nmf = NMF(3, random_state=0, tol=1e-2, max_iter=2000)
    with pytest.raises(alto.InputError, match="not been fitted"):
        alto.from_sklearn(nmf, counts)
    fitted = nmf.fit(counts).transform(counts) @ nmf.components_
    model = alto.from_sklearn(nmf, counts)
    np.testing.assert_allclose(model.gamma @ model.beta, fitted / fitted.sum(1, keepdims=True))
    with pytest.raises(alto.InputError, match="15 features and the table has 14"):
        alto.from_sklearn(nmf, counts[:, 1:])


@pytest.mark.slow
def test_r_altos_fits_of_the_vaginal_study_give_its_weights(shared, tmp_path):
    table = alto.read_counts(shared / "studies/vaginal/counts.csv.gz")
    with np.load(shared / "reference/vaginal/models.npz") as fits, np.errstate(divide="ignore"):
        for m in ("K1", "K6", "K7"):
            gamma = pd.DataFrame(fits[f"{m}.gamma"], table.samples)[::-1]
            beta = pd.DataFrame(np.log(fits[f"{m}.beta"]), columns=table.features)
            write(tmp_path, **{f"gamma_{m}": gamma, f"beta_{m}": beta})
    weights = pd.read_csv(shared / "reference/vaginal/product_weights.csv")
    expected = weights.query("m == 'K6' and m_next == 'K7'").pivot_table("weight", "k", "k_next")
    found = alto.align_topics(alto.read_models(tmp_path, table)).matrix("K6", "K7")
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        G.to_csv(sep=";", decimal=","),
        "sep=;\n" + G.to_csv(sep=";"),
        "Memberships,,,\n,,,\n" + G.to_csv() + "  \n",
        G.to_csv().replace("\n", ",\n"),
        G.set_axis([1.0, 2.0, 3.0], axis=1).to_csv(),
    ],
    ids=["decimal commas", "sep line", "title", "trailing separator", "topics as floats"],
)
def test_a_model_reads_the_same_from_a_spreadsheet(tmp_path, text):
    (tmp_path / "gamma_K3.CSV").write_text(text)
    check(alto.read_models(write(tmp_path, beta_K3=B), TABLE)[0], G, B)


def test_equal_rows_of_a_bare_matrix_all_stay(tmp_path):
    gamma = np.tile([0.25, 0.25, 0.5], (12, 1))
    np.savetxt(tmp_path / "gamma.txt", gamma)
    check(alto.read_models(write(tmp_path, beta=B))[0], gamma, B)


def test_sigprofiler_solutions_read_from_their_files_their_folder_or_a_zip(tmp_path):
    files, root = [], tmp_path / "All_Solutions"
    for k in (2, 3):
        for frame, kind in zip(truth(k), ("NMF_Activities", "Signatures"), strict=True):
            folder = root / f"SBS96_{k}_Signatures" / kind.removeprefix("NMF_")
            folder.mkdir(parents=True)
            files.append(folder / f"SBS96_S{k}_{kind}.txt")
            for path in (files[-1], folder / f"SBS96_S{k}_{kind}_SEM_Error.txt"):
                frame.set_axis([f"SBS96{c}" for c in "ABC"[:k]], axis=1).to_csv(path, sep="\t")
            (folder / "plots.pdf").write_text("%PDF-1.4")
    for source in (files, root, shutil.make_archive(tmp_path / "all", "zip", root)):
        for model, k in zip(alto.read_models(source, TABLE), (2, 3), strict=True):
            check(model, *truth(k))
