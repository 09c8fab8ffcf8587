import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import alto_core as alto
from alto_core.analysis.archive import open_analysis
from alto_core.storage.store import Store

BLOCKS = "#flow .barlayer .point"
LABELS = "#flow .emphasis text:has-text(' · ')"


def drop(page, **files):
    named = [
        {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()}
        for name, text in files.items()
    ]
    page.set_input_files("#upload input", named)


def as_csv(table):
    frame = pd.DataFrame(table.counts.toarray(), table.samples, table.features)
    return frame.to_csv(index_label="sample")


def click_topic(page, model, k, chart="#flow .js-plotly-plot"):
    """Click a block of the flow, with the mouse."""
    place = page.evaluate(
        """([chart, link]) => {
            const plot = document.querySelector(chart);
            const i = plot.data[0].customdata.indexOf(link);
            const box = plot.querySelectorAll(".barlayer .point")[i].getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        [chart, f"?model={model}&topic={k}&versus="],
    )
    page.mouse.click(*place)


def test_the_vaginal_study_goes_from_upload_to_flow_bars_and_map(page, server, shared):
    folder = shared / "studies/vaginal"
    page.goto(server.url)
    files = [folder / name for name in ("counts.csv.gz", "samples.csv", "taxonomy.csv.gz")]
    page.set_input_files("#upload input", files)
    expect(page.locator("#totals")).to_contain_text("2,179 samples × 2,699 ASVs")
    expect(page.locator("#depths .point").first).to_be_attached()
    page.fill("#k-max", "18")
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(171)
    expect(page.locator("#flow")).to_contain_text("Lactobacillus crispatus")
    for chart in ("#flow", "#topic-bars", "#sample-map"):
        expect(page.locator(chart)).to_be_in_viewport()

    click_topic(page, "K7", 1)
    expect(page.locator("#topic-bars")).to_contain_text("1 · Lactobacillus iners")
    expect(page.locator("#sample-map")).to_contain_text("Share of topic 1")
    page.get_by_role("button", name="Transport").click()
    page.select_option("[data-field=map_color] select", label="Outcome")
    expect(page.locator("#sample-map")).to_contain_text("Preterm")
    expect(page.locator("#flow-part")).to_have_attribute("data-drawn", re.compile("transport"))
    expect(page.locator(LABELS)).to_have_count(7)
    page.reload()
    expect(page.locator("#sample-map")).to_contain_text("Preterm")
    expect(page.get_by_role("button", name="Transport")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("[data-field=model] select")).to_have_value("K7")


def test_umap_is_computed_in_the_background(page, analysis_url):
    page.goto(analysis_url)
    page.get_by_role("button", name="UMAP").click()
    # The first UMAP on a machine waits for numba to compile it.
    expect(page.locator("#sample-map")).to_contain_text("UMAP 1", timeout=400_000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample,a,b,c\ns1,1,2,3\ns2,4,oops,6\ns3,1,1,1\n", "oops"),
        ("sample,a,b,c\ns1,1,2,3\ns2,4,-5,6\n", "egative"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_named_and_the_settings_are_kept(page, server, study, text, cause):
    page.goto(server.url)
    drop(page, bad=text)
    expect(page.locator("#summary [role=alert]")).to_contain_text(cause)
    page.fill("#k-max", "4")
    drop(page, good=as_csv(study))
    expect(page.locator("#totals")).to_contain_text("60 samples")
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(10)


def test_a_small_table_shrinks_the_range_and_refuses_a_larger_k(page, server):
    page.goto(server.url)
    drop(page, small="sample,a,b,c,d\ns1,9,2,3,0\nblank,0,0,0,0\ns2,4,5,6,1\ns3,0,1,8,8\n")
    expect(page.locator("#k-max")).to_have_value("3")
    expect(page.locator("#totals")).to_contain_text("'blank'")
    page.fill("#k-max", "5")
    page.click("#run")
    expect(page.locator("#run-error")).to_contain_text("Lower the largest K to 3")
    expect(page.locator("#k-max")).to_have_value("5")
    drop(page, small="sample,a,b,c,d\ns1,9,2,3,0\n")
    expect(page.locator("#totals")).to_contain_text("only one sample")


def test_an_ambiguous_table_gets_one_question_and_can_be_flipped(page, server):
    page.goto(server.url)
    drop(page, table=",kx,ky,kz\npa,9,2,3\npb,4,5,6\npc,1,1,7\npd,2,0,1\n")
    page.locator("#summary .question button").first.click()
    before = page.locator(".facts dd").first.inner_text()
    page.get_by_role("button", name="Swap samples and features").click()
    expect(page.locator(".facts dd").first).to_have_text({"3": "4", "4": "3"}[before])


def test_filters_show_live_totals_and_metadata_can_come_after_the_fit(page, server, study):
    page.goto(server.url)
    drop(page, counts=as_csv(study))
    page.get_by_text("Filter and prepare").click()
    page.fill("#top", "12")
    expect(page.locator("#totals")).to_contain_text("60 samples × 12")
    page.fill("#k-max", "3")
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(6)
    fits = {path: path.stat().st_mtime for path in server.data_dir.glob("results/*/model-*")}

    page.get_by_role("link", name="Set-up").click()
    expect(page.locator("#top")).to_have_value("12")
    drop(page, samples=study.metadata.to_csv(index_label="sample"))
    expect(page.locator("#summary")).to_contain_text("Metadata matches 60 of 60")
    page.click("#run")
    page.select_option("[data-field=map_color] select", label="<b>Arm</b>")
    expect(page.locator("#sample-map")).to_contain_text("<b>x</b>")
    assert fits == {
        path: path.stat().st_mtime for path in server.data_dir.glob("results/*/model-*")
    }


def test_a_downloaded_analysis_opens_again(page, server, analysis_url, study, tmp_path):
    page.goto(analysis_url)
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Analysis file").click()
    download.value.save_as(saved := tmp_path / "study.alto")
    with zipfile.ZipFile(saved) as archive:
        assert json.loads(archive.read("alto.json"))["format"] == 2
    expected = alto.fit_models(open_analysis(saved).table, 4)[0]
    assert np.array_equal(open_analysis(saved).model("K4").gamma, expected.gamma)
    page.get_by_role("link", name="Alto", exact=True).click()
    page.set_input_files("#upload input", saved)
    expect(page.locator(BLOCKS)).to_have_count(15)
    assert page.url != analysis_url


def test_a_crowded_map_and_the_flows_selection_are_painted_in_place(page, server, add_analysis):
    table = alto.simulate(n_samples=700, n_features=30, k=3, depth=300).table
    record = add_analysis(Store(server.data_dir), table)
    page.goto(f"{server.url}a/{record.id}?model=K3")
    dots = """() => [...document.querySelectorAll("#sample-map .dots")]
        .map(path => path.getAttribute("d").split("M").length - 1)"""
    expect(page.locator("#sample-map .dots")).to_have_count(3)
    gamma = Store(server.data_dir).open(record).model("K3").gamma
    assert page.evaluate(dots) == np.bincount(gamma.argmax(axis=1)).tolist()
    click_topic(page, "K4", 2)
    expect(page.locator(LABELS)).to_have_count(4)
    topics = Store(server.data_dir).open(record).alignment().topics
    on_path = topics["path"] == topics.query("m == 'K4' and k == 2")["path"].item()
    opacities = "all => all.map(block => block.style.opacity === '1')"
    assert page.locator(BLOCKS).evaluate_all(opacities) == on_path.tolist()
    expect(page.locator("#sample-map")).to_contain_text("Share of topic 2")
    assert sum(page.evaluate(dots)) == 700
    x, y = page.locator("#sample-map .dots").last.evaluate(
        "path => { const p = path.getPointAtLength(0).matrixTransform(path.getScreenCTM());"
        " return [p.x, p.y] }"
    )
    page.mouse.move(x, y)
    expect(page.locator("#sample-map .hoverlayer")).to_contain_text("Share of topic 2: ")
