"""A lab upgrades its server from Alto 0.1.0, and its members come back."""

from dataclasses import replace

import pytest

from alto_core.analysis.archive import open_analysis
from alto_core.analysis.task import QUEUES
from alto_core.storage import runs
from alto_core.storage.gallery.examples import EXAMPLES
from alto_core.storage.record import FORMAT
from alto_core.storage.worker import drain
from components.factory import create_app
from components.server.settings import Settings
from components.tabs import CARDS, TABS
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


@pytest.mark.parametrize("way_in", ["cookie", "personal link"])
@pytest.mark.parametrize("who", WHOLE["members"])
def test_members_see_their_own_analyses_and_no_others(app, who, way_in):
    if way_in == "cookie":
        client = member(app, who)
    else:
        client = app.server.test_client()
        client.post("/sign-in", data={"password": WHOLE["password"]})
        assert client.post(WHOLE["members"][who]["personal link"]).status_code == 302
    home = page(client, "")
    for analysis in ANALYSES.values():
        is_theirs, name = analysis["member"] == who, analysis["plan"]["name"]
        assert (name in home) == is_theirs
        assert (name in page(client, f"a/{analysis['id']}")) == is_theirs
        status = client.get(f"/api/analyses/{analysis['id']}/status").status_code
        assert status == (200 if is_theirs else 404)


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


def test_a_guide_to_todays_fits_is_not_shown_over_old_ones(app, old_store, monkeypatch):
    key, example = next(iter(EXAMPLES.items()))
    monkeypatch.setattr(type(example), "describes", lambda *_: True)
    old = old_store.change_plan(ANALYSES["full"]["id"], lambda plan: replace(plan, example=key))
    old_store.queue.cancel("")
    new = runs.run(old_store, old, old.source, old.plan, refit=True)
    drain(old_store, "fit")
    pages = [page(member(app, "first"), f"a/{record.id}") for record in (old, new)]
    assert ["What to look at" in one for one in pages] == [False, True]
