import re
from dataclasses import replace

from playwright.sync_api import expect

import alto_core as alto
from alto_core.analysis.tasks import crossvalidation
from alto_core.models.settings import FitSettings
from alto_core.storage import runs
from alto_core.storage.record import Draft
from alto_core.storage.store import Store
from alto_core.storage.worker import drain
from tests.servers import wait_until


def test_an_analysis_opens_at_the_suggested_k_and_a_click_on_a_chart_chooses_another(
    page, server, study, add_analysis
):
    record = add_analysis(Store(server.data_dir), study, range(1, 9), scored=True)
    page.goto(f"{server.url}a/{record.id}")
    page.get_by_role("button", name="Suggested: K3").click()
    chosen = page.locator("#selection [data-field=model] option:checked")
    expect(chosen).to_have_text("K3 (suggested)")
    expect(page.locator("#k-verdict-content")).to_contain_text("K = 3")

    page.locator("#k-gains .barlayer .trace").last.locator(".point").nth(5).click(force=True)
    expect(page).to_have_url(re.compile("model=K6"))
    expect(chosen).to_have_text("K6")
    page.locator(".verdict .suggested").click()
    expect(chosen).to_have_text("K3 (suggested)")
    expect(page.locator("#flow")).to_contain_text("▲")


def test_the_model_on_screen_stays_when_the_scores_arrive_or_the_subjects_change(
    page, server, study, add_analysis
):
    # No other test has this seed, so nothing is scored until the page asks.
    store = Store(server.data_dir)
    record = add_analysis(store, study, (1, 2), fit=False)
    plan = replace(record.plan, fit=FitSettings(starts=1, seed=41), open_range=True)
    record = runs.run(store, record, record.source, plan)
    store.queue.cancel(store.queue.job_id(record, [crossvalidation.task(store.open(record))]))
    drain(store, "fit")
    page.goto(f"{server.url}a/{record.id}")
    chosen = page.locator("#selection [data-field=model] option:checked")
    expect(page).to_have_url(re.compile("model=K2"))
    page.locator("#flow-part").evaluate("card => (window.firstFlow = card)")
    expect(page.locator("#toast")).to_contain_text("from 2 to 4")
    offer = page.get_by_role("button", name="Suggested: K3")
    expect(offer).to_be_visible()
    expect(chosen).to_have_text("K2")
    assert page.evaluate("firstFlow.isConnected")
    offer.click()
    expect(chosen).to_have_text("K3 (suggested)")

    page.goto(f"{server.url}a/{record.id}?tab=groups")
    expect(chosen).to_have_text("K3 (suggested)")
    page.get_by_role("button", name="Columns", exact=True).click()
    page.locator("#columns-subject").select_option("")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page).to_have_url(re.compile("model=K3"))
    wait_until(lambda: store.record(record.id).plan.subject == "")
    wait_until(lambda: crossvalidation.choice_if_ready(store.open(store.record(record.id))))


def test_set_up_keeps_an_untouched_range_open_and_starts_can_be_emptied(page, server):
    store = Store(server.data_dir)
    source = store.put_table(alto.simulate(n_samples=9, n_features=30, k=2).table)
    id = store.create("local", draft=Draft(base=source, source=source)).id

    def run(starts, largest=None):
        page.goto(f"{server.url}a/{id}/setup")
        expect(page.locator("#totals")).not_to_be_empty()
        expect(page.locator("#k-max")).to_have_value("6")
        if not page.locator("#starts").is_visible():
            page.get_by_text("Model settings").click()
        before = page.locator("#starts").input_value()
        page.fill("#starts", starts)
        if largest:
            page.fill("#k-max", largest)
        page.click("#run")
        expect(page.locator("#flow")).to_be_visible()
        plan = store.record(id).plan
        return before, plan.fit.starts, plan.open_range

    assert run("") == ("", None, True)
    assert run("2") == ("", 2, True)
    assert run("", largest="4") == ("2", None, False)
