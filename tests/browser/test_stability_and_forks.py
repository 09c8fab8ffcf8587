from playwright.sync_api import expect


def test_opening_the_tab_starts_the_refits_which_then_colour_the_flow(page, analysis_url):
    page.goto(f"{analysis_url}?tab=choose-k")
    expect(page.locator("#stability-hint")).to_contain_text("K3 leads", timeout=90_000)
    page.select_option("[data-field=flow_color] select", "stability")
    expect(page.locator("#flow .colorbar")).to_be_visible()
    expect(page.locator("#flow-hint")).to_contain_text("Darker topics came back")


def test_a_fork_is_explained_from_the_list_and_from_the_flows_header(page, analysis_url):
    page.goto(f"{analysis_url}?tab=topics&model=K2")
    expect(page.locator("[data-part=fork-samples]")).to_be_hidden()
    page.locator(".fork-list button").first.click()
    expect(page.locator(".fork-verdict")).to_contain_text("Main community")
    page.get_by_role("button", name="Overview").click()
    page.get_by_role("button", name="Why did it split?", exact=True).click()
    expect(page.locator("#fork-samples .point").first).to_be_visible()
