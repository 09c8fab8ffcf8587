"""What people do by accident: double clicks, the back button, two tabs and old links."""

from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.browser.test_main_job import BLOCKS, as_csv, click_topic, drop

MODEL = "#selection [data-field=model] select"


def count_run(server):
    return sum(record.shelf is not None for record in Store(server.data_dir).records())


def test_a_double_click_on_run_makes_one_analysis_and_back_leaves_it(page, server, study):
    before = count_run(server)
    page.goto(server.url)
    drop(page, counts=as_csv(study))
    expect(page.locator("#totals")).to_contain_text("60 samples")
    page.fill("#k-max", "3")
    page.dblclick("#run")
    expect(page.locator(BLOCKS)).to_have_count(6)
    assert count_run(server) == before + 1
    page.go_back()
    expect(page.locator(BLOCKS)).to_have_count(0)
    page.go_forward()
    expect(page.locator(BLOCKS)).to_have_count(6)


def test_back_undoes_one_choice_at_a_time(page, analysis_url):
    page.goto(f"{analysis_url}?model=K2")
    expect(page.locator(BLOCKS)).to_have_count(15)
    page.select_option(MODEL, "K3")
    click_topic(page, "K4", 2)
    expect(page.locator("#sample-map")).to_contain_text("Share of topic 2")
    color = page.locator("[data-field=map_color] select")
    color.select_option("dominant")
    expect(page.locator("#sample-map")).to_contain_text("Dominant topic")
    page.go_back()
    expect(color).to_have_value("")
    expect(page.locator("#sample-map")).to_contain_text("Share of topic 2")
    for model in ("K3", "K2"):
        page.go_back()
        expect(page.locator(MODEL)).to_have_value(model)
    expect(page.locator("#sample-map")).to_contain_text("Dominant topic")


def test_a_second_tab_follows_a_new_range_and_then_a_deletion(page, new_page, server, analysis_url):
    other = new_page()
    other.goto(f"{analysis_url}?model=K5&topic=5")
    expect(other.locator(BLOCKS)).to_have_count(15)
    page.goto(f"{analysis_url}/setup")
    expect(page.locator("#totals")).to_contain_text("60 samples")
    page.fill("#k-max", "3")
    page.click("#run")
    expect(other.locator(BLOCKS)).to_have_count(6)
    page.close()
    Store(server.data_dir).delete(analysis_url.rpartition("/")[2])
    expect(other.locator("main")).to_contain_text("Nothing to show here")


def test_counts_that_pass_for_metadata_can_be_read_all_the_same(page, server):
    page.goto(server.url)
    drop(
        page,
        birds="sample,site,sex,season,observer,diet,wren,robin\nx,a,F,w,p,d,1,5\ny,b,M,s,q,e,2,0\n",
    )
    expect(page.locator("#summary")).to_contain_text("looks like metadata")
    page.get_by_role("button", name="Samples are in rows").click()
    expect(page.locator("#totals")).to_contain_text("2 samples × 2")


def test_a_stale_link_says_so(page, server):
    page.goto(f"{server.url}a/{'0' * 32}?model=K3")
    expect(page.locator("main")).to_contain_text("Nothing to show here")
