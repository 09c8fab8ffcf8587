import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from components.tabs import TABS
from tests.browser.test_main_job import BLOCKS, as_csv


def serious(page):
    found = Axe().run(page).response["violations"]
    return [
        (fault["id"], node["html"][:120])
        for fault in found
        for node in fault["nodes"]
        if fault["impact"] in ("serious", "critical")
    ]


def tab_to(page, selector):
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def test_axe_finds_nothing_serious_on_any_screen(page, server, analysis_url):
    page.goto(server.url)
    expect(page.locator(".rows")).to_be_visible()
    faults = serious(page)
    page.goto(analysis_url + "/setup")
    expect(page.locator("#totals")).to_contain_text("60 samples")
    for fold in page.locator(".fold > summary").all():
        fold.click()
    faults += serious(page)
    for name, tab in TABS.items():
        page.goto(f"{analysis_url}?tab={name}&model=K3&topic=1")
        expect(page.locator(f"[data-part={(*tab.first, *tab.rest)[-1].id}]")).to_be_attached()
        expect(page.locator(".waiting")).to_have_count(0)
        faults += serious(page)
    assert not faults, "\n".join(map(str, dict.fromkeys(faults)))


def test_the_main_job_can_be_done_by_keyboard(page, server, study, tmp_path):
    (counts := tmp_path / "counts.csv").write_text(as_csv(study))
    # Playwright starts catching file dialogs a moment after it is asked to, so ask early.
    page.on("filechooser", lambda chooser: chooser.set_files(counts))
    page.goto(server.url)
    expect(page.locator("#upload input")).to_be_attached()
    tab_to(page, "#upload *")
    page.keyboard.press("Enter")
    expect(page.locator("#totals")).to_contain_text("60 samples")
    tab_to(page, "#k-max")
    page.keyboard.type("4")
    tab_to(page, "#run")
    page.keyboard.press("Enter")
    expect(page.locator(BLOCKS)).to_have_count(10)
    tab_to(page, "[data-field=topic] select")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#sample-map")).to_contain_text("Share of topic 1")


@pytest.mark.parametrize("tab", TABS)
def test_nothing_spills_sideways_on_a_phone(new_page, analysis_url, tab):
    page = new_page(390, 800)
    page.goto(f"{analysis_url}?tab={tab}")
    last = (*TABS[tab].first, *TABS[tab].rest)[-1]
    expect(page.locator(f"[data-part={last.id}]")).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_on_a_projector_a_tabs_first_card_is_in_view(new_page, analysis_url):
    page = new_page(1280, 720)
    page.goto(f"{analysis_url}?model=K3")
    page.get_by_role("button", name="Samples", exact=True).click()
    expect(page.locator("#structure")).to_be_in_viewport(ratio=1)
