import pandas as pd
from playwright.sync_api import expect

from alto_core.storage.store import Store


def test_another_analysiss_topics_are_matched_and_their_names_adopted(
    page, server, study, add_analysis, analysis_url
):
    names = {f"K{k}/1": "Known type" for k in range(1, 6)}
    add_analysis(Store(server.data_dir), study, name="Earlier study", topic_names=names)
    page.goto(f"{analysis_url}?tab=compare&model=K3")
    page.locator("[data-part=references]").get_by_role("button", name="Use another").click()
    page.get_by_role("button", name="Earlier study").click()
    page.get_by_role("button", name="Adopt these names").click()
    expect(page.locator(".matches")).to_contain_text("1 · Known type")
    page.get_by_role("button", name="Restore automatic names").click()
    expect(page.locator(".matches")).not_to_contain_text("1 · Known type")
    page.get_by_role("button", name="Mixtures").click()
    expect(page.locator("#references")).to_contain_text("Cosine")
    page.get_by_role("button", name="Remove Earlier study").click()
    expect(page.locator("#upload-reference")).to_be_visible()


def test_dropped_samples_are_placed_after_a_useless_file_is_refused(
    page, study, analysis_url, tmp_path
):
    counts = pd.DataFrame(study.counts[:3].toarray(), ["n1", "n2", "n3"], study.features)
    counts.to_csv(tmp_path / "later.csv")
    (tmp_path / "wrong.csv").write_text("sample,x,y\nn1,1,2\nn2,3,4\n")
    page.goto(f"{analysis_url}?tab=compare&model=K3")
    page.set_input_files("#upload-new input", tmp_path / "wrong.csv")
    expect(page.locator("#new-reply")).to_contain_text("No count is on a feature")
    page.set_input_files("#upload-new input", tmp_path / "later.csv")
    expect(page.locator("#new-samples-hint")).to_contain_text("Placed 3 new samples")
    page.get_by_role("button", name="Samples", exact=True).click()
    expect(page.locator("#structure-hint")).to_contain_text("new samples are the last block")


def test_an_open_reply_outlasts_a_redraw(page, server, study, add_analysis, analysis_url):
    add_analysis(Store(server.data_dir), study, name="Kept in view")
    page.goto(f"{analysis_url}?tab=compare&model=K3")
    page.locator("[data-part=references]").get_by_role("button", name="Use another").click()
    choice = page.get_by_role("button", name="Kept in view")
    expect(choice).to_be_visible()
    page.evaluate("alto.refresh()")
    drawn = "document.getElementById('references-part').dataset.drawn"
    page.wait_for_function(f"JSON.parse({drawn}).revision === alto.query().revision")
    expect(choice).to_be_visible()
