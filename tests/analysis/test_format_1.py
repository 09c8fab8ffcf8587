"""What was stored in format 1 must open in every later Alto. Never write these fixtures again."""

import hashlib
import io
import json
import shutil
from dataclasses import replace

import pytest

import alto_core as alto
from alto_core.analysis.archive import save_analysis
from alto_core.analysis.selections import recall_samples
from alto_core.analysis.tasks import stability
from alto_core.storage import drafts
from alto_core.storage.sharing import shared_record
from alto_core.storage.store import Store
from alto_core.storage.sweep import sweep
from alto_core.storage.worker import drain
from tests.drafts import read_draft
from tests.stored import ANALYSES, FIXTURES, WHOLE, assert_plan, assert_whole, models_of, table_of

FILES = {"full": FIXTURES / "trial.alto", "imported": FIXTURES / "imported.alto"}


@pytest.mark.parametrize("kind", ["file", "data folder"])
def test_format_1_opens_whole(kind, tmp_path):
    if kind == "file":
        analysis = replace(alto.open_analysis(FIXTURES / "study.alto"), deferred=True)
    else:
        shutil.unpack_archive(FIXTURES / "data.zip", tmp_path)
        store = Store(tmp_path)
        (record,) = store.records("local")
        assert shared_record(store, record.share) == record
        analysis = replace(store.open(record), source=store.table(record.source))
    plan = analysis.plan
    assert (plan.name, plan.method, plan.fit.seed, plan.subject) == ("Kept", "exact", 3, "")
    assert (analysis.source.counts.shape, plan.preparation.top) == ((12, 20), 8)
    assert analysis.table.counts.shape == (12, 8)
    assert list(analysis.table.metadata) == ["Main community"]
    assert [model.name for model in analysis.models] == ["K1", "K2", "K3"]
    assert analysis.key().loc[1, ["name", "color"]].tolist() == ["Mine", "#123456"]
    assert analysis.attached["new"].counts.shape == (12, 20)


def test_a_stored_stability_check_is_shown_without_refitting():
    analysis = replace(alto.open_analysis(FILES["full"]), deferred=True)
    assert len(stability.stability(analysis).topics) == sum(analysis.plan.ks)


@pytest.mark.parametrize("name", FILES)
def test_a_file_opens_whole_and_stays_whole_when_saved_again(name, tmp_path):
    analysis = replace(alto.open_analysis(FILES[name]), deferred=True)
    assert_whole(analysis, analysis.source, ANALYSES[name])
    save_analysis(analysis, tmp_path / "again.alto")
    again = replace(alto.open_analysis(tmp_path / "again.alto"), deferred=True)
    assert_whole(again, again.source, ANALYSES[name])


@pytest.mark.parametrize("name", FILES)
def test_a_file_dropped_on_the_dashboard_is_whole(name, store):
    id = store.create("local").id
    with FILES[name].open("rb") as file:
        drafts.receive(store, id, "old.alto", FILES[name].stat().st_size, 0, file)
    record = store.record(id)
    assert_whole(store.open(record), store.table(record.source), ANALYSES[name])


@pytest.mark.parametrize("name", ["full", "imported", "nmf"])
def test_a_hosted_analysis_is_whole_after_the_server_has_tidied_up(name, old_store):
    sweep(old_store)
    record = old_store.record(ANALYSES[name]["id"])
    assert_whole(old_store.open(record), old_store.table(record.source), ANALYSES[name])


def test_uploads_are_kept_as_they_came(old_store):
    sweep(old_store)
    for expected in ANALYSES.values():
        folder = old_store.folder(expected["id"]) / "files"
        for name, checksum in expected["uploads"].items():
            assert hashlib.sha256((folder / name).read_bytes()).hexdigest().startswith(checksum)


@pytest.mark.parametrize("name", ["full", "imported"])
def test_old_uploads_have_their_roles_and_outlive_another_table(name, old_store):
    old_store.upgrade()
    expected, text = ANALYSES[name], b"sample,ASV1,ASV2,ASV3\nT1,9,2,3\nT2,4,5,6\n"
    before = old_store.record(id := expected["id"])
    roles = {"full": ["counts", "metadata", "taxonomy"], "imported": ["counts"] + ["model"] * 6}
    assert [file.role or file.found for file in before.inputs.uploads] == roles[name]
    assert not drafts.has_changes(before)
    drafts.receive(old_store, id, before.plan.files[0], len(text), 0, io.BytesIO(text))
    assert list(old_store.table(read_draft(old_store, id)).samples) == ["T1", "T2"]
    drafts.remove_file(old_store, id, old_store.record(id).draft.uploads[-1].path)
    assert read_draft(old_store, id) == before.source
    test_uploads_are_kept_as_they_came(old_store)


def test_old_uploads_that_were_never_run_wait_as_changes(old_store):
    path = old_store.folder(id := ANALYSES["full"]["id"]) / "record.json"
    stored = json.loads(path.read_text())
    stored["draft"] |= {"files": ["counts.csv"], "companions": [], "source": None}
    path.write_text(json.dumps(stored))
    assert drafts.has_changes(old_store.record(id))
    assert old_store.table(read_draft(old_store, id)).taxonomy is None
    drafts.discard(old_store, id)
    assert read_draft(old_store, id) == stored["source"]


def test_a_lasso_keeps_its_samples(old_store):
    hosted = old_store.open(old_store.record(ANALYSES["full"]["id"]))
    for analysis in (hosted, alto.open_analysis(FILES["full"])):
        assert recall_samples(analysis, WHOLE["lasso"]["id"]).tolist() == WHOLE["lasso"]["rows"]


def test_a_draft_is_as_it_was_left(old_store):
    expected = ANALYSES["draft"]
    source = read_draft(old_store, expected["id"])
    assert table_of(old_store.table(source)) == expected["source"]
    assert_plan(old_store.record(expected["id"]).plan, expected)


def test_a_queued_run_finishes_and_keeps_the_models_that_it_had(old_store):
    expected = ANALYSES["stopped"]
    assert old_store.queue.jobs(expected["id"])
    drain(old_store, "fit")
    assert not old_store.queue.jobs()
    models = models_of(old_store.open(old_store.record(expected["id"])))
    assert list(models) == ["K2", "K3", "K4", "K5"]
    assert {name: models[name] for name in ("K4", "K5")} == expected["models"]


@pytest.mark.parametrize(
    ("column", "kind"), [("Collected", "date"), ("pH", "number"), ("Visit", "ordered")]
)
def test_text_columns_get_types_and_filters_select_the_same_samples(column, kind):
    source, stored = alto.open_analysis(FILES["full"]).source, ANALYSES["full"]["source"]
    assert alto.column_types(source)[column] == kind
    cells = list(
        zip(stored["samples"].split("|"), stored["metadata"][column].split("|"), strict=True)
    )
    for value in {cell for _, cell in cells} - {""}:
        kept = alto.prepare(source, keep={column: value}).samples
        assert kept.tolist() == [sample for sample, cell in cells if cell == value]
