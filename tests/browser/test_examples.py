import re
import threading

from playwright.sync_api import expect

from tests.mirror import closed_url, mirror, published
from tests.servers import Server


def test_an_example_opens_with_a_guide_that_sets_the_view_and_can_be_dismissed(page, server):
    page.goto(server.url)
    page.get_by_role("button", name="Strain switching").click()
    expect(page.locator(".guide [aria-current]")).to_contain_text("K = 5", timeout=120_000)
    for part in ("#flow", "#topic-bars-frame", "#sample-map"):
        expect(page.locator(part)).to_be_in_viewport()
    expect(page.locator("#sample-map")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Next step").click()
    expect(page.locator("#selection select").first).to_have_value("K7")
    expect(page.locator(".guide [aria-current]")).to_contain_text("At K = 7")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".topic-pairs")).to_be_visible()
    page.reload()
    expect(page.locator(".guide [aria-current]")).to_contain_text("switching scores")
    page.get_by_role("button", name="Hide this guide").click()
    expect(page.locator(".guide")).to_have_count(0)
    page.reload()
    expect(page.locator(".topic-pairs")).to_be_visible()
    expect(page.locator(".guide")).to_have_count(0)


def test_the_sliders_set_a_simulation(page, server):
    page.goto(server.url)
    page.get_by_role("slider", name="α").fill("0.85")
    page.get_by_role("slider", name="Switched").fill("200")
    expect(page.locator(".simulation .value")).to_have_text(["0.85", "200"])
    page.get_by_role("button", name="Simulate", exact=True).click()
    expect(page.locator(".study h1")).to_have_text("α = 0.85, S = 200 (simulated)", timeout=120_000)


def test_without_a_network_a_study_says_where_to_get_it(page, tmp_path):
    with Server(tmp_path, examples_url=closed_url()) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Gut microbiome").click()
        expect(page.locator("#example-error")).to_contain_text("cannot reach the network")
        names = [re.compile(r"^https://.*/count_matrix\.rds$"), re.compile(r"/metadata\.txt$")]
        expect(page.locator("#example-error a")).to_have_text(names)
        page.close()


def test_a_download_shows_a_wait_and_then_the_study(page, tmp_path, shared):
    gate = threading.Event()
    with mirror(published(shared), gate) as (url, _), Server(tmp_path, examples_url=url) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Breast cancer").click()
        expect(page.get_by_text("Opening…")).to_be_visible()
        gate.set()
        expect(page.locator(".guide")).to_contain_text("Nik-Zainal", timeout=120_000)
        page.close()
