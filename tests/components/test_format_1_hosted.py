"""A lab upgrades its server from Alto 0.1.0, and its members come back."""

import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from alto_core.analysis.archive import open_analysis
from alto_core.analysis.plan import TourStep
from alto_core.analysis.task import QUEUES
from alto_core.analysis.tour import stamped
from alto_core.storage import runs
from alto_core.storage.record import FORMAT
from alto_core.storage.worker import drain
from components.cli.main import main
from components.factory import create_app
from components.server.settings import Settings
from components.tabs import CARDS, TABS
from tests.accounts import OWN_PASSWORD, create_account, join
from tests.stored import ANALYSES, WHOLE, assert_whole, models_of


@pytest.fixture
def app(old_store):
    return create_app(Settings(data_dir=str(old_store.root), password=WHOLE["password"]))


def member(app, who):
    client = app.server.test_client()
    client.set_cookie(*WHOLE["members"][who]["cookie"])
    return client


def page(client, path, **query):
    body = {
        "output": "page.children",
        "outputs": {"id": "page", "property": "children"},
        "inputs": [{"id": "route", "property": "data", "value": {"path": path, "query": query}}],
    }
    reply = client.post("/_dash-update-component", json=body)
    assert reply.status_code == 200
    return str(reply.json)


def downloaded(client, handle, folder):
    with client.get(f"/api/analyses/{handle}/analysis.alto") as reply:
        (folder / "download.alto").write_bytes(reply.data)
    return open_analysis(folder / "download.alto")


def link(who):
    return WHOLE["members"][who]["personal link"]


def signed_in_afresh(app):
    client = app.server.test_client()
    client.post("/sign-in", data={"name": "Ada", "password": OWN_PASSWORD})
    return client


def assert_has_the_analyses_of(client, *whose):
    home = page(client, "")
    for analysis in ANALYSES.values():
        is_theirs, name = analysis["member"] in whose, analysis["plan"]["name"]
        assert (name in home) == is_theirs
        assert (name in page(client, f"a/{analysis['id']}")) == is_theirs
        status = client.get(f"/api/analyses/{analysis['id']}/status").status_code
        assert status == (200 if is_theirs else 404)


@pytest.mark.parametrize("way_in", ["cookie", "personal link"])
@pytest.mark.parametrize("who", WHOLE["members"])
def test_an_old_way_in_leads_once_to_an_account_with_all_its_analyses(app, old_store, who, way_in):
    before = [replace(record, owner="") for record in old_store.records()]
    if way_in == "cookie":
        client = member(app, who)
        assert_has_the_analyses_of(client, who)  # As on a page that was open during the upgrade.
        assert client.get(f"/a/{WHOLE['share']}").status_code == 200
        assert "Create your account" in client.get("/", follow_redirects=True).text
        create_account(client, "Ada")
    else:
        client = app.server.test_client()
        assert client.post(link(who)).status_code == 401
        form = client.post(client.get(link(who)).location, data={"password": WHOLE["password"]})
        fields = {"name": "Ada", "password": OWN_PASSWORD, "again": OWN_PASSWORD}
        assert client.post(form.location, data=fields).location == link(who)
        assert "Are these your analyses?" in client.get(link(who)).text
        assert_has_the_analyses_of(client)
        assert client.post(link(who)[:-3]).status_code == 404
        client.post(link(who))
    assert client.get("/").status_code == 200
    assert_has_the_analyses_of(signed_in_afresh(app), who)
    assert [replace(record, owner="") for record in old_store.records()] == before

    old = member(app, who)
    assert old.post("/api/analyses").status_code == 401
    assert create_account(old).location == "/sign-in"
    assert join(old, WHOLE["password"]).post(link(who)).status_code == 410
    assert_has_the_analyses_of(old)


def test_an_old_cookie_keeps_its_analyses_through_a_new_lab_password_and_signing_out(old_store):
    app = create_app(Settings(data_dir=str(old_store.root), password="changed"))
    client = member(app, "first")
    assert client.post("/api/analyses").status_code == 401
    assert create_account(client).location == "/sign-in"
    client.post("/sign-out")
    assert_has_the_analyses_of(join(client, "changed"), "first")


def test_a_second_old_browser_offers_its_analyses_until_they_are_taken(app):
    create_account(member(app, "first"), "Ada")
    second, own = member(app, "second"), {"name": "Ada", "password": OWN_PASSWORD}
    offer = second.post("/sign-in", data=own).location
    assert_has_the_analyses_of(second, "first")
    assert offer in second.get("/account").text
    second.post("/sign-out")
    assert second.post("/api/analyses").status_code == 401
    assert second.post("/sign-in", data=own).location == offer
    second.post(offer)
    assert_has_the_analyses_of(signed_in_afresh(app), "first", "second")


def test_an_old_cookie_and_another_browsers_link_end_in_one_account(app):
    client = member(app, "first")
    assert client.get(link("second")).location.startswith("/join")
    create_account(client, "Ada")
    client.post(link("second"))
    assert_has_the_analyses_of(client, "first", "second")


def test_the_administrator_gives_back_the_analyses_of_a_lost_cookie(app, old_store):
    def users(*words):
        return CliRunner().invoke(main, ["users", "--data-dir", str(old_store.root), *words]).output

    client = join(app.server.test_client(), WHOLE["password"], "Ada")
    lost = re.search(r"(browser:\w+).*\n.*Probiotic trial", users())[1]
    users("hand-over", lost, "Ada")
    assert_has_the_analyses_of(client, "first")
    assert member(app, "first").post("/api/analyses").status_code == 401


@pytest.mark.parametrize("name", ["full", "imported", "nmf"])
def test_a_download_is_whole(app, name, tmp_path):
    expected = ANALYSES[name]
    analysis = downloaded(member(app, expected["member"]), expected["id"], tmp_path)
    assert_whole(analysis, analysis.source, expected)


def test_the_share_link_works_without_signing_in(app, tmp_path):
    visitor = app.server.test_client()
    assert visitor.get(f"/a/{WHOLE['share']}").status_code == 200
    assert "Lactobacillus-rich" in page(visitor, f"a/{WHOLE['share']}", model="K3")
    assert models_of(downloaded(visitor, WHOLE["share"], tmp_path)) == ANALYSES["full"]["models"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["full", "imported"])
def test_every_card_draws_and_no_model_changes(app, old_store, name):
    expected = ANALYSES[name]
    client, id = member(app, expected["member"]), expected["id"]
    old_store.queue.cancel("")
    view = {"model": "K3", "topic": "1", "samples": WHOLE["lasso"]["id"]}

    def draw(card):
        outputs = next(key for key in app.callback_map if f"..{card}-part.data-drawn" in key)
        parts = [part.split("@")[0].rpartition(".") for part in outputs.strip(".").split("...")]
        spec = app.callback_map[outputs]
        body = {
            "output": outputs,
            "outputs": [{"id": id, "property": prop} for id, _, prop in parts],
            "inputs": [{**spec["inputs"][0], "value": view}],
            "state": [{**s, "value": id if s["id"] == "handle" else None} for s in spec["state"]],
        }
        return client.post("/_dash-update-component", json=body)

    for card in CARDS:
        draw(card)
        for queue_name in QUEUES:
            drain(old_store, queue_name)
        reply = draw(card).json
        assert f"{card}-content" in reply["response"], card
        assert "Try again" not in str(reply), card
        assert not old_store.queue.jobs(), card
    for tab in TABS:
        assert expected["plan"]["name"] in page(client, f"a/{id}", tab=tab, **view)
    record = old_store.record(id)
    assert_whole(old_store.open(record), old_store.table(record.source), expected)


def test_starting_the_server_raises_the_format_and_changes_nothing_else(old_store):
    before = old_store.records()
    assert {record.format for record in before} == {1}
    create_app(Settings(data_dir=str(old_store.root)))
    assert old_store.records() == [replace(record, format=FORMAT) for record in before]


def test_a_step_about_old_fits_is_not_shown_over_todays(app, old_store):
    old = old_store.record(ANALYSES["full"]["id"])
    steps = stamped(old_store.open(old), [TourStep("Topic 1 is large.", {"model": "K3"})])
    old = old_store.change_plan(old.id, lambda plan: replace(plan, tour=steps))
    old_store.queue.cancel("")
    new = runs.run(old_store, old, old.source, old.plan, refit=True)
    drain(old_store, "fit")
    pages = [page(member(app, "first"), f"a/{record.id}") for record in (old, new)]
    assert ["Topic 1 is large." in one for one in pages] == [True, False]
