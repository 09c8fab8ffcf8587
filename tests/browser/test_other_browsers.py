"""The main job in Firefox and in WebKit, which is Safari's engine."""

import base64
import struct
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import pytest
from selenium.webdriver import Keys

from alto_core.storage.store import Store
from tests.browser.test_flow import EDGES
from tests.browser.test_main_job import BLOCKS
from tests.browser.webdriver import firefox, webkit

# WebKitGTK asks where to save a file, in a window that no driver can answer. So a download is
# read from its link.
WATCH = """
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    window.saved = {};
    HTMLAnchorElement.prototype.click = function () {
        const reader = new FileReader();
        reader.onload = () => (saved[this.download.split(".").pop()] = reader.result);
        reader.readAsDataURL(blobs[this.href]);
    };
    const blobs = {}, address = URL.createObjectURL;
    URL.createObjectURL = (blob) => {
        const url = address(blob);
        blobs[url] = blob;
        return url;
    };
"""
# Whether the charts have the view that the URL names, and so will stay where they are.
SETTLED = """[...document.querySelectorAll("[data-part]")].every((part) => {
    const drawn = JSON.parse(part.dataset.drawn);
    return part.dataset.needs.split(" ").every((field) => drawn[field] === alto.query()[field]);
})"""
COLORS = """picture.complete && (() => {
    const context = document.createElement("canvas").getContext("2d");
    context.drawImage(picture, 0, 0, 300, 150);
    return new Set(new Uint32Array(context.getImageData(0, 0, 300, 150).data.buffer)).size;
})()"""


def inside(box, across=0.5, down=0.5):
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def saved(page, suffix):
    return base64.b64decode(page.value("saved[arguments[0]]", suffix).split(",")[1])


def view(page, field):
    """Wait until the URL has this field and the page is drawn for it."""
    page.value(f"arguments[0] in alto.query() && {SETTLED}", field)
    return {
        key: value for key, (value,) in parse_qs(urlsplit(page.driver.current_url).query).items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("start", [firefox, webkit])
def test_upload_flow_lasso_saved_chart_and_report(start, server, study, add_analysis, tmp_path):
    record = add_analysis(Store(server.data_dir), study, [1, 2, 3], scored=True)
    (counts := tmp_path / "counts.csv").write_text("sample,arm,a,b\ns1,x,9,2\ns2,y,4,5\ns3,x,1,8\n")
    with start(tmp_path) as page:
        page.driver.get(server.url)
        page.find("#upload input").send_keys(str(counts))
        page.find("#totals", "3 samples")
        heading, reason = page.box("th.metadata"), page.box("th.metadata small")
        assert heading["top"] < reason["top"] < reason["bottom"] <= heading["bottom"]

        page.driver.get(f"{server.url}a/{record.id}?model=K1")
        page.driver.execute_script(WATCH)
        page.click("[data-field=model] option[value=K3]")
        view(page, "model")
        page.find("#flow .emphasis text", "3 · ")
        page.drag(inside(page.box(BLOCKS, 4)))
        assert view(page, "topic") == {"model": "K3", "topic": "2"}
        *place, k = page.value(f"({EDGES})()")[-1]
        page.drag(place)
        assert view(page, "versus") == {"model": "K2", "topic": str(k), "versus": "K1/1"}

        page.find("#sample-map .point")
        page.driver.execute_script("document.getElementById('sample-map').scrollIntoView(false)")
        area = page.box("#sample-map .nsewdrag")
        page.drag(*(inside(area, *at) for at in [(0.02, 0.02), (0.98, 0.02), (0.98, 0.98)]))
        view(page, "samples")
        ids = page.find("[data-ids]").get_attribute("data-ids")
        assert set() < set(ids.split("\n")) < set(study.samples)
        page.click("[data-ids]")
        page.find("#toast", "Copied")
        page.value("document.body.appendChild(document.createElement('textarea'))").click()
        page.press("v", Keys.CONTROL)
        assert page.value("document.querySelector('body > textarea').value") == ids

        page.driver.execute_script("scrollTo(0, 0)")
        for suffix in ("svg", "png"):
            page.click("[data-part=flow] .save-chart")
            page.click(f"[data-save={suffix}]")
        svg, png = ElementTree.fromstring(saved(page, "svg")), saved(page, "png")
        assert "Topics of K2" in "".join(svg.itertext())
        width, height = struct.unpack(">II", png[16:24])
        *_, across, down = map(float, svg.get("viewBox").split())
        assert width / height == pytest.approx(across / down, rel=0.01)
        # A blank picture would be one colour.
        page.driver.execute_script("(window.picture = new Image()).src = saved.png")
        assert page.value(COLORS) > 20

        page.click(".tabs button", "Topics")
        view(page, "tab")
        page.value("document.querySelector('#flow .main-svg').clientHeight < 150")
        page.drag(inside(page.box(f"#flow [data-topic*='topic={3 - k}']")))
        page.value("alto.query().topic === arguments[0]", str(3 - k))

        page.click("summary", "Export")
        page.find(".menu[open]")
        page.driver.execute_script("document.activeElement.blur()")  # As after a click in Safari.
        page.press(Keys.ESCAPE)
        page.value("!document.querySelector('.menu[open]')")
        page.click("summary", "Export")
        page.click(".menu[open] button", "Report")
        page.click("dialog[open] button", "Download the report")
        (report := tmp_path / "report.html").write_bytes(saved(page, "html"))
        assert page.value("{ faults }") == {"faults": []}

        page.driver.get(report.as_uri())
        page.find("[data-part=flow] .ribbons")
        page.drag(inside(page.box("[data-part=flow] .barlayer .point", 4)))
        page.find("#methods", "reported for K = 3")
