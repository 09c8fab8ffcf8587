from dataclasses import replace

import numpy as np
import pandas as pd

import alto_core as alto
from alto_core.analysis.methods_results import new_samples_paragraph
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import cohort, projection
from alto_core.readers.objects import as_table
from alto_core.storage import attachments, runs
from alto_core.storage.worker import drain
from tests.models.test_projection import cell_types


def finished(store, record, compute):
    try:
        return compute(store.open(record))
    except Pending as pending:
        store.queue.submit(record, pending.tasks)
        drain(store, "fit")
        return compute(store.open(record))


def test_a_file_keeps_its_own_comparisons_and_no_other_analysiss(
    store, study, add_analysis, tmp_path, monkeypatch
):
    monkeypatch.setattr(projection, "_INSTANT_CELLS", 0)
    mine, other = (add_analysis(store, study, ks=(1, 2)) for _ in range(2))
    views = [
        lambda analysis: cohort.replication(analysis, None).paths,
        lambda analysis: cohort.replication(analysis, cohort.HALVES).paths,
        lambda analysis: cohort.replication(analysis, "<b>Arm</b>", "placebo").paths,
        lambda analysis: pd.DataFrame(projection.projection(analysis, "K2").gamma),
    ]

    def attached(record, seed):
        table = alto.simulate(n_samples=30, n_features=40, k=2, depth=800, seed=seed).table
        attachments.attach(store, record.id, cohort.ROLE, table, "Second")
        return attachments.attach(store, record.id, projection.ROLE, table, "New")

    mine, other = attached(mine, 1), attached(other, 2)
    expected = [finished(store, mine, view) for view in views]
    own = set(store.open(mine).results)
    for view in (views[0], views[-1]):
        finished(store, other, view)
    assert set(store.open(mine).results) > own

    alto.save_analysis(store.open(mine), tmp_path / "a.alto")
    opened = alto.open_analysis(tmp_path / "a.alto")
    assert set(opened.results) == own
    again = store.open(runs.adopt(store, store.create("local"), opened))
    for view, frame in zip(views, expected, strict=True):
        pd.testing.assert_frame_equal(view(replace(again, deferred=True)), frame)
    assert np.array_equal(again.models[1].beta, store.open(mine).models[1].beta)


def test_a_panel_is_placed_in_the_background_and_named_in_the_methods(
    store, add_analysis, monkeypatch
):
    monkeypatch.setattr(projection, "_INSTANT_CELLS", 0)
    _, counts = cell_types("ENSG{:011}", 0, 20_000)
    record = add_analysis(store, as_table(counts), ks=(3,))
    record = attachments.attach(store, record.id, "new", as_table(counts.iloc[:, 100:]), "Panel")
    found = finished(store, record, lambda analysis: projection.projection(analysis, "K3"))
    analysis = store.open(record)
    assert found.unmeasured and abs(found.gamma - analysis.model("K3").gamma).mean() < 0.01
    words = new_samples_paragraph(analysis, "K3")
    assert "100 of the features, taken in K3 as not measured" in words


def test_the_methods_say_how_the_reported_model_took_the_lacking_features(store, add_analysis):
    # The new table lacks the main members of one community, which only K = 2 can tell.
    rng = np.random.default_rng(0)
    beta = np.array([[45, 45, 4, 3, 3], [1, 1, 30, 34, 34]]) / 100
    counts = pd.DataFrame(rng.multinomial(2000, beta[[0, 1, 1] * 10]), columns=list("abcde"))
    record = add_analysis(store, as_table(counts), ks=(1, 2))
    record = attachments.attach(store, record.id, "new", as_table(counts[list("cde")]), "New")
    analysis = store.open(record)
    for model, reading in ("K1", "not measured"), ("K2", "zero"):
        assert f"taken as {reading}" in projection.projection(analysis, model).summary
        assert f"taken in {model} as {reading}" in new_samples_paragraph(analysis, model)
