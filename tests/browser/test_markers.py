from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.genes import cells, write_gmt


def test_markers_are_searched_and_gene_sets_are_dropped(page, server, add_analysis, tmp_path):
    record = add_analysis(Store(server.data_dir), cells()[0], [1, 2, 3])
    page.goto(f"{server.url}a/{record.id}?tab=topics&model=K3&topic=2")
    expect(page.locator("#markers-hint")).to_contain_text("has 15 markers")
    page.get_by_label("Find a gene").fill("gene239")
    page.keyboard.press("Enter")
    expect(page.locator("#markers-content tbody tr")).to_have_count(1)
    expect(page.locator("#markers")).to_contain_text("Gene239")

    (tmp_path / "mouse.gmt").write_text("Set\t\t915\t916\n")
    page.set_input_files("#upload-sets input", tmp_path / "mouse.gmt")
    expect(page.locator("#sets-reply")).to_contain_text("No gene of these sets")
    page.set_input_files("#upload-sets input", write_gmt(tmp_path / "pathways.gmt"))
    expect(page.locator("#gene-sets-hint")).to_contain_text("enriched in 1 of 5 sets")
    page.get_by_role("button", name="Remove pathways").click()
    expect(page.locator("#upload-sets")).to_be_visible()
