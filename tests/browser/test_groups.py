from playwright.sync_api import expect


def test_an_association_opens_its_chart(page, analysis_url):
    page.goto(f"{analysis_url}?tab=groups&model=K3")
    page.locator(".associations button", has_text="Week").first.click()
    expect(page.locator("#group-shares .xtitle")).to_have_text("Week")
    expect(page.locator("#time-courses-hint")).to_contain_text("at the foot")
    expect(page.locator(".associations [aria-pressed=true]")).to_contain_text("Week")


def test_the_answer_about_subjects_is_used_and_kept(page, analysis_url):
    page.goto(f"{analysis_url}?tab=groups&model=K3")
    line = page.locator(".subject-line")
    expect(line).to_contain_text("come from 15 subjects, by “Subject”. Is that right?")
    line.get_by_role("button", name="Yes").click()
    expect(line).not_to_contain_text("Is that right?")
    line.get_by_text("Change").click()
    page.locator("#columns-subject").select_option("")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#group-shares-hint")).to_contain_text("average sample")
    page.reload()
    expect(line).to_contain_text("Every sample counts as a different subject.")
