"""Set-up is a transaction: two tabs, a reload and Cancel."""

from dataclasses import replace

from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.browser.test_main_job import BLOCKS, as_csv, drop

OTHER = "sample,ASV1,ASV2,ASV3\nT1,9,2,3\nT2,4,5,6\nT3,0,1,8\n"


def test_run_does_not_fit_the_table_that_another_tab_dropped(page, new_page, server, study):
    page.goto(server.url)
    drop(page, first=as_csv(study))
    expect(page.locator("#totals")).to_contain_text("60 samples")
    other = new_page()
    other.goto(page.url)
    expect(other.locator("#totals")).to_contain_text("60 samples")
    drop(other, second=OTHER)
    expect(other.locator("#totals")).to_contain_text("3 samples")
    page.click("#run")
    expect(page.locator("#totals")).to_contain_text("3 samples")
    expect(page.locator("#run-error")).to_contain_text("Nothing was run")
    page.get_by_role("button", name="Bring back first.csv").click()
    expect(page.locator("#totals")).to_contain_text("60 samples")
    page.fill("#k-max", "2")
    page.click("#run")
    expect(page.locator(".study")).to_contain_text("60 samples")


def test_what_was_typed_survives_a_reload_and_can_be_discarded(page, server, analysis_url):
    store, id = Store(server.data_dir), analysis_url.rpartition("/")[2]
    page.goto(f"{analysis_url}/setup")
    expect(page.locator("#totals")).to_contain_text("60 samples")
    expect(page.locator("#unrun")).to_be_hidden()
    page.get_by_text("Filter and prepare").click()
    typed = {"#name": "Mine", "#k-max": "4", "#top": "20.5"}
    for field, text in typed.items():
        page.fill(field, text)
    while len(store.record(id).draft.typed) < 3:
        page.wait_for_timeout(50)
    page.reload()
    for field, text in typed.items():
        expect(page.locator(field)).to_have_value(text)
    page.click("#run")
    expect(page.locator("#run-error")).to_contain_text("must be a whole number")
    page.fill("#top", "2o")
    expect(page.locator("#totals")).to_contain_text("“Features to keep” takes a number")
    page.get_by_role("button", name="Discard changes").click()
    expect(page.locator("#k-max")).to_have_value("5")
    expect(page.locator("#unrun")).to_be_hidden()


def test_cancel_of_a_run_with_new_filters_goes_back(page, analysis_url):
    page.goto(f"{analysis_url}/setup")
    for fold in ("Filter and prepare", "Model settings"):
        page.get_by_text(fold).click()
    for field, text in {"#top": "35", "#starts": "256", "#k-max": "30"}.items():
        page.fill(field, text)
    page.click("#run")
    page.click("#cancel")
    expect(page.locator(BLOCKS)).to_have_count(15)
    page.get_by_role("link", name="Changes not run").click()
    expect(page.locator("#top")).to_have_value("35")
    expect(page.locator("#k-max")).to_have_value("30")


def test_gaps_in_the_range_are_shown_and_can_be_filled(page, server, study, add_analysis):
    record = add_analysis(Store(server.data_dir), study, ks=(1, 4))
    page.goto(f"{server.url}a/{record.id}/setup")
    page.get_by_text("Leave out K = 2–3").click()
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(10)


def test_the_home_list_says_what_became_of_each_upload(page, server, study, add_analysis):
    store = Store(server.data_dir)
    stopped = add_analysis(store, replace(study, counts=study.counts * 2), fit=False, name="Halted")
    store.queue.cancel(stopped.id)
    page.goto(server.url)
    drop(page, refused="")
    expect(page.locator(".uploads [role=alert]")).to_contain_text("empty")
    page.goto(server.url)
    drop(page, waiting=OTHER)
    expect(page.locator("#totals")).to_contain_text("3 samples")
    page.goto(server.url)
    rows = page.locator(".rows li")
    expect(rows.filter(has_text="Halted")).to_contain_text("Stopped at 0 of 5 models")
    expect(rows.filter(has_text="waiting.csv")).to_contain_text("Will be deleted on")
    expect(rows.filter(has_text="refused")).to_have_count(0)
