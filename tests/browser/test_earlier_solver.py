"""Analyses from Alto 0.1.0 on the set-up screen."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from alto_core.models.settings import FitSettings
from alto_core.models.version import SOLVER_VERSION
from alto_core.storage.store import Store
from tests.servers import Server
from tests.stored import ANALYSES, FIXTURES, assert_whole, models_of


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    shutil.unpack_archive(FIXTURES / "hosted.zip", folder)
    store = Store(folder)
    store.queue.cancel("")
    for record in store.records():
        store.update(record.id, lambda old: replace(old, owner="local"))
    with Server(folder) as server:
        yield server.url, store


def press(page, url, id, button, largest=None):
    page.goto(f"{url}a/{id}/setup")
    expect(page.locator("#totals")).not_to_be_empty()
    if largest:
        page.locator("#k-max").fill(str(largest))
        page.locator("#k-max").blur()
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#flow .main-svg").first).to_be_visible()
    return page.url.split("/a/")[1][:32]


def test_an_untouched_form_keeps_everything_and_a_refit_is_a_copy(page, lab):
    (url, store), expected = lab, ANALYSES["full"]
    page.goto(f"{url}a/{expected['id']}/setup")
    expect(page.get_by_text("Alto 0.1.0 fitted K = 1–5")).to_be_visible()
    assert press(page, url, expected["id"], "Run") == expected["id"]
    copy = store.open(store.record(press(page, url, expected["id"], "Refit every K in a copy")))
    assert (set(copy.solvers.values()), copy.plan.fit) == ({SOLVER_VERSION}, FitSettings(seed=7))
    old = store.record(expected["id"])
    assert_whole(store.open(old), store.table(old.source), expected)


def test_a_wider_range_keeps_every_model_even_a_repeated_k(page, lab):
    (url, store), expected = lab, ANALYSES["nmf"]
    assert press(page, url, expected["id"], "Run", largest=4) == expected["id"]
    wider = store.open(store.record(expected["id"]))
    assert models_of(wider).items() > expected["models"].items()


def test_an_old_draft_gets_todays_defaults(page, lab):
    url, store = lab
    id = press(page, url, ANALYSES["draft"]["id"], "Run", largest=3)
    assert store.record(id).plan.fit == FitSettings()
    page.goto(f"{url}a/{id}/setup")
    expect(page.locator("#run")).to_be_visible()
    expect(page.locator("#refit")).to_be_hidden()
