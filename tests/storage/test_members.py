import multiprocessing
from dataclasses import replace

import pytest

from alto_core.errors import InputError
from alto_core.storage import members, sharing

PASSWORD = "a phrase of my own"


def add(store, name, **more):
    return members.create(store, name, PASSWORD, "lab", **more)


def test_only_the_right_name_and_password_give_the_member(store):
    ada = members.create(store, "  Ada   Lovelace ", "cafe\u0301 au lait", "lab")
    assert members.authenticate(store, "ada lovelace", "caf\u00e9 au lait") == ada
    assert members.authenticate(store, "Ada Lovelace", "Caf\u00e9 au lait") is None
    assert members.authenticate(store, "Nobody", "caf\u00e9 au lait") is None
    assert ["au lait" in file.read_text() for file in store.root.glob("members/*")] == [False] * 2
    assert ada.password_hash.startswith("scrypt:")


def test_colleagues_see_a_name_and_never_an_id(store):
    owners = (add(store, "Ada").owner, "user:ann@lab.example", "browser:7f3a")
    names = [members.display_name(store, owner) for owner in owners]
    assert names == ["Ada", "ann@lab.example", "A colleague"]


@pytest.mark.parametrize("again", ["ZOË STRAUSS", "zoe\u0308  strauß", "\uff3aoë Strauß "])
def test_a_name_is_taken_in_every_letter_case(store, again):
    add(store, "Zoë Strauß")
    with pytest.raises(InputError, match="is taken"):
        add(store, again)


@pytest.mark.parametrize("name", ["", " ", "a" * 61, "A\u200bda", "A\x1b[2J", "user:ann", "Local"])
def test_a_name_that_would_mislead_is_refused(store, name):
    with pytest.raises(InputError, match="name"):
        add(store, name)
    assert not members.everyone(store)


def race(store, name, barrier):
    barrier.wait(60)
    try:
        add(store, name)
    except InputError:
        raise SystemExit(3) from None


@pytest.mark.slow
def test_processes_that_race_for_a_name_leave_one_account(store):
    context = multiprocessing.get_context("spawn")
    names = ["Ada", "ADA", "ada"]
    barrier = context.Barrier(len(names))
    processes = [context.Process(target=race, args=(store, name, barrier)) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert sorted(process.exitcode for process in processes) == [0, 3, 3]
    assert len(members.everyone(store)) == 1


def test_handing_over_changes_only_the_owner(store, study, add_analysis):
    record = sharing.share(store, add_analysis(store, study, owner="browser:1", fit=False).id)
    other, ada = store.create("browser:2"), add(store, "Ada")
    assert members.hand_over(store, "browser:1", ada.owner) == 1
    assert sharing.shared_record(store, record.share) == replace(record, owner=ada.owner)
    assert store.record(other.id) == other
    assert [members.is_unclaimed(store, f"browser:{n}") for n in (1, 2)] == [False, True]


def test_an_old_browser_is_claimed_once_and_for_good(store):
    ada = add(store, "Ada", browser="browser:1")
    members.remove(store, ada.owner)
    with pytest.raises(InputError, match="in an account already"):
        add(store, "Grace", browser="browser:1")


@pytest.mark.parametrize("left", [b"", b'{"owner": "mem', b"[]", b"\xff"])
def test_a_damaged_account_is_logged_and_harms_no_other(store, caplog, left):
    ada = add(store, "Ada")
    file, spare = sorted(store.root.glob("members/*"))
    grace = add(store, "Grace")
    file.write_bytes(left)
    spare.write_bytes(left)
    assert members.get(store, ada.owner) is None
    assert members.everyone(store) == [grace]
    assert file.name in caplog.text
