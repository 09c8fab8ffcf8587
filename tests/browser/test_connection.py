"""A network cut or a request that dies ends in a retry or a message."""

import pytest
from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.browser.test_main_job import BLOCKS
from tests.servers import wait_until

CALLBACKS = "**/_dash-update-component*"


@pytest.fixture
def store(server):
    return Store(server.data_dir)


def intercept(page, trigger, act):
    """Hand the callbacks of one input to `act`, and return the list of those that were sent."""
    sent = []

    def handle(route):
        if route.request.post_data_json["inputs"][0]["id"] != trigger:
            return route.continue_()
        sent.append(route)
        return act(route, len(sent))

    page.route(CALLBACKS, handle)
    return sent


def test_edits_made_during_a_cut_are_saved_in_order(new_page, store, analysis_url):
    page = new_page()
    page.goto(f"{analysis_url}?model=K3&topic=1")
    expect(page.locator(BLOCKS)).to_have_count(15)
    page.context.set_offline(True)
    for name, color in (("First", "#aa3366"), ("Second", "#aa3366")):
        page.get_by_text("Name and colour").click()
        page.locator("[name=color]").fill(color)
        page.get_by_label("Name of K3 topic 1").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#offline")).to_be_visible()
    page.get_by_role("button", name="Topics", exact=True).click()
    page.context.set_offline(False)
    expect(page.locator("#flow")).to_contain_text("Second")
    expect(page.locator("#topic-features")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()
    assert store.record(analysis_url.rpartition("/")[2]).plan.topic_names == {"K3/1": "Second"}


def test_run_during_a_cut_starts_once_the_network_is_back(new_page, analysis_url):
    page = new_page()
    page.goto(f"{analysis_url}/setup")
    expect(page.locator("#totals")).to_contain_text("60 samples")
    page.context.set_offline(True)
    page.fill("#k-max", "4")
    page.click("#run")
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(BLOCKS)).to_have_count(10)


@pytest.mark.parametrize("death", ["reset", 502, 500])
def test_a_request_that_keeps_dying_gives_a_message_and_frees_its_button(
    new_page, analysis_url, death
):
    page = new_page()
    page.goto(f"{analysis_url}/setup")
    expect(page.locator("#totals")).to_contain_text("60 samples")
    sent = intercept(
        page, "run", lambda r, _: r.abort() if death == "reset" else r.fulfill(status=death)
    )
    page.click("#run")
    expect(page.locator("#toast")).to_contain_text("did not finish")
    expect(page.locator("#run")).to_be_enabled()
    assert len(sent) == (1 if death == 500 else 3)
    page.unroute(CALLBACKS)
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(15)


def test_an_action_whose_answer_is_lost_is_done_once(new_page, server, store, study, add_analysis):
    def lose_the_first_answer(route, count):
        if count > 1:
            return route.continue_()
        route.fetch()
        return route.abort()

    add_analysis(store, study, ks=(1, 2), name="Only once")
    page = new_page()
    page.goto(server.url)
    sent = intercept(page, "manage", lose_the_first_answer)
    page.get_by_role("button", name="Duplicate Only once").click()
    expect(page.get_by_role("link", name="Only once (copy)")).to_have_count(1)
    assert len(sent) == 2
    assert sum(record.plan.name == "Only once (copy)" for record in store.records()) == 1


def test_an_edit_that_hangs_in_a_cut_is_sent_again(new_page, analysis_url):
    page = new_page()
    page.goto(f"{analysis_url}?model=K3&topic=1")
    intercept(page, "topic-edit", lambda route, count: count > 1 and route.continue_())
    page.get_by_text("Name and colour").click()
    page.get_by_label("Name of K3 topic 1").fill("Hung")
    page.keyboard.press("Enter")
    page.route("**/status", lambda route: route.abort(), times=1)
    expect(page.locator("#flow")).to_contain_text("Hung")


def test_a_fit_starts_with_a_damaged_cache(new_page, server, store, study, add_analysis):
    wait_until(lambda: not store.queue.has_worker("fit"))
    (store.root / "cache" / "cache.db").write_bytes(b"not a database" * 100)
    page = new_page()
    page.goto(f"{server.url}a/{add_analysis(store, study, ks=(1, 2), fit=False).id}")
    expect(page.locator(BLOCKS)).to_have_count(3)


# Holds the flow's answer back, and lets it arrive just behind that of the next screen.
IN_STEP = """{
  const send = window.fetch.bind(window);
  let release;
  const released = new Promise(resolve => (release = resolve));
  window.fetch = async (url, options) => {
    const response = await send(url, options);
    if (options?.body?.includes?.('"flow-ask"')) {
      await response.clone().text();
      window.isHeld = true;
      await released;
    } else if (window.isHeld && options?.body?.includes?.('"route"')) {
      await response.clone().text();
      setTimeout(release);
    }
    return response;
  };
}"""


def test_an_answer_for_a_card_that_has_just_gone_is_dropped(page, analysis_url):
    page.add_init_script(IN_STEP)
    page.goto(f"{analysis_url}?model=K3")
    expect(page.locator(BLOCKS)).to_have_count(15)
    page.evaluate("alto.changeView('method=transport')")
    page.wait_for_function("window.isHeld")
    page.get_by_role("link", name="Set-up").click()
    # The page fixture fails the test if Dash throws.
    expect(page.locator("#run")).to_be_visible()


def test_what_is_typed_in_the_tour_outlasts_a_late_answer(page, analysis_url):
    page.goto(f"{analysis_url}?model=K3")
    page.get_by_role("button", name="Tour").click()
    page.locator(".tour-form input").fill("First")
    page.keyboard.press("Enter")
    expect(page.locator(".tour-steps li")).to_have_count(1)
    expect(page.locator(".tour-form input")).to_have_value("")
    page.keyboard.press("Escape")
    held = intercept(page, "tour-edit", lambda route, number: number == 1 or route.continue_())
    page.get_by_role("button", name="Tour").click()
    page.locator(".tour-form input").fill("Second")
    with page.expect_response(lambda response: response.request == held[0].request):
        held[0].continue_()
    page.wait_for_timeout(300)
    page.get_by_role("button", name="Keep this view").click()
    expect(page.locator(".tour-steps li").last).to_contain_text("Second")
