import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

import alto_core as alto
from alto_core.analysis.selections import recall_samples
from alto_core.figures.scatter import MAX_POINTS
from alto_core.storage.store import Store

LAYOUT = "document.querySelector('#sample-map .js-plotly-plot')._fullLayout"
ALL_DRAWN = """() => !document.querySelector("#tab [data-job], #selection [data-job]") &&
    [...document.querySelectorAll("[data-part]")].every(({dataset: {needs, drawn}}) =>
        needs.split(" ").every(field => JSON.parse(drawn)[field] === alto.query()[field]))"""


def drag(page, corners):
    """Across the map, by shares of its width and height from the bottom left."""
    area = page.locator("#sample-map .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    pixels = [(box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]) for x, y in corners]
    page.mouse.move(*pixels[0])
    page.mouse.down()
    for corner in pixels[1:]:
        page.mouse.move(*corner, steps=2)
    page.mouse.up()


def click(page, selector):
    # Plotly forgets the mark under the mouse when it draws again.
    page.wait_for_function(ALL_DRAWN)
    page.locator(selector).first.hover(force=True)
    expect(page.locator(f"{selector.split()[0]} .hovertext").first).to_be_visible()
    page.mouse.down()
    page.mouse.up()


def test_a_lasso_on_a_thinned_map_takes_every_sample_inside(page, server, add_analysis):
    table = alto.simulate(n_samples=MAX_POINTS + 10_000, n_features=6, k=3, depth=200).table
    store = Store(server.data_dir)
    record = add_analysis(store, table, ks=[2])
    page.goto(f"{server.url}a/{record.id}")
    expect(page.locator("#sample-map-hint")).to_contain_text("random 20,000 of 30,000")
    drag(page, [(0.02, 0.02), (0.98, 0.02), (0.98, 0.98)])
    page.wait_for_url(re.compile("samples="))
    rows = recall_samples(store.open(record), parse_qs(urlsplit(page.url).query)["samples"][0])
    low, high = np.transpose(page.evaluate(f"[{LAYOUT}.xaxis.range, {LAYOUT}.yaxis.range]"))
    x, y = ((alto.embed(table).coordinates[:, :2] - low) / (high - low)).T
    assert set(np.flatnonzero(x > y + 0.02)) <= set(rows) <= set(np.flatnonzero(x > y - 0.02))
    assert len(rows) > 1000


def test_selections_and_clicks_reach_the_other_cards(page, analysis_url):
    page.goto(analysis_url + "?tab=samples&model=K3&structure_models=nearby")
    everything = [(0.02, 0.02), (0.98, 0.02), (0.98, 0.98), (0.02, 0.98)]
    drag(page, everything)
    expect(page.locator(".picked strong")).to_have_text("60 of 60 samples selected")
    drag(page, everything[:3])
    expect(page.locator(".picked strong")).not_to_have_text("60 of 60 samples selected")
    page.locator(".picked").get_by_role("button", name="Clear selection").click()
    expect(page.locator(".picked")).to_have_count(0)
    for mark in ("#sample-map .point", "#structure .nsewdrag", "#worst-fitted .point"):
        page.evaluate("alto.changeView('sample=')")
        expect(page.locator("#sample-fit-hint")).to_contain_text("the worst fitted")
        click(page, mark)
        page.wait_for_url(re.compile("sample="))
        sample = parse_qs(urlsplit(page.url).query)["sample"][0]
        expect(page.locator("#sample-fit-hint")).to_contain_text(f"{sample}:")
    # The map has been drawn again several times since the selection was cleared.
    assert "samples" not in parse_qs(urlsplit(page.url).query)


def test_a_zoom_survives_recolouring_and_the_options_stay_open(page, analysis_url):
    page.goto(analysis_url + "?model=K3")
    page.click("#sample-map [data-title=Zoom]")
    whole = page.evaluate(f"{LAYOUT}.xaxis.range")
    drag(page, [(0.2, 0.2), (0.6, 0.6)])
    page.wait_for_function(f"{LAYOUT}.xaxis.range[0] > {whole[0]}")
    zoomed = page.evaluate(f"{LAYOUT}.xaxis.range")
    page.select_option("[data-field=map_color] select", "column:Week")
    expect(page.locator("#sample-map .colorbar")).to_be_visible()
    assert page.evaluate(f"{LAYOUT}.xaxis.range") == zoomed
    page.click("#sample-map-controls summary")
    page.select_option("[data-field=map] select", "fa")
    expect(page.locator("#sample-map .xtitle")).to_contain_text("Factor 1")
    factors = page.evaluate(f"{LAYOUT}.xaxis.range")
    assert factors not in (zoomed, whole)
    page.click("#sample-map [data-title=Zoom]")
    drag(page, [(0.2, 0.2), (0.4, 0.6)])
    page.wait_for_function(f"{LAYOUT}.xaxis.range[0] > {factors[0]}")
    page.click("#sample-map [data-title=Autoscale]")
    page.wait_for_function(f"Math.abs({LAYOUT}.xaxis.range[0] - {factors[0]}) < 1e-9")
    page.click("#sample-map-controls summary")
    page.select_option("[data-field=map] select", "tsne")
    expect(page.locator("[data-field=perplexity] select")).to_be_visible()
    expect(page.locator("[data-field=perplexity] select")).to_have_value("30")
    expect(page.locator("#sample-map .xtitle")).to_have_text("t-SNE 1")


def test_charts_and_the_selection_follow_the_window(page, analysis_url):
    fits = """() => ["flow", "sample-map"].every(id => {
        const [frame, chart] = [`#${id}-frame`, `#${id} .main-svg`].map(
            it => document.querySelector(it)?.getBoundingClientRect());
        return chart && Math.hypot(frame.width - chart.width, frame.height - chart.height) < 2;
    })"""
    frames_a_topic = """() => {
        const box = it => it.getBoundingClientRect();
        const frame = box(document.querySelector("#flow [data-topic*='topic=2']"));
        return [...document.querySelectorAll("#flow .barlayer .point")].map(box).some(
            bar => Math.hypot(bar.right - frame.x, bar.bottom - frame.bottom) < 8);
    }"""
    page.goto(analysis_url + "?model=K3&topic=2")
    for width, height in [(1440, 900), (1000, 1100), (1700, 800)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(ALL_DRAWN)
        page.wait_for_function(fits)
        page.wait_for_function(frames_a_topic)


def test_arrows_are_hidden_while_a_zoom_leaves_them_out(page, analysis_url):
    page.goto(analysis_url + "?model=K3")
    arrows = page.locator("#sample-map .annotation")
    expect(arrows.first).to_be_visible()
    count = arrows.count()
    page.click("#sample-map [data-title=Zoom]")
    drag(page, [(0.05, 0.05), (0.25, 0.25)])
    expect(arrows).to_have_count(0)
    page.select_option("[data-field=map_color] select", "column:Week")
    expect(page.locator("#sample-map .colorbar")).to_be_visible()
    expect(arrows).to_have_count(0)
    page.click("#sample-map [data-title=Autoscale]")
    expect(arrows).to_have_count(count)
