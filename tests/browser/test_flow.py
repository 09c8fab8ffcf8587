import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_main_job import LABELS

# Points just inside the first model's ribbons at both ends, by the browser's own SVG geometry.
EDGES = """() => {
    const blocks = [...document.querySelectorAll("#flow .barlayer .point")];
    const [whole, ...parts] = blocks.slice(0, 3).map(it => it.getBoundingClientRect());
    const upper = parts[0].y < parts[1].y ? 1 : 2;
    return [
        [whole.right + 4, whole.top + 3, upper],
        [whole.right + 4, whole.bottom - 3, 3 - upper],
        ...parts.flatMap((it, i) => [it.top + 3, it.bottom - 3].map(y => [it.x - 4, y, i + 1])),
    ];
}"""


def click_on(page, selector, words):
    """Click the middle of a mark with the mouse. Each drawing replaces the marks' elements."""
    middle = page.wait_for_function(
        """([selector, words]) => {
            const marks = [...document.querySelectorAll(`#flow ${selector}`)];
            const box = marks.find(it => it.textContent === words)?.getBoundingClientRect();
            return box && [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        arg=[selector, words],
    )
    page.mouse.click(*middle.json_value())


def test_every_part_of_a_ribbon_takes_a_hover_and_a_click(page, analysis_url):
    page.goto(f"{analysis_url}?model=K4")
    expect(page.locator(LABELS)).to_have_count(4)
    for x, y, k in page.evaluate(EDGES):
        page.mouse.move(x, y)
        expect(page.locator(".flow-tip")).to_contain_text(f"makes 100% of K2 topic {k} ·")
    page.mouse.click(x, y)
    expect(page).to_have_url(re.compile(r"model=K2&topic=2&versus=K1%2F1"))
    expect(page.locator(LABELS)).to_have_count(2)


def test_a_hairline_does_not_take_the_click_of_a_ribbon_that_it_crosses(page, analysis_url):
    page.goto(f"{analysis_url}?model=K4")
    expect(page.locator(LABELS)).to_have_count(4)
    x, y = page.evaluate(
        """async () => {
            const chart = document.querySelector("#flow .js-plotly-plot");
            const ribbons = {source: [0, 0], target: [1, 2], main: [1, 1],
                left: [0.3, 0.499], right: [0.3, 0.499], thickness: [0.4, 0.002]};
            await Plotly.restyle(chart, {meta: [{...chart.data[0].meta, ribbons}]}, [0]);
            const box = chart.querySelectorAll(".ribbons")[2].getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }"""
    )
    page.mouse.click(x, y)
    expect(page).to_have_url(re.compile(r"model=K2&topic=1&"))


@pytest.mark.parametrize("width", [1280, 390])
def test_the_strip_is_low_chooses_a_topic_and_opens_again(new_page, analysis_url, width):
    page = new_page(width, 720)
    page.goto(f"{analysis_url}?tab=topics&model=K3&flow_color=coherence")
    click_on(page, "[data-topic*='topic=2']", "")
    page.get_by_text("Name and colour", exact=True).click()
    form = page.locator(".topic-editor").bounding_box()
    assert 0 <= form["x"] <= width - form["width"]
    assert page.locator("#flow-part").bounding_box()["height"] <= 180
    page.keyboard.press("Escape")
    click_on(page, ".emphasis text", "K5")
    expect(page.locator("[data-field=model] select")).to_have_value("K5")
    page.get_by_role("button", name="Open", exact=True).click()
    page.reload()
    expect(page.locator("#flow-frame")).to_have_css("height", "300px")


def test_set_up_leads_back_to_the_same_view(page, analysis_url):
    page.goto(f"{analysis_url}?tab=samples&model=K4")
    page.get_by_role("link", name="Set-up").click()
    page.get_by_role("link", name="Back to the analysis").click()
    expect(page).to_have_url(f"{analysis_url}?tab=samples&model=K4")
    expect(page.get_by_label("LDA model")).to_have_value("K4")
