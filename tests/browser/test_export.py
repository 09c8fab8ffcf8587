import struct
import zlib
from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.browser.test_main_job import BLOCKS, click_topic

FLOW = "[data-part=flow] .frame"
NAMES = {"K3/1": "<b>x</b></script><img src=x onerror=alert(1)>", "K3/2": "=1+1"}


def saved(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_chart_saves_as_vector_svg_sized_png_and_csv(page, server, study, add_analysis, tmp_path):
    rows = [*range(60)] * 100
    many = replace(
        study, counts=study.counts[rows], samples=pd.Index(map(str, range(6000))), metadata=None
    )
    record = add_analysis(Store(server.data_dir), many, [2, 3], topic_names=NAMES)
    page.goto(f"{server.url}a/{record.id}?model=K3")
    expect(page.locator("#sample-map")).to_contain_text("=1+1")
    files = {}
    for kind in ("SVG", "PNG", "Table as CSV"):
        page.locator("[data-part=sample-map] .save-chart").click()
        page.fill("#export-width", "500")
        page.fill("#export-height", "400")
        with page.expect_download() as download:
            page.get_by_role("dialog").get_by_role("button", name=kind).click()
        download.value.save_as(files.setdefault(kind, tmp_path / kind))
    svg = files["SVG"].read_text(encoding="utf-8")
    assert "<image" not in svg
    assert svg.count('class="point ') == 6000
    assert "<b>" not in svg
    assert "LDA, K = 3" in svg
    png = files["PNG"].read_bytes()
    assert struct.unpack(">II", png[16:24]) == (3125, 2500)
    # 600 dpi is 23,622.05 pixels a metre.
    assert struct.unpack(">4sIIBI", png[37:54]) == (
        b"pHYs",
        23623,
        23623,
        1,
        zlib.crc32(png[37:50]),
    )
    assert len(pd.read_csv(files["Table as CSV"])) == 6000
    page.locator("[data-part=topic-bars] .save-chart").click()
    page.get_by_role("button", name="One column").click()
    expect(page.locator("#export-height")).to_have_value("")
    expect(page.locator("#export-width")).to_have_value("336")
    with page.expect_download() as download:
        page.get_by_role("dialog").get_by_role("button", name="SVG").click()
    assert download.value.suggested_filename == "Study-LDA-K3-topic-bars.svg"
    assert 'width="252pt"' in download.value.path().read_text(encoding="utf-8")


def test_the_methods_paragraph_follows_the_view(page, analysis_url):
    page.goto(analysis_url + "?model=K4&method=exact")
    page.get_by_text("Export", exact=True).click()
    page.get_by_role("button", name="Methods paragraph").click()
    for words in (
        "exact optimal transport",
        "reported for K = 4",
        "seed 0",
        "Biostatistics",
        "--method=exact",
    ):
        expect(page.get_by_role("dialog")).to_contain_text(words)
    expect(page.locator("#methods .copy").first).not_to_contain_text("regressed")
    expect(page.get_by_role("dialog")).to_contain_text("At K = 4, we asked whether")


def test_the_report_works_offline_and_keeps_names_as_text(
    page, server, study, add_analysis, tmp_path
):
    record = add_analysis(Store(server.data_dir), study, name="</title><b>x</b>", topic_names=NAMES)
    page.goto(f"{server.url}a/{record.id}?model=K2")
    page.get_by_text("Export", exact=True).click()
    page.get_by_role("button", name="Report").click()
    report = saved(page, "Download the report", tmp_path)
    page.goto("about:blank")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator(BLOCKS.replace("#flow", FLOW))).to_have_count(15)
    expect(page.locator("h1")).to_have_text("</title><b>x</b>")
    click_topic(page, "K3", 1, FLOW)
    expect(page.locator("#model")).to_have_value("K3")
    expect(page.locator("[data-part=topic-bars]")).to_contain_text("1 · <b>x</b>")
    # The title's second line, which was empty at K2.
    expect(page.locator("[data-part=topic-bars]")).to_contain_text("onerror=")
    expect(page.locator("#methods")).to_contain_text("reported for K = 3")
    expect(page.locator("b, img")).to_have_count(0)
