from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.readers.objects import as_table

N = 90
SIDE = np.arange(N) % 2


def split(metadata=None, depths=None, side=SIDE, **options):
    """The fork from one topic to two, where samples take these sides."""
    rng = np.random.default_rng(0)
    lean = np.clip(side + rng.normal(0, 0.1, N), 0, 1)
    gamma, beta = np.c_[1 - lean, lean], np.array([[0.7, 0.1, 0.2], [0.1, 0.7, 0.2]])
    depths = rng.integers(500, 5000, N) if depths is None else depths
    table = as_table(rng.multinomial(depths, gamma @ beta))
    table = replace(table, metadata=metadata and pd.DataFrame(metadata, table.samples))
    models = [
        alto.TopicModel("K1", np.ones((N, 1)), beta.mean(axis=0)[None]),
        alto.TopicModel("K2", gamma, beta),
    ]
    return alto.explain_fork(table, alto.align_topics(models), "K1", 1, **options)


def test_a_split_is_put_down_to_the_column_that_it_follows():
    fork = split({"Diet": SIDE, "Batch": np.arange(N) // 30})
    assert fork.sentence.startswith("This split goes with Diet")
    assert fork.technical is None
    assert fork.samples["k"].tolist() == (SIDE + 1).tolist()
    r2 = np.corrcoef(SIDE, fork.samples["lean"])[0, 1] ** 2
    assert fork.columns["explained"][0] == pytest.approx(1 - (1 - r2) * (N - 1) / (N - 2))


def test_a_batch_or_sequencing_depth_raises_the_alarm():
    assert "follows the batch-like column seq_run" in split({"seq_run": SIDE}).sentence
    assert "follows sequencing depth" in split(depths=500 + 4000 * SIDE + np.arange(N)).sentence


def test_a_batch_that_is_confounded_with_the_best_column_is_named_too():
    fork = split({"Diet": SIDE, "Plate": np.where(np.arange(N) < 8, 0, SIDE)})
    assert "goes with Diet" in fork.sentence
    assert fork.technical == "Plate"


def test_the_depth_of_the_sea_is_not_technical():
    assert split({"Depth": 100.0 * SIDE + np.arange(N) / 9}).technical is None


def test_repeated_samples_of_few_subjects_are_not_evidence():
    subject = np.arange(N) // 15
    metadata, side = {"Patient": subject, "Run": subject < 3}, np.array([1, 1, 0, 0, 0, 0])[subject]
    assert not split(metadata, side=side).columns.set_index("column")["found"]["Run"]
    assert split(metadata, side=side, subject="").columns.set_index("column")["found"]["Run"]


def test_empty_samples_take_no_side():
    assert split(depths=np.r_[0, np.full(N - 1, 900)]).samples["row"].tolist() == [*range(1, N)]


def test_strain_switching_forks_name_the_perturbed_features():
    made = alto.simulate(n_samples=120, n_features=200, k=3, switched=60, seed=5)
    alignment = alto.align_topics(alto.fit_models(made.table, range(3, 6)))
    forks = [alto.explain_fork(made.table, alignment, *at) for at in alto.find_forks(alignment)]
    by_column = {fork.columns["column"][0]: fork for fork in forks}
    for c, perturbed in enumerate(made.perturbed, 1):
        fork = by_column[f"Variant of community {c}"]
        assert fork.features["feature"].isin(perturbed).mean() > 0.9
        assert fork.technical is None


def test_a_topic_that_does_not_split_is_refused_with_those_that_do(study):
    alignment = alto.align_topics(alto.fit_models(study, [1, 2]))
    with pytest.raises(alto.InputError, match="Forks: K1 topic 1"):
        alto.explain_fork(study, alignment, "K2", 1)


def test_a_split_that_follows_a_column_of_too_few_subjects_is_not_called_unexplained():
    treated = np.arange(12) >= 6
    rates = np.where(treated[:, None], [5, 5, 100, 100], [100, 100, 5, 5])
    table = alto.as_table(np.random.default_rng(0).poisson(rates))
    facts = {"Treatment": np.where(treated, "drug", "none"), "Cage": np.repeat(list("abcd"), 3)}
    table = replace(table, metadata=pd.DataFrame(facts, table.samples))
    fork = alto.explain_fork(table, alto.align_topics(alto.fit_models(table, [1, 2])), "K1", 1)
    assert "lines up with Treatment" in fork.sentence
    assert "too few subjects" in fork.sentence
    assert not fork.columns["found"].any()


def test_a_split_between_two_subjects_is_said_to_follow_the_subject():
    from scipy.stats import f_oneway

    fork = split({"Subject": SIDE}, depths=np.full(N, 1000))
    assert fork.sentence.startswith("This split follows the subject: Subject explains 9")
    assert fork.subject == "Subject"
    lean = fork.samples["lean"]
    expected = f_oneway(lean[SIDE == 0], lean[SIDE == 1]).pvalue
    assert np.log(fork.columns["p"][0]) == pytest.approx(np.log(expected))
    assert "follows the subject" not in split({"Subject": np.arange(N) // 45}).sentence
    unrelated = split({"Subject": np.arange(N) // 45}, depths=np.full(N, 1000))
    assert "does not follow Subject" in unrelated.sentence


def test_weak_evidence_is_not_called_no_sign():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(25):
        columns = {f"Other {i}": rng.normal(size=N) for i in range(9)}
        fork = split({"Age": 0.75 * SIDE + rng.normal(size=N), **columns})
        top = fork.columns.iloc[0]
        is_weak = 0.01 < top["p"] <= 0.1 and top["explained"] >= 0.1
        assert ("the evidence is weak" in fork.sentence) == is_weak
        assert not (is_weak and top["found"])
        seen.add(is_weak)
    assert seen == {True, False}


def test_a_large_topic_that_is_in_every_sample_is_not_every_topics_source():
    own = np.repeat([0.0, 0.4, 0.4], 10)
    small = np.column_stack([own * (np.arange(30) < 20), own * (np.arange(30) >= 20)])
    before = alto.TopicModel("K2", np.column_stack([1 - own, own]), np.full((2, 4), 0.25))
    after = alto.TopicModel("K3", np.column_stack([1 - own, small]), np.full((3, 4), 0.25))
    alignment = alto.align_topics([before, after])
    assert alignment.matrix("K2", "K3").argmax(axis=0).tolist() == [0, 0, 0]
    assert alto.find_forks(alignment) == {("K2", 2): [2, 3]}
