"""Each undocumented field and class that assets/internals.js and internals.css use still exists."""

import re

from playwright.sync_api import expect
from plotly.offline import get_plotlyjs

from tests.servers import ROOT

# The chart is drawn without the dashboard's scripts, which would fail first and less clearly.
DRAW = """async () => {
    const trace = {x: [1, 2], y: [3, 4], text: ["a", "b"], meta: "ours"};
    await Plotly.newPlot(chart, [{...trace, mode: "markers+text"}, {...trace, type: "bar"}], {
        showlegend: false, width: 500, height: 400, margin: {l: 50, r: 50, t: 30, b: 70},
        xaxis: {range: [0, 4]}, yaxis: {range: [0, 6]},
        shapes: [{type: "path", path: "M0,0L1,1", layer: "below"}],
    });
    window.all = selector => [...document.querySelectorAll(selector)];
}"""
PLOTLY = {
    ".js-plotly-plot": "chart.matches('.js-plotly-plot')",
    "_fullLayout": "chart._fullLayout.xaxis && chart._fullLayout.yaxis",
    "_offset": "chart._fullLayout.xaxis._offset == 50 && chart._fullLayout.yaxis._offset == 30",
    "c2p": "(0, chart._fullLayout.xaxis.c2p)(1) == 100 && chart._fullLayout.yaxis.c2p(4) == 100",
    ".scatterlayer > .trace": "all('.scatterlayer > .trace').length == 1",
    ".barlayer > .trace": "all('.barlayer > .trace').length == 1",
    "__data__[0].trace.meta": "all('.barlayer > .trace')[0].__data__[0].trace.meta == 'ours'",
    "__data__[0].trace.xaxis": "all('.barlayer > .trace')[0].__data__[0].trace.xaxis == 'x'",
    "__data__[i].x": "all('.scatterlayer > .trace')[0].__data__[1].x == 2",
    "__data__[i].y": "all('.scatterlayer > .trace')[0].__data__[1].y == 4",
    "__data__.i of .point": "all('.trace .point').map(it => it.__data__.i) == '0,1,0,1'",
    "bars are groups": "all('.barlayer .point').map(it => it.tagName) == 'g,g'",
    "markers are paths": "all('.scatterlayer .point').map(it => it.tagName) == 'path,path'",
    ".layer-below": "all('.layer-below').length",
    ".layer-above": "all('.layer-above').length",
    ".modebar": "all('.modebar').length",
}
HOLDS = "code => { try { return Boolean(eval(code)); } catch { return false; } }"


def test_plotly_has_each_field_and_class(page):
    page.set_content('<div id="chart"></div>')
    page.add_script_tag(content=get_plotlyjs())  # Dash serves this same file.
    page.evaluate(DRAW)
    gone = [name for name, code in PLOTLY.items() if not page.evaluate(HOLDS, code)]
    assert not gone, f"Plotly has changed {gone}. Update assets/internals.js and internals.css."


def test_dash_has_each_class(page, analysis_url):
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("assets/internals.*"))
    names = set(re.findall(r"\.(_?dash-[a-z-]+)", source))
    assert names == {
        "_dash-loading",
        "dash-dropdown",
        "dash-dropdown-focus-target",
        "dash-input-container",
        "dash-input-stepper",
        "dash-options-list-option",
        "dash-radioitems",
    }
    gone = "Dash has dropped the class {}. Update assets/internals.js and internals.css."
    assert "_dash-loading" in page.request.get(analysis_url).text(), gone.format("_dash-loading")
    page.goto(f"{analysis_url}/setup")
    for name in sorted(names - {"_dash-loading"}):
        expect(page.locator(f".{name}").first, gone.format(name)).to_be_attached()


def test_dash_draws_and_listens_through_our_scripts(page, analysis_url):
    page.goto(f"{analysis_url}?tab=samples")
    chart = page.locator("#structure .js-plotly-plot")
    for width in (1440, 1445, 700):  # The server is not asked again for the second of these.
        page.set_viewport_size({"width": width, "height": 900})
        fits = "chart => chart.layout.width == Math.floor(chart.getBoundingClientRect().width)"
        page.wait_for_function(fits, arg=chart.element_handle())
    state = page.evaluate("Object.keys(dash_stores[0].getState())")
    assert {"callbacks", "loading", "isLoading"} <= set(state)
    assert page.evaluate("String(dash_stores[0].subscribe).includes('unshown')")
