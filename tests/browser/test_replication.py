import pandas as pd
from playwright.sync_api import expect


def test_the_sides_are_fitted_when_asked_and_then_simply_show(page, analysis_url):
    page.goto(f"{analysis_url}?tab=compare")
    page.get_by_role("button", name="Fit both sides").click()
    expect(page.locator("#replication-hint .finding")).to_contain_text("in both")
    page.goto(f"{analysis_url}?tab=compare")
    page.locator("[data-field=replicate_k] select").select_option("2")
    expect(page.locator(".replicated")).to_contain_text("at K2")


def test_a_second_study_is_compared_or_refused(page, analysis_url, study, tmp_path):
    frame = pd.DataFrame(study.counts.toarray(), study.samples, study.features)
    frame.to_csv(tmp_path / "again.csv")
    frame.set_axis([f"Gene_{v}" for v in range(40)], axis=1).to_csv(tmp_path / "alien.csv")
    page.goto(f"{analysis_url}?tab=compare&replicate_by=second")
    page.set_input_files("#upload-second input", tmp_path / "alien.csv")
    expect(page.locator("#second-reply")).to_contain_text("too little in common")
    page.set_input_files("#upload-second input", tmp_path / "again.csv")
    page.get_by_role("button", name="Fit both sides").click()
    expect(page.locator("#replication-hint")).to_contain_text(
        "3 topics recur in both Study and again"
    )
    expect(page.locator("#replication-content")).to_contain_text("the same 60 sample IDs")
