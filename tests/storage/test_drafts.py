import io
from dataclasses import replace

import pytest

import alto_core as alto
from alto_core.storage import drafts, runs, sharing
from alto_core.storage.record import Draft
from tests.drafts import read_draft

COUNTS = b"sample,a,b,c\ns1,1,2,3\ns2,4,5,6\n"


@pytest.fixture
def id(store):
    return store.create("local").id


def send(store, id, name, data):
    drafts.receive(store, id, name, len(data), 0, io.BytesIO(data))


def read(store, id):
    return store.table(read_draft(store, id))


def test_a_file_counts_only_once_its_last_chunk_is_in(store, id):
    for offset in (0, 10, 10):
        drafts.receive(
            store, id, "gut.csv", len(COUNTS), offset, io.BytesIO(COUNTS[offset : offset + 10])
        )
    assert store.record(id).draft.uploads == ()
    drafts.receive(store, id, "gut.csv", len(COUNTS), 20, io.BytesIO(COUNTS[20:]))
    assert read(store, id).counts.toarray().tolist() == [[1, 2, 3], [4, 5, 6]]
    assert store.record(id).plan.name == "gut"


def test_a_gap_or_an_oversized_file_is_refused(store, id):
    with pytest.raises(alto.InputError, match="did not arrive"):
        drafts.receive(store, id, "a.csv", 100, 50, io.BytesIO(b"x"))
    with pytest.raises(alto.InputError, match="limit"):
        drafts.receive(store, id, "a.csv", 10**12, 0, io.BytesIO(b"x"))


def test_the_upload_limit_counts_all_of_an_analysiss_files(store, id, monkeypatch):
    monkeypatch.setattr("alto_core.storage.uploads.MAX_UPLOAD_BYTES", len(COUNTS) + 1)
    send(store, id, "a.csv", COUNTS)
    with pytest.raises(alto.InputError, match="limit"):
        send(store, id, "b.csv", COUNTS)


def test_a_file_cannot_be_sent_to_a_place_of_its_own_choosing(store, id):
    with pytest.raises(alto.InputError, match="cannot be sent there"):
        drafts.receive(store, id, "record.json", 1, 0, io.BytesIO(b"x"), ".")


def test_a_file_name_cannot_leave_its_folder(store, id):
    send(store, id, "../record.json", COUNTS)
    assert [path.name for path in store.folder(id).glob("files/*/*")] == ["_record.json"]


def test_a_corrected_table_takes_the_place_of_a_bad_one(store, id):
    send(store, id, "bad.csv", COUNTS.replace(b"5", b"-5"))
    send(store, id, "samples.csv", b"sample,site\ns1,gut\ns2,skin\n")
    with pytest.raises(alto.InputError, match="egative"):
        read(store, id)
    send(store, id, "good.csv", COUNTS)
    assert read(store, id).metadata["site"].tolist() == ["gut", "skin"]
    assert [f.name for f in store.record(id).draft.table_files] == ["samples.csv", "good.csv"]


def test_a_bad_file_does_not_displace_a_good_one(store, id):
    send(store, id, "good.csv", COUNTS)
    read(store, id)
    send(store, id, "empty.csv", b"")
    with pytest.raises(alto.InputError, match=r"empty\.csv"):
        read(store, id)
    drafts.remove_file(store, id, store.record(id).draft.uploads[-1].path)
    assert read(store, id).counts.sum() == 21


def test_a_flip_outlives_new_metadata_but_not_a_new_table(store, id):
    send(store, id, "a.csv", COUNTS)
    drafts.choose_reading(store, id, {"samples_in": "columns"})
    read(store, id)
    send(store, id, "m.csv", b"id,site\na,x\nb,y\nc,x\n")
    assert read(store, id).samples.tolist() == ["a", "b", "c"]
    drafts.remove_file(store, id, store.record(id).draft.uploads[-1].path)
    send(store, id, "a.csv", COUNTS.replace(b"6", b"7"))
    assert read(store, id).samples.tolist() == ["s1", "s2"]


def test_metadata_can_be_added_to_a_table_that_has_no_file(store, study):
    id = store.create("local", draft=Draft(base=store.put_table(study))).id
    send(
        store, id, "m.csv", "".join(["id,site\n", *(f"{s},gut\n" for s in study.samples)]).encode()
    )
    assert set(read(store, id).metadata["site"]) == {"gut"}


METADATA = b"sample,age,bmi,site\ns1,30,21,gut\ns2,40,22,skin\n"


def test_corrected_metadata_never_costs_the_count_file(store, id):
    send(store, id, "data.csv", COUNTS)
    send(store, id, "metadata.csv", METADATA + b"s1,50,23,oral\n")
    with pytest.raises(alto.InputError, match="share an ID"):
        read(store, id)
    send(store, id, "metadata.csv", METADATA)
    assert read(store, id).features.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("update", "columns"),
    [
        (b"sample,age,site\ns1,3,oral\ns2,4,oral\n", {"age", "site"}),
        (b"sample,site\ns1,oral\ns2,oral\n", {"age", "bmi", "site"}),
        (b"sample,diet\ns1,rice\ns2,corn\n", {"age", "bmi", "site", "diet"}),
    ],
)
def test_metadata_replaces_its_older_version_and_adds_to_other_metadata(
    store, id, stored, update, columns
):
    send(store, id, "data.csv", COUNTS)
    send(store, id, "first.csv", METADATA)
    source = read_draft(store, id)
    if stored:
        id = store.create("local", draft=Draft(base=source)).id
    send(store, id, "second.csv", update)
    assert set(read(store, id).metadata) == columns
    assert ("oral" in set(read(store, id).metadata["site"])) == (b"oral" in update)


@pytest.mark.parametrize("stored", [False, True])
def test_another_studys_table_becomes_an_analysis_of_its_own(store, id, stored):
    def run(record):
        source = read_draft(store, record.id)
        return runs.run(
            store, store.record(record.id), source, drafts.draft_plan(store.record(record.id))
        )

    send(store, id, "first.csv", COUNTS)
    send(store, id, "samples.csv", METADATA)
    first = run(store.record(id))
    if stored:
        as_stored = Draft(base=first.source, source=first.source)
        store.update(id, lambda record: replace(record, draft=as_stored, inputs=as_stored))
    store.change_plan(id, lambda plan: replace(plan, subject=""))
    first = sharing.share(store, id)
    send(store, id, "secret.csv", b"sample,x,y\nt1,1,2\nt2,4,5\nt3,1,1\n")
    second = run(first)
    assert (second.plan.name, second.share, second.plan.subject, second.shape) == (
        "secret",
        None,
        None,
        (3, 2),
    )
    kept = sharing.shared_record(store, first.share)
    assert (
        store.open(kept).table.samples.tolist() == read(store, id).samples.tolist() == ["s1", "s2"]
    )


def test_the_last_chunk_may_come_twice(store, id):
    for offset in (0, 20, 20):
        drafts.receive(
            store, id, "a.csv", len(COUNTS), offset, io.BytesIO(COUNTS[offset : offset + 20])
        )
    assert read(store, id).counts.sum() == 21


def test_a_damaged_record_hides_no_other_and_loses_nothing(store, study, add_analysis):
    damaged, other = add_analysis(store, study), add_analysis(store, study)
    path = store.folder(damaged.id) / "record.json"
    whole = path.read_bytes()
    path.write_bytes(whole[:50])
    assert {record.id for record in store.records()} == {other.id, damaged.id}
    store.delete(other.id)
    assert path.read_bytes() == whole
    assert len(store.open(store.record(damaged.id)).models) == 5
    with pytest.raises(alto.InputError, match="wrong type"):
        store.change_plan(damaged.id, lambda plan: replace(plan, name=[]))


@pytest.mark.parametrize("metadata", [METADATA, b"sample,site\ns1,gut\ns2,skin\n"])
def test_metadata_that_comes_first_waits_for_the_counts(store, id, metadata):
    send(store, id, "first.csv", metadata)
    with pytest.raises(alto.InputError, match="looks like metadata"):
        read(store, id)
    send(store, id, "data.csv", COUNTS)
    assert list(read(store, id).metadata["site"]) == ["gut", "skin"]
