import numpy as np
import pytest
from playwright.sync_api import expect

from alto_core.analysis.selections import keep_samples
from alto_core.storage.store import Store


def test_a_topic_is_renamed_by_keyboard_and_keeps_its_name(page, analysis_url):
    page.goto(f"{analysis_url}?model=K3&topic=1")
    opener, name = page.get_by_text("Name and colour"), page.get_by_label("Name of K3 topic 1")
    opener.press("Enter")
    expect(name).to_be_focused()
    page.keyboard.type("<i>Mine</i>")
    page.locator("[name=color]").fill("#aa3366")
    page.get_by_label("Use this name along").press("Space")
    name.press("Enter")
    expect(page.locator("#flow")).to_contain_text("1 · <i>Mine</i>")
    expect(opener).to_be_focused()
    expect(page.locator("[name=name_path]")).not_to_be_checked()
    page.get_by_role("button", name="Transport").click()
    page.reload()
    expect(page.locator("#topic-bars")).to_contain_text("<i>Mine</i>")
    opener.press("Enter")
    expect(page.locator("[name=color]")).to_have_value("#aa3366")
    page.get_by_role("button", name="Reset topic").press("Enter")
    expect(page.locator("#topic-bars")).not_to_contain_text("Mine")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#topic-bars")).to_contain_text("<i>Mine</i>")


def test_the_slider_the_pairs_and_the_search_change_the_view(page, analysis_url):
    page.goto(f"{analysis_url}?tab=topics&model=K4&bars_by=distinctive")
    for value in ("0.45", "0.40"):
        page.get_by_role("slider").press("ArrowLeft")
        expect(page.get_by_text(f"Relevance {value}")).to_be_visible()
    page.locator(".topic-pairs button").first.click()
    expect(page.locator("#topic-features-hint")).to_contain_text("differ most")
    for typed, answer in (("zebra", "Nothing in this table"), ("sneath", "led by Sneathia")):
        page.get_by_role("searchbox").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#flow-hint")).to_contain_text(answer)
    page.get_by_role("button", name="Clear search").click()
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.locator("#flow .colorbar")).to_have_count(0)


def test_a_selection_takes_over_the_flow_until_it_is_cleared(page, server, analysis_url):
    store = Store(server.data_dir)
    samples = keep_samples(store.open(store.record(analysis_url.rpartition("/")[2])), [1, 2, 3])
    page.goto(f"{analysis_url}?tab=topics")
    menu, hint = page.locator("[data-field=flow_color] select"), page.locator("#flow-hint")
    menu.select_option("column:Week")
    expect(hint).to_contain_text("higher Week")
    page.evaluate("samples => alto.changeView({ samples })", samples)
    expect(hint).to_contain_text("3 selected samples")
    expect(menu).to_have_value("samples")
    page.get_by_role("button", name="Clear selection").click()
    expect(hint).to_contain_text("higher Week")
    expect(menu).to_have_value("column:Week")


# The words, corners, colour and weight of each label that is not blank.
LABELS = """labels => labels.filter(it => it.textContent.trim()).map(it => {
    const {left, top, right} = it.getBoundingClientRect();
    const {fill, fontWeight} = getComputedStyle(it);
    return [it.textContent, fill, fontWeight, left, top, right];
})"""
WORDS_BY_PLOTLY = """chart => Plotly.restyle(
    chart, {mode: "text"}, [...chart.data.keys()].filter(i => chart.data[i].meta?.words))"""


def test_the_painted_words_are_as_plotly_would_draw_them(page, analysis_url):
    page.goto(f"{analysis_url}?tab=topics&model=K3")
    words = page.locator("#topic-features .words text")
    expect(words.first).to_be_attached()
    page.locator("#topic-features .js-plotly-plot").evaluate(WORDS_BY_PLOTLY)
    plotlys = page.locator("#topic-features .trace:has(.words) .textpoint text")
    pairs = zip(words.evaluate_all(LABELS), plotlys.evaluate_all(LABELS), strict=True)
    for mine, theirs in pairs:
        assert mine[:3] == theirs[:3] and mine[3:] == pytest.approx(theirs[3:], abs=0.6)


# Draws a crowd on a logarithmic axis, and returns where its dots are.
CROWD = """async isPainted => {
    const x = [...Array(150).keys()];
    const chart = document.body.appendChild(document.createElement("div"));
    const marker = {color: "red", size: 5}, text = x.map(String);
    const trace = {type: "scatter", mode: "markers", x, y: x.map(it => it + 1), text, marker};
    const data = [isPainted ? alto.leaveToPaint(trace) : trace];
    await Plotly.newPlot(chart, data, {yaxis: {type: "log"}});
    alto.paint(chart);
    const [selector, name] = isPainted ? [".dots", "d"] : [".point", "transform"];
    const places = [...chart.querySelectorAll(selector)].map(it => it.getAttribute(name)).join();
    return [...places.matchAll(/([0-9.]+)[ ,]([0-9.]+)/g)].map(it => [+it[1], +it[2]]);
}"""


def test_a_painted_crowd_lies_where_plotly_would_draw_it(page, analysis_url):
    page.goto(analysis_url)
    page.wait_for_function("() => window.Plotly")
    ours, plotlys = (sorted(page.evaluate(CROWD, is_painted)) for is_painted in (True, False))
    assert len(ours) == 150
    np.testing.assert_allclose(ours, plotlys, atol=0.02)


def test_measured_margins_hold_the_names_of_the_rows(page, analysis_url):
    page.goto(f"{analysis_url}?tab=topics&model=K3")
    names = page.locator("#dot-plot .ytick text")
    expect(names.first).to_be_attached()
    edge = page.locator("#dot-plot").bounding_box()["x"]
    assert 0 <= min(label[3] for label in names.evaluate_all(LABELS)) - edge <= 12
