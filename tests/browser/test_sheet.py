"""Set-up's grid: corrections by click and by keyboard, and where they end up."""

import io
import re
import shlex
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
from click.testing import CliRunner
from playwright.sync_api import expect

from alto_core.analysis.archive import open_analysis
from alto_core.analysis.replay import replay_command
from alto_core.analysis.tasks.projection import ROLE
from alto_core.storage import drafts, sharing
from alto_core.storage.store import Store
from components.cli.main import main
from tests.browser.test_accessibility import serious
from tests.browser.test_main_job import BLOCKS, drop
from tests.drafts import read_draft
from tests.reports import report_text

MARKUP = "<img src=x onerror=alert(1)>"
SAMPLES = [f"M{i:02}" for i in range(1, 9)]
TAXA = [f"ASV{i}" for i in range(12)]
COUNTS = pd.DataFrame(np.random.default_rng(0).integers(1, 90, (12, 8)), TAXA, SAMPLES)
STRAYS = COUNTS.assign(Bootstrap=range(80, 92), Length=range(250, 262)).to_csv(index_label="Genus")


def choose(page, line, label):
    page.locator(f'#sheet [data-line="{line}"]').first.click()
    page.get_by_role("menuitem", name=label, exact=True).click()


def expect_table(page, samples, features):
    expect(page.locator(".facts dd").nth(0)).to_have_text(f"{samples:,}")
    expect(page.locator(".facts dd").nth(1)).to_have_text(f"{features:,}")


def test_clicks_reach_the_plan_the_file_and_the_replay(page, server, tmp_path, monkeypatch):
    text = f"Group,{MARKUP}" + ",A" * 9 + "\n" + STRAYS + "ASV 99,7777123" + ",1" * 9 + "\n"
    page.goto(server.url)
    drop(page, mice=text)
    expect(page.locator("#summary .question")).to_contain_text("Which row is the header?")
    choose(page, "row:2", "Use as the header")
    expect(page.locator(".doubts")).to_contain_text("named like a description")
    assert not serious(page)
    page.get_by_role("button", name="Ignore: All").click()
    expect(page.locator("#totals")).to_contain_text("8 samples")
    heading = page.locator('#sheet [data-line="column:11"]')
    for dismiss in (page.locator("#totals").click, lambda: page.keyboard.press("Escape")):
        heading.click()
        expect(page.get_by_role("menu")).to_be_visible()
        dismiss()
        expect(page.get_by_role("menu")).to_be_hidden()
    expect(heading).to_be_focused()
    choose(page, "column:11", "Metadata")
    expect(page.locator("#sheet th.taxonomy")).to_contain_text("your choice")
    choose(page, "column:2", "Ignore")
    expect(page.locator("#totals")).to_contain_text("7 samples")
    expect(page.locator("#sheet")).to_contain_text(MARKUP)
    expect(page.locator("#sheet")).to_contain_text("7777123")
    page.get_by_label("Find a row or column").fill("v 99")
    page.locator(".sheet-found button").click()
    page.get_by_role("menuitem", name="Metadata").click()
    expect_table(page, 7, 12)
    assert not serious(page)
    page.fill("#k-max", "2")
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(3)

    id = page.url.partition("?")[0].rpartition("/")[2]
    # The cell 7777123 is in the ignored column.
    for handle in (id, sharing.share(Store(server.data_dir), id).share):
        url = f"{server.url}api/analyses/{handle}/"
        report = page.request.get(url + "report.html")
        assert report.ok
        assert "7777123" not in report_text(report.text())
        for name in ("analysis.alto", "tables.zip"):
            with zipfile.ZipFile(io.BytesIO(page.request.get(url + name).body())) as archive:
                assert not any(b"7777123" in archive.read(one) for one in archive.namelist())

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mice.csv").write_text(text)
    download = page.request.get(f"{server.url}api/analyses/{id}/analysis.alto")
    (tmp_path / "saved.alto").write_bytes(download.body())
    saved = open_analysis("saved.alto")
    assert saved.plan.reading == Store(server.data_dir).record(id).plan.reading
    assert saved.plan.reading.header == 2
    assert set(saved.plan.reading.as_metadata) == {"Length", "ASV 99"}
    assert (saved.table.reading.sheet, saved.source.reading.sheet) == (None, None)
    result = CliRunner().invoke(main, shlex.split(replay_command(saved))[1:])
    assert result.exit_code == 0, result.output
    (replayed,) = tmp_path.glob("*-replay.alto")
    for table in (saved.table, open_analysis(replayed).table):
        assert (list(table.samples), list(table.features)) == (SAMPLES[1:], TAXA)
        np.testing.assert_array_equal(table.counts.toarray(), COUNTS.T[1:])
        assert list(table.metadata) == ["Group", "ASV 99"]


def test_the_keyboard_finds_a_stray_column_in_a_wide_table_and_undo_restores_it(page, server):
    names = [f"Taxon {chr(97 + j % 26)}{j}" for j in range(3000)]
    names[1500] = "Taxon stray"
    wide = pd.DataFrame(np.random.default_rng(1).integers(0, 50, (8, 3000)), SAMPLES, names)
    page.goto(server.url)
    drop(page, wide=wide.to_csv(index_label="sample"))
    expect_table(page, 8, 3000)
    expect(page.locator(".sheet-legend, #summary .question")).to_have_count(0)
    page.get_by_label("Find a row or column").fill("stray")
    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_table(page, 8, 2999)
    expect(page.locator('[data-line="column:1502"]')).to_be_focused()
    expect(page.locator("#sheet th.ignored")).to_contain_text("your choice")
    page.get_by_role("button", name="Undo", exact=True).click()
    expect_table(page, 8, 3000)


def test_no_correction_is_a_dead_end(page, server):
    page.goto(server.url)
    drop(page, mice=COUNTS.to_csv(index_label="Genus").replace("ASV2,", "ASV2,-"))
    expect(page.locator("#summary [role=alert]")).to_contain_text("egative")
    choose(page, "row:4", "Ignore")
    expect_table(page, 8, 11)
    page.get_by_role("button", name="Swap samples and features").click()
    expect_table(page, 11, 8)
    choose(page, "column:2", "Ignore")
    expect_table(page, 11, 7)
    choose(page, "row:2", "Use as the header")
    expect(page.locator('[data-line="row:2"]')).to_have_attribute(
        "aria-label", re.compile("the header")
    )
    expect(page.locator("#summary")).not_to_contain_text("There is no row or column")
    page.get_by_role("button", name="Undo", exact=True).click()
    expect_table(page, 11, 7)
    page.get_by_role("button", name="Undo all corrections").click()
    expect(page.locator("#summary [role=alert]")).to_contain_text("egative")


def test_a_table_that_was_stored_without_its_sheet_is_corrected_by_name(page, server):
    store = Store(server.data_dir)
    id, data = store.create("local").id, COUNTS.to_csv(index_label="Genus").encode()
    drafts.receive(store, id, "mice.csv", len(data), 0, io.BytesIO(data))
    bare = store.put_table(store.table(read_draft(store, id)))
    store.change_draft(id, lambda record: replace(record.draft, source=bare))
    page.goto(f"{server.url}a/{id}/setup")
    choose(page, "row:2", "Ignore")
    expect_table(page, 7, 12)
    assert store.record(id).draft.reading.ignore == ("M02",)


def test_a_table_dropped_on_compare_is_asked_about_in_place(page, server, analysis_url, study):
    frame = pd.DataFrame(study.counts.toarray().T, study.features, study.samples)
    text = frame.assign(Length=range(250, 290)).to_csv(index_label="Feature ID")
    page.goto(f"{analysis_url}?tab=compare")
    file = {"name": "more.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.set_input_files(f"#upload-{ROLE} input", file)
    page.get_by_role("button", name="Ignore: Length").click()
    expect(page.get_by_role("button", name="Remove more")).to_be_visible()
    store = Store(server.data_dir)
    attached = store.open(store.record(analysis_url.rpartition("/")[2])).attached[ROLE]
    assert list(attached.samples) == list(study.samples)
