from playwright.sync_api import expect

from alto_core.analysis.selections import keep_samples
from alto_core.storage.store import Store

WORDS = '<img src=x onerror="throw 1"> & more'


def test_a_selection_is_copied_and_kept_and_a_tour_leads_back_to_it(
    page, server, study, add_analysis, tmp_path
):
    store = Store(server.data_dir)
    record = add_analysis(store, study, [2, 3])
    picked = keep_samples(store.open(record), range(0, 60, 3))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{server.url}a/{record.id}?model=K3&topic=2&samples={picked}")

    def keep(words):
        page.get_by_role("button", name="Tour").click()
        page.locator(".tour-form input").fill(words)
        page.get_by_role("button", name="Keep this view").click()
        expect(page.locator(".tour-steps li").last).to_contain_text(words)
        page.keyboard.press("Escape")

    page.get_by_role("button", name="Copy IDs").click()
    expect(page.locator("#toast")).to_contain_text("Copied 20 IDs")
    assert page.evaluate("navigator.clipboard.readText()").split("\n") == list(study.samples[::3])
    keep(WORDS)
    page.get_by_role("button", name="Keep as a column").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Keep as a column").click()
    page.keyboard.type("Mine\n")
    expect(page.locator(".circular")).to_contain_text("Mine")
    expect(page.locator(".picked")).to_have_count(0)
    keep("The test")

    expect(page.locator(".guide nav")).to_contain_text("2 steps")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".guide nav")).to_contain_text("1 of 2")
    expect(page.locator(".guide [aria-current]")).to_have_text(WORDS)
    expect(page.locator(".picked")).to_contain_text("20 of 60")
    page.evaluate("alto.changeView('topic=1')")
    expect(page.locator(".guide [aria-current]")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".guide [aria-current]")).to_have_text("The test")
    expect(page.locator(".circular")).to_be_visible()

    report = page.request.get(f"{server.url}api/analyses/{record.id}/report.html")
    (tmp_path / "report.html").write_bytes(report.body())
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".guide p")).to_have_text(WORDS)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".guide p")).to_have_text("The test")
    expect(page.locator(".tour [data-part=effects] .main-svg").first).to_be_visible()
    page.get_by_role("button", name="Previous step").click()
    expect(page.locator(".tour [data-part=effects]")).to_be_hidden()
