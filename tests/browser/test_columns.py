import numpy as np
import pandas as pd
from playwright.sync_api import expect

import alto_core as alto
from alto_core.storage.store import Store
from alto_core.tables.preparation import Preparation
from alto_core.tables.retype import written
from tests.servers import wait_until


def write_study(folder):
    ids, rng = [f"S{i}" for i in range(24)], np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(20, (24, 6)), ids, [f"OTU{j}" for j in range(6)])
    about = {
        "Pregnancy": np.repeat(list("abcdef"), 4),
        "Taken": ["02/09/2021", "03/10/2021", "04/11/2021", "05/12/2021"] * 6,
        "Stage": np.repeat(["mild", "moderate", "grave"], 8),
        "CRP": ["<0.5", *rng.uniform(1, 9, 23).round(2)],
        **{f"Assay {j}": rng.uniform(size=24).round(3) for j in range(496)},
    }
    counts.to_csv(folder / "counts.csv", index_label="sample")
    pd.DataFrame(about, ids).to_csv(folder / "metadata.csv", index_label="sample")
    return [folder / "counts.csv", folder / "metadata.csv"]


def test_columns_are_edited_before_and_after_a_run(page, server, tmp_path):
    page.goto(server.url)
    page.locator("#upload input").set_input_files(write_study(tmp_path))
    line, editor = page.locator("#columns-line"), page.locator("#columns")
    expect(line).to_contain_text("'Taken': day or month first?")
    store, id = Store(server.data_dir), page.evaluate("alto.handle")
    line.get_by_role("button", name="Edit columns").click()
    editor.get_by_label("Subject", exact=True).select_option("Pregnancy")
    editor.get_by_label("Time", exact=True).select_option("Taken")
    editor.get_by_role("button", name="Save").click()
    expect(editor.get_by_role("alert")).to_contain_text("day first or month first?")
    editor.get_by_role("button", name="Day first").click()
    expect(editor).to_contain_text("2021-09-02 to 2021-12-05")
    editor.get_by_role("button", name="Save").click()
    expect(line).to_contain_text("6 subjects, by “Pregnancy”. The time column is “Taken”.")
    expect(page.locator(".setup")).not_to_contain_text("month first?")
    wait_until(lambda: "date-dmy" in str(store.record(id).draft.typed))
    page.reload()
    expect(line).to_contain_text("The time column is “Taken”.")
    page.locator("#k-max").fill("2")
    page.locator("#run").click()
    expect(page.locator("#flow")).to_be_visible(timeout=120_000)

    before = store.record(id)
    assert (before.plan.time, before.plan.types) == ("Taken", {"Taken": "date-dmy"})
    page.get_by_role("button", name="Columns", exact=True).press("Enter")
    editor.get_by_role("searchbox").fill("stag")
    expect(editor.locator(".column-list > li:visible")).to_have_count(1)
    editor.get_by_label("Order the levels of Stage").press("Enter")
    editor.get_by_label("Move grave later").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    editor.get_by_role("searchbox").press("Enter")
    expect(editor).to_have_count(0)
    after = store.record(id)
    stages = store.open(after).table.metadata["Stage"].cat.categories
    assert list(stages) == ["mild", "moderate", "grave"]
    assert (after.shelf, after.table) == (before.shelf, before.table)


def test_a_stored_filter_on_a_stray_cell_survives_set_up(page, server, add_analysis, tmp_path):
    table = alto.read_counts(write_study(tmp_path))
    cells = written(table, "CRP")[:6].tolist()
    store, steps = Store(server.data_dir), Preparation(keep={"CRP": cells})
    record = add_analysis(store, table, ks=(1, 2), preparation=steps)
    page.goto(f"{server.url}a/{record.id}/setup")
    expect(page.locator("#columns-line")).to_contain_text("500 metadata columns")
    expect(page.locator("#totals")).to_contain_text("6 samples")
    page.locator("#run").click()
    expect(page.locator("#flow")).to_be_visible()
    assert store.record(record.id).plan.preparation == steps


def test_another_study_is_not_shown_as_independent(page, server, add_analysis, tmp_path):
    store = Store(server.data_dir)
    record = add_analysis(store, alto.read_counts(write_study(tmp_path)), ks=(1, 2), subject="")
    page.goto(f"{server.url}a/{record.id}/setup")
    line = page.locator("#columns-line")
    expect(line).to_contain_text("Every sample counts as a different subject.")
    ids, other = [f"T{i}" for i in range(12)], tmp_path / "other.csv"
    counts = pd.DataFrame(np.arange(72).reshape(12, 6), ids, [f"ASV{j}" for j in range(6)])
    counts.assign(SubjectID=np.repeat(list("abcd"), 3)).to_csv(other, index_label="sample")
    page.locator("#upload input").set_input_files(other)
    expect(line).to_contain_text("4 subjects, by “SubjectID”.")
