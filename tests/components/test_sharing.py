"""What colleagues and holders of a link get, and that they get nothing else."""

import json
from dataclasses import replace

import pytest

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis
from alto_core.analysis.methods_data import preparation_sentences
from alto_core.analysis.plan import Plan
from alto_core.analysis.selections import keep_samples, recall_samples
from alto_core.analysis.tasks import cohort, crossvalidation
from alto_core.errors import InputError
from alto_core.storage import runs, sharing
from alto_core.storage.attachments import attach
from alto_core.storage.copies import copy_shared
from alto_core.storage.gallery.examples import EXAMPLES
from alto_core.storage.store import Store
from alto_core.tables.preparation import Preparation
from components.factory import create_app
from components.server.settings import Settings
from tests.components.visitors import (
    BOB,
    NOBODY,
    REAL,
    dialog,
    download,
    everything,
    finish,
    fit_sides,
    page,
    send,
    visited,
    with_ids,
)
from tests.components.visitors import app as app


def test_the_dialog_also_lists_the_earlier_state_while_visitors_get_that(
    app, store, study, add_analysis
):
    metadata = study.metadata[["Week"]].assign(Ward=["Kim", "Lee", "Noor"] * 20)
    table = replace(study, metadata=metadata)
    id = add_analysis(store, table, [2], owner="user:ann", subject="", scored=True).id
    sharing.use_neutral_ids(store, sharing.share(store, id).id)
    store.change_plan(id, lambda plan: replace(plan, subject="Ward"))
    sharing.catch_up(store, id)
    assert "Kim" in set(visited(store, id).table.metadata["Ward"])
    until, after = dialog(app, id, "show").split("After that")
    assert "column: Week and Ward." in until
    assert "neutral values in “Ward”" in after
    finish(store)
    assert "Week and Ward" not in dialog(app, id, "show")


def test_an_attached_table_is_exposed_only_by_choice_and_not_its_successor(
    app, store, study, add_analysis
):
    id = add_analysis(store, study, [2, 3], owner="user:ann").id
    attach(store, id, "new", with_ids(study, "n"), f"{REAL} trial")
    fit_sides(store, attach(store, id, "second", with_ids(study, "t"), f"{REAL} cohort"), None)
    assert f"Anything of the new samples “{REAL} trial” and the second" in dialog(app, id, "create")
    finish(store)
    seen = everything(app, NOBODY, store.record(id).share)
    assert [source for source, text in seen.items() if REAL in text] == []
    assert "results/side-" not in seen["analysis.alto"]
    assert "Compare" not in seen["overview"]
    assert "its 60 samples in full, with their IDs." in dialog(app, id, ["new", True])
    assert visited(store, id).attached["new"].metadata is None
    attach(store, id, "new", with_ids(study, "m"), "Another")
    assert visited(store, id).attached == {}


def test_the_lab_sees_what_is_shared_with_it_and_nobody_else_does(app, store, study, add_analysis):
    id = add_analysis(store, study, [2], owner="user:ann", name="Pilot").id
    assert "Pilot" not in page(app, BOB, "")
    dialog(app, id, ["lab", True])
    token = store.record(id).lab_share
    assert f"a\\u002f{token}" in page(app, BOB, "").replace("/", "\\u002f")
    assert "ann · 60 × " in str(json.loads(page(app, BOB, "")))
    assert "Copy to my analyses" in page(app, BOB, f"a/{token}")
    assert "read-only link" in page(app, BOB, f"a/{token}/setup")
    assert "Pilot" not in page(app, NOBODY, f"a/{token}")
    assert download(app, NOBODY, token, "analysis.alto")[0] == 401
    assert send(app, NOBODY, "copy-shared", token, {"payload": "copy"}).status_code == 401
    send(app, BOB, "copy-shared", token, {"payload": "copy"})
    dialog(app, id, ["lab", False])
    assert download(app, BOB, token, "analysis.alto")[0] == 404
    store.delete(id)
    (copy,) = store.records("user:bob")
    assert not copy.is_shared
    assert "Pilot (copy)" in page(app, BOB, f"a/{copy.id}")


def test_a_colleagues_damaged_table_does_not_break_the_home_page(app, store, study, add_analysis):
    record = add_analysis(store, study, [2], owner="user:ann", name="Pilot")
    sharing.use_neutral_ids(store, sharing.share_with_lab(store, record.id).id)
    (store.root / "tables" / f"{record.table}.zip").write_bytes(b"PK")
    assert "Real studies" in page(app, BOB, "")


def test_a_copy_states_the_filters_of_its_original_and_does_not_apply_them_again(
    store, study, add_analysis
):
    steps = Preparation(exclude=(study.features[0],), min_prevalence=0.2, top=20, depth=100)
    original = add_analysis(store, study, [2], preparation=steps)
    stated = preparation_sentences(store.open(original))
    assert "kept the 20 most abundant" in stated[0]
    copy = copy_shared(store, copy_shared(store, original, "bob"), "eve")
    assert preparation_sentences(store.open(copy)) == stated
    wider = runs.run(store, copy, copy.source, replace(copy.plan, ks=(2, 3)))
    assert (wider.id, wider.shelf) == (copy.id, copy.shelf)
    assert (store.open(wider).table.counts != store.open(original).table.counts).nnz == 0
    assert preparation_sentences(store.open(wider)) == stated


def test_a_copy_counts_towards_its_new_owners_quota(store, study, add_analysis):
    record = sharing.share(store, add_analysis(store, study, [2]).id)
    with pytest.raises(InputError):
        copy_shared(Store(store.root, quota=100), record, "bob")
    assert not store.records("bob")


def test_a_link_follows_a_new_subject_once_its_k_is_checked_again(store, study, add_analysis):
    id = sharing.share(store, add_analysis(store, study, [2], subject="", scored=True).id).id
    store.change_plan(id, lambda plan: replace(plan, subject="Subject"))
    sharing.catch_up(store, id)
    assert visited(store, id).subject == ""
    finish(store)
    assert visited(store, id).subject == "Subject"
    assert crossvalidation.choice_if_ready(visited(store, id))


def test_a_link_keeps_its_results_while_the_owner_widens_k_cancels_and_leaves(
    app, store, study, add_analysis, tmp_path
):
    record = add_analysis(store, study, [1, 2, 3], owner="user:ann", scored=True)
    fit_sides(store, record, cohort.HALVES)
    id, token = record.id, sharing.share(store, record.id).share

    def assert_whole(ks):
        analysis = visited(store, id)
        assert analysis.plan.ks == ks
        assert crossvalidation.choice_if_ready(analysis)
        assert "Each side was fitted separately" in page(app, NOBODY, f"a/{token}", tab="compare")

    def widen():
        runs.run(store, store.record(id), record.source, replace(record.plan, ks=(1, 2, 3, 4)))

    widen()
    assert_whole((1, 2, 3))
    runs.cancel(store, id)
    assert store.record(id).shown is None
    widen()
    store.queue.cancel(id)
    assert_whole((1, 2, 3))
    # The new model exists, and the new sides do not yet.
    assert len(replace(store.open(store.record(id)), deferred=False).models) == 4
    runs.resume(store, store.record(id))
    assert_whole((1, 2, 3))
    finish(store)
    assert_whole((1, 2, 3, 4))
    (tmp_path / "a.alto").write_bytes(download(app, NOBODY, token, "analysis.alto")[2])
    opened = replace(open_analysis(tmp_path / "a.alto"), deferred=True)
    assert crossvalidation.choice_if_ready(opened)
    assert cohort.fitted_comparisons(opened) == [(cohort.HALVES, None)]


def test_a_link_to_a_run_that_was_stopped_shows_its_finished_models(
    app, store, study, add_analysis
):
    id = add_analysis(store, study, [2, 3], name="Pilot").id
    store.change_plan(id, lambda plan: replace(plan, ks=(2, 3, 4)))
    assert "Pilot" in page(app, NOBODY, f"a/{sharing.share(store, id).share}")
    assert visited(store, id).plan.ks == (2, 3)


def test_a_visitor_can_lasso_but_not_fill_the_disk(app, store, study, add_analysis):
    record = sharing.share(store, add_analysis(store, study, [2]).id)
    lasso = {"query": {}, "outline": [[-1e6, -1e6], [1e6, -1e6], [1e6, 1e6], [-1e6, 1e6]]}
    reply = send(app, NOBODY, "sample-map-lasso", record.share, lasso).json
    kept = reply["response"]["sample-map-kept"]["data"]["samples"]
    assert len(recall_samples(store.open(record), kept)) == 60
    analysis = Analysis(study, Plan())
    sets = [[a, b] for a in range(20) for b in range(20, 60)]
    ids = [keep_samples(analysis, rows, lasting=False) for rows in sets]
    assert len(analysis.results) <= 256
    for id, rows in zip(ids, sets, strict=True):
        assert (found := recall_samples(analysis, id)) is None or found.tolist() == rows


@pytest.mark.parametrize("ending", ["/", ".", ").", "%3E"])
def test_a_link_that_ends_in_punctuation_still_opens(app, ending):
    link = f"/a/shared-{'0' * 32}"
    assert app.server.test_client().get(f"{link}{ending}?model=K2").location == f"{link}?model=K2"


def test_the_gallerys_cards_follow_the_examples_as_they_become_ready(store, study, add_analysis):
    app = create_app(Settings(data_dir=str(store.root), demo=True))
    app.server.testing = True
    record = add_analysis(store, study, [2], owner="demo", example=next(iter(EXAMPLES)))
    assert "shared-" not in send(app, NOBODY, "gallery-poll", None, 1).text
    token = sharing.share(store, record.id).share
    assert token in send(app, NOBODY, "gallery-poll", None, 2).text
