"""Holding a taxon on Set-up."""

from playwright.sync_api import expect


def test_a_taxon_found_in_the_menu_becomes_a_held_topic(page, analysis_url):
    page.goto(f"{analysis_url}/setup")
    expect(page.locator("#totals strong")).to_be_visible()
    page.click("#hold")
    page.keyboard.type("sneath")
    page.get_by_role("option", name="Sneathia", exact=True).click()
    page.keyboard.press("Escape")
    expect(page.locator("#totals")).to_contain_text("Holding Sneathia: 7 features")
    page.click("#run")
    expect(page.locator("#flow")).to_contain_text("4 · Sneathia (held)")
    page.goto(f"{analysis_url}/setup")
    expect(page.locator("#hold")).to_contain_text("Sneathia")
