import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto


def counts(seed, mean):
    rng = np.random.default_rng(seed)
    return rng.poisson(mean * rng.gamma(1, size=60) * rng.uniform(0.5, 2, (20, 1))).astype(float)


def shares(x):
    return x / x.sum(axis=1, keepdims=True)


DRAWS = {"seed": st.integers(0, 999), "mean": st.sampled_from([1, 5, 300])}
STORED = st.sampled_from([np.float64, np.float32, lambda x: x.round(4)])


@given(
    **DRAWS,
    log=st.sampled_from([np.log, np.log2, np.log10]),
    total=st.sampled_from([None, 1e4, 1e6]),
    stored=STORED,
)
def test_logarithms_are_recognised(seed, mean, log, total, stored):
    x = counts(seed, mean)
    assert alto.as_table(stored(log(1 + (total * shares(x) if total else x)))).is_logged


@given(seed=st.integers(0, 999), stored=STORED)
def test_logarithms_are_recognised_after_genes_were_filtered(seed, stored):
    assert alto.as_table(stored(np.log1p(1e4 * shares(counts(seed, 2)))[:, :30])).is_logged


@given(
    **DRAWS,
    change=st.sampled_from(
        [
            shares,
            lambda x: shares(x)[:, :50],
            lambda x: (100 * shares(x)).round(1),
            lambda x: 100 * shares(x)[:, :50],
            lambda x: np.sqrt(shares(x)),
            lambda x: x / 3,
            lambda x: x + 0.37 * (np.arange(60) == 0),
        ]
    ),
    stored=STORED,
)
def test_other_fractions_are_not_taken_for_logarithms(seed, mean, change, stored):
    assert not alto.as_table(stored(change(counts(seed, mean)))).is_logged


def test_logarithms_are_named_and_never_scaled(tmp_path):
    x = counts(0, 5)
    frame = pd.DataFrame(np.log2(1 + 1e6 * shares(x))).add_prefix("gene").add_prefix("S", axis=0)
    frame.T.to_csv(tmp_path / "a.csv", index_label="gene")
    table = alto.read_counts(tmp_path / "a.csv")
    assert "logarithms" in " ".join(table.notes)
    (model,) = alto.fit_models(pd.DataFrame(x, columns=frame.columns), [1])
    for attempt in (
        lambda: alto.fit_models(alto.prepare(table, top=3), [2]),
        lambda: alto.prepare(table, depth=1000),
        lambda: alto.project(model, table),
    ):
        with pytest.raises(alto.InputError, match=r"logarithms.*raw counts") as refused:
            attempt()
        assert "NMF" not in str(refused.value)
