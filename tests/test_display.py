"""Results print as one line in a terminal, and as a card in a notebook."""

from dataclasses import replace

import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def results():
    drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    samples, features = (pd.Index([f"{MARKUP}{i}" for i in range(n)]) for n in (40, 30))
    metadata = drawn.table.metadata.set_axis(samples).set_axis([MARKUP], axis=1)
    table = alto.CountTable(drawn.table.counts, samples, features, metadata)
    models = alto.fit_models(table, range(1, 4))
    alignment = alto.align_topics(models)
    return {
        "table": table,
        "model": models[2],
        "alignment": alignment,
        "choice": alto.suggest_k(table, models),
        "map": alto.embed(table, components=2),
        "replication": alto.replicate(table, table, names=(MARKUP, "B"), ks=[1, 2, 3], k=3),
        "stability": alto.stability(table, models, refits=2),
        "fork": alto.explain_fork(table, alignment, "K1", 1),
        "matches": alto.match_references(models[2], models[2]),
        "projection": alto.place_samples(models[2], table),
        "simulation": drawn,
        "analysis": Analysis.create(table, Plan(name=MARKUP, ks=(1, 2))),
    }


@pytest.mark.parametrize(
    ("name", "in_line", "in_card"),
    [
        ("table", "40 samples × 30", "&lt;img"),
        ("model", "K3, 40 samples × 3 topics × 30 features", "&lt;img"),
        ("alignment", "6 topics", "n_paths"),
        ("choice", "K = 3.", "perplexity"),
        ("map", "40 samples on PC1, PC2", "Variance explained"),
        ("replication", "3", "&lt;img"),
        ("stability", "6 topics in 2 refits", "lowest"),
        ("fork", "K1 topic 1 into K2 topics 1 and 2", "&lt;img"),
        ("matches", "3 of 3 topics match", "nearest"),
        ("projection", "40", "The first 12 of 40 rows"),
        ("simulation", "drawn from 3 topics", "Taxon"),
        ("analysis", "40 samples", "&lt;img"),
    ],
)
def test_a_result_describes_itself_with_names_escaped(results, name, in_line, in_card):
    line, card = repr(results[name]), results[name]._repr_html_()
    assert in_line in line and len(line) < 400
    assert in_card in card and "<img" not in card


def test_a_name_cannot_control_the_terminal(results):
    assert repr(replace(results["model"], name="a\x1b[2J\n")).isprintable()
