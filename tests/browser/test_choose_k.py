import re

from playwright.sync_api import expect

from alto_core.workspace.storage.store import Store


def test_an_analysis_opens_at_the_suggested_k_and_a_click_on_a_chart_chooses_another(
    page, server, study, add_analysis
):
    record = add_analysis(Store(server.data_dir), study, range(1, 9))
    page.goto(f"{server.url}a/{record.id}")
    page.get_by_role("button", name="Suggested: K3").click()
    chosen = page.locator("#selection [data-field=model] option:checked")
    expect(chosen).to_have_text("K3 (suggested)")
    expect(page.locator("#k-verdict-content")).to_contain_text("K = 3")

    page.locator("#k-perplexity .barlayer .point").nth(5).click(force=True)
    expect(page).to_have_url(re.compile("model=K6"))
    expect(chosen).to_have_text("K6")
    page.locator(".verdict .suggested").click()
    expect(chosen).to_have_text("K3 (suggested)")


def test_a_click_holds_the_model_on_screen_while_k_is_still_checked(
    page, server, study, add_analysis
):
    # No other test fits these K, and no worker is woken while the page's polls are held.
    record = add_analysis(Store(server.data_dir), study, (2, 3, 4, 11))
    polls = []
    page.route("**/status", lambda route: polls.append(route))
    page.goto(f"{server.url}a/{record.id}")
    expect(page.locator("#selection")).to_contain_text("Checking K")
    shown = page.locator("#selection [data-field=model] select").input_value()
    page.get_by_role("button", name="Topics", exact=True).click()
    expect(page).to_have_url(re.compile(f"model={shown}&tab=topics"))
