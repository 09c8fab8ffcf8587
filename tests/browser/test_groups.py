import pytest
from playwright.sync_api import expect


def test_an_association_opens_its_chart(page, analysis_url):
    page.goto(f"{analysis_url}?tab=groups&model=K3")
    page.get_by_role("button", name="Scan all columns").click()
    page.locator(".associations button", has_text="Week").first.click()
    expect(page.locator("#group-shares .xtitle")).to_have_text("Week")
    expect(page.locator("#time-courses-hint")).to_contain_text("at the foot")
    expect(page.locator(".associations [aria-pressed=true]")).to_contain_text("Week")


def test_a_question_is_adjusted_shown_across_k_and_saved(page, analysis_url):
    page.goto(f"{analysis_url}?tab=groups&model=K3")
    answer = page.locator("#question-hint")
    page.locator("[data-field=group_by] select").select_option("Main community")
    expect(answer).to_contain_text("differs with Main community")
    page.locator("[data-field=adjust] select").select_option(label="Week")
    expect(answer).to_contain_text("Main community, adjusted for Week")
    page.get_by_role("button", name="Show across K").click()
    expect(page.locator("#flow-hint")).to_contain_text("adjusted for Week: purple")
    page.get_by_role("button", name="Save question").click()
    expect(page.get_by_role("button", name="Save question")).to_have_count(0)
    page.goto(f"{analysis_url}?tab=groups&model=K3")
    expect(answer).to_contain_text("Main community, adjusted for Week")
    page.get_by_role("button", name="Remove Week").click()
    expect(answer).not_to_contain_text("adjusted")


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


# Each line's points in pixels, by subplot and colour.
LINES = """paths => paths.flatMap(path => {
    const where = path.closest(".subplot").classList[1] + getComputedStyle(path).stroke;
    return path.getAttribute("d").match(/[ML][^ML]+/g).map(
        step => [where, step[0], ...step.slice(1).split(/[ ,]/).map(Number)]);
})"""
BY_PLOTLY = """chart => Plotly.restyle(
    chart, {mode: "lines"}, [...chart.data.keys()].filter(i => chart.data[i].meta?.bars))"""


def test_the_painted_visits_lie_where_plotly_would_draw_them(page, analysis_url):
    page.goto(f"{analysis_url}?tab=groups&model=K3")
    visits = page.locator("#time-courses .visits")
    expect(visits.first).to_be_attached()
    page.locator("#time-courses .js-plotly-plot").evaluate(BY_PLOTLY)
    ours = visits.evaluate_all(LINES)
    plotlys = page.locator("#time-courses .trace:has(.visits) .js-line").evaluate_all(LINES)
    assert len({point[0] for point in ours}) > 3  # There are several subplots.
    for mine, theirs in zip(ours, plotlys, strict=True):
        assert mine[:2] == theirs[:2] and mine[2:] == pytest.approx(theirs[2:], abs=0.02)
