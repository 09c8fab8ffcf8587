"""Who gets what, asked of every route and every callback that the app has."""

import re
import stat
from dataclasses import replace

import pytest

from alto_core.analysis.archive import open_analysis
from alto_core.analysis.tasks.map import layout
from alto_core.maps.settings import MapSettings
from alto_core.storage import sharing
from alto_core.storage.attachments import attach
from alto_core.storage.gallery.examples import EXAMPLES
from alto_core.storage.store import NotFound, Store
from alto_core.tables.preparation import Preparation
from components.factory import create_app
from components.server.settings import Settings
from tests.accounts import OWN_PASSWORD, create_account, join

PASSWORD = {"password": "correct horse"}
NAME = "Unpublished-7f3a"
# What a control might send, so that each callback gets as far as it can.
PAYLOADS = ["cancel", "resume", "browse", "create", "revoke", "Subject", {}]


@pytest.fixture
def make_app(tmp_path):
    def make(**settings):
        app = create_app(Settings(data_dir=str(tmp_path / "data"), **settings))
        app.server.testing = True
        app.server.config["PROPAGATE_EXCEPTIONS"] = False
        return app

    return make


def signed_in(app, password=PASSWORD["password"]):
    return join(app.server.test_client(), password)


def owner_of(client):
    with client.session_transaction() as session:
        return session["member"]


def call(client, app, output, handle, value, **request):
    """Set off one callback as the page would, with `value` in each input."""
    spec = app.callback_map[output]
    ids = [part.split("@")[0].rpartition(".") for part in output.strip(".").split("...")]
    outputs = [{"id": id, "property": prop} for id, _, prop in ids if id]
    body = {
        "output": output,
        "outputs": outputs if output.startswith("..") or not outputs else outputs[0],
        "inputs": [{**part, "value": value} for part in spec["inputs"]],
        "state": [
            {**part, "value": handle if part["id"] == "handle" else None} for part in spec["state"]
        ],
        "changedPropIds": [f"{part['id']}.{part['property']}" for part in spec["inputs"]],
    }
    return client.post("/_dash-update-component", json=body, **request)


def page(client, app, path, **request):
    return call(client, app, "page.children", None, {"path": path, "query": {}}, **request).text


def attempts(app, handle):
    """Each callback's output and trigger, with each thing that a control might send it."""
    managing = [[verb, handle] for verb in ("delete", "duplicate", "rename")]
    sent = [{"payload": p, "query": {}, "answer": "x", "outline": []} for p in PAYLOADS + managing]
    for output, spec in app.callback_map.items():
        trigger = spec["inputs"][0]["id"]
        if "callback" in spec and not (spec.get("background") or trigger.startswith("open-")):
            for value in [{}] if trigger.endswith("-ask") else sent:
                yield output, trigger, value


def try_everything(client, app, handle):
    """The text of every answer to every route and callback, aimed at one analysis."""
    answers = [page(client, app, path) for path in ("", f"a/{handle}", f"a/{handle}/setup")]
    for rule in app.server.url_map.iter_rules():
        if "<handle>" in rule.rule:
            url = re.sub("<[^>]+>", "flow", rule.rule.replace("<handle>", handle))
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                with client.open(url + "?name=a.csv&size=1", method=method, data=b"x") as reply:
                    answers.append(str(reply.headers) + reply.get_data().decode(errors="ignore"))
    answers += [call(client, app, to, handle, value).text for to, _, value in attempts(app, handle)]
    return "\n".join(answers)


def snapshot(store):
    kept = ("analyses", "tables", "results", "shares", "queue")
    return {
        p: p.read_bytes() for kind in kept for p in (store.root / kind).rglob("*") if p.is_file()
    }


@pytest.mark.parametrize(
    "request_parts",
    [
        {"environ_base": {"REMOTE_ADDR": "192.0.2.7"}},
        {"headers": {"Host": "lab.example"}},
        {"headers": {"Host": "localhost.example"}},
        {"headers": {"X-Forwarded-For": "192.0.2.7"}},
        {"headers": {"Forwarded": "for=192.0.2.7"}},
        {"environ_overrides": {"SERVER_PROTOCOL": "HTTP/1.0"}},
    ],
)
@pytest.mark.parametrize("path", ["/", "/_dash-layout", "/api/health"])
def test_with_no_settings_only_this_machine_is_served(make_app, request_parts, path):
    client = make_app().server.test_client()
    assert client.get(path).status_code == 200
    assert client.get(path, **request_parts).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_another_site_cannot_write(make_app, headers, status):
    assert (
        make_app().server.test_client().post("/api/analyses", headers=headers).status_code == status
    )


def test_the_data_folder_is_private(make_app, tmp_path):
    (tmp_path / "data").mkdir(mode=0o755)
    make_app(**PASSWORD)
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700


@pytest.mark.parametrize("visitor", ["stranger", "colleague"])
def test_no_route_or_callback_gives_away_or_changes_anothers_analysis(
    make_app, store, study, add_analysis, visitor
):
    app = make_app(**PASSWORD)
    owner = signed_in(app)
    record = add_analysis(store, study, owner=owner_of(owner), name=NAME)
    assert NAME in page(owner, app, f"a/{record.id}")
    store.queue.cancel(record.id)
    before = snapshot(store)
    client = signed_in(app) if visitor == "colleague" else app.server.test_client()
    seen = try_everything(client, app, record.id)
    assert not [secret for secret in (NAME, "Gardnerella", "Sample 1") if secret in seen]
    assert snapshot(store) == before
    assert client.get(f"/api/analyses/{record.id}/status").status_code in (401, 404)


def test_the_same_attempts_by_the_owner_do_reach_the_analysis(make_app, store, study, add_analysis):
    app = make_app(**PASSWORD)
    owner = signed_in(app)
    record = add_analysis(store, study, owner=owner_of(owner), name=NAME)
    assert "Gardnerella" in try_everything(owner, app, record.id)
    assert record.id not in [other.id for other in store.records()]


@pytest.mark.parametrize("holder", ["stranger", "colleague"])
def test_a_share_link_shows_one_analysis_and_changes_nothing(
    make_app, store, study, add_analysis, holder
):
    app = make_app(**PASSWORD)
    record = sharing.share(store, add_analysis(store, study, owner="a", name=NAME).id)
    add_analysis(store, study, owner="a", name="Another")
    before = snapshot(store)
    client = signed_in(app) if holder == "colleague" else app.server.test_client()
    assert client.get(f"/a/{record.share}").status_code == 200
    seen = try_everything(client, app, record.share)
    assert NAME in seen
    assert "Gardnerella" in seen
    assert "Another" not in seen
    assert snapshot(store) == before
    sharing.revoke(store, record.id)
    assert NAME not in try_everything(client, app, record.share)
    assert sharing.share(store, record.id).share != record.share


def test_a_share_link_gets_no_further_than_the_check_of_a_private_callback(
    make_app, store, study, add_analysis, monkeypatch
):
    """However a callback would go on, it must not even load the record."""
    app, record = make_app(**PASSWORD), sharing.share(store, add_analysis(store, study).id)
    client, loaded = signed_in(app), []
    monkeypatch.setattr(Store, "record", lambda _, id: loaded.append(id) or record)
    for output, trigger, value in attempts(app, record.share):
        if trigger not in app.server.config["ALTO_PUBLIC"]:
            call(client, app, output, record.share, value)
            assert not loaded, trigger
    assert "read-only link" in page(client, app, f"a/{record.share}/setup")


def test_a_table_can_be_borrowed_only_from_ones_own_analyses(make_app, store, study, add_analysis):
    app = make_app(**PASSWORD)
    client = signed_in(app)
    mine, other = (add_analysis(store, study, owner=owner_of(client)) for _ in range(2))
    theirs = sharing.share(store, add_analysis(store, study, owner="a", name=NAME).id)
    (output,) = {output for output, trigger, _ in attempts(app, "") if trigger == "new-change"}
    offered = call(client, app, output, mine.id, {"list": True}).text
    assert other.id in offered
    assert NAME not in offered
    for handle in (theirs.id, theirs.share, other.id):
        call(client, app, output, mine.id, {"analysis": handle})
        assert bool(store.record(mine.id).attached) == (handle == other.id)


def test_a_revoked_link_stays_dead_even_if_its_file_is_left(store, study, add_analysis):
    record = sharing.share(store, add_analysis(store, study).id)
    sharing.revoke(store, record.id)
    (store.root / "shares" / record.share).write_text(record.id)
    with pytest.raises(NotFound):
        sharing.shared_record(store, record.share)


def test_a_visitor_starts_only_a_few_views_and_one_at_a_time(make_app, store, study, add_analysis):
    app, record = make_app(**PASSWORD), sharing.share(store, add_analysis(store, study).id)
    card = next(output for output in app.callback_map if "sample-map-hint" in output)

    def ask(**query):
        answer = call(app.server.test_client(), app, card, record.share, query).text
        return "Only the owner" in answer, len(store.queue.jobs())

    view = {"map": "fa", "map_of": "memberships"}
    assert ask(map="umap", seed="1") == ask(**view, model="K3") == (True, 0)
    assert ask(map="umap") == ask(map="umap", map_of="memberships") == (False, 1)
    store.queue.cancel(record.id)
    layout(replace(store.open(record), deferred=False), MapSettings("fa"), "K4")
    assert ask(**view, model="K3", components="3") == (True, 0)
    assert ask(**view, model="K3") == (False, 1)
    store.queue.fail(store.queue.jobs()[0], "It failed.")
    assert ask(**view, model="K3") == (False, 0)


def test_a_visitors_download_lacks_what_the_owner_filtered_out(
    make_app, store, study, add_analysis, tmp_path
):
    preparation = Preparation(keep={"<b>Arm</b>": "placebo"})
    record = sharing.share(store, add_analysis(store, study, preparation=preparation).id)
    attach(store, record.id, "new", study, "Another analysis")
    client = make_app(**PASSWORD).server.test_client()
    with client.get(f"/api/analyses/{record.share}/analysis.alto") as reply:
        (tmp_path / "a.alto").write_bytes(reply.data)
    assert len(open_analysis(tmp_path / "a.alto").source.samples) == 20
    assert open_analysis(tmp_path / "a.alto").attached == {}


def test_a_stranger_reaches_only_what_is_marked_public(make_app):
    app = make_app(**PASSWORD)
    client = app.server.test_client()
    assert client.get("/a/" + "0" * 32).location.startswith("/sign-in")
    assert client.post("/api/analyses").status_code == 401
    for output, spec in app.callback_map.items():
        trigger = spec["inputs"][0]["id"]
        if not (
            trigger.endswith("-ask") or trigger in ("route", "ask-methods", "sample-map-lasso")
        ):
            assert call(client, app, output, None, {}).status_code == 401, output


def test_guessing_is_throttled_for_that_address_alone(make_app, monkeypatch):
    monkeypatch.setattr("components.server.throttle._WINDOW_SECONDS", 10**9)
    client = make_app(**PASSWORD).server.test_client()

    def attempt(password, address, claimed):
        parts = {"environ_base": {"REMOTE_ADDR": address}, "headers": {"X-Forwarded-For": claimed}}
        return client.post("/sign-in", data={"password": password}, **parts).status_code

    assert [attempt("no", "192.0.2.1", f"192.0.2.{i}") for i in range(11)] == [403] * 10 + [429]
    assert attempt(PASSWORD["password"], "192.0.2.1", "") == 429
    assert attempt(PASSWORD["password"], "192.0.2.2", "") == 302


def test_guessing_from_many_addresses_is_throttled_too(make_app, monkeypatch):
    monkeypatch.setattr("components.server.throttle._WINDOW_SECONDS", 10**9)
    monkeypatch.setattr("components.server.throttle._TRIES_IN_ALL", 3)
    client = make_app(**PASSWORD).server.test_client()
    addresses = [{"REMOTE_ADDR": f"192.0.2.{i}"} for i in range(4)]
    replies = [client.post("/sign-in", data={"password": "no"}, environ_base=a) for a in addresses]
    assert [reply.status_code for reply in replies] == [403, 403, 403, 429]


def test_the_cookie_is_kept_from_scripts_and_plain_http_and_ends_on_signing_out(make_app):
    client = make_app(**PASSWORD).server.test_client()
    client.post("/sign-in", data=PASSWORD)
    reply = create_account(client, headers={"X-Forwarded-Proto": "https"})
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(reply.headers["Set-Cookie"].split("; "))
    assert client.post("/api/analyses").status_code == 200
    client.post("/sign-out")
    assert client.post("/api/analyses").status_code == 401


def test_a_page_is_not_cached_or_framed_and_its_address_is_not_passed_on(make_app):
    headers = make_app().server.test_client().get("/").headers
    assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "same-origin")
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_an_oversized_request_is_refused(make_app, store):
    url = f"/api/analyses/{store.create('local').id}/files?name=a.csv&size={2**25}"
    assert make_app().server.test_client().put(url, data=bytes(17 * 2**20)).status_code == 413


@pytest.mark.parametrize(
    "target", ["//other.example", "https://other.example/a/", "/\\other.example"]
)
def test_signing_in_leads_nowhere_else(make_app, target):
    client, query = make_app(**PASSWORD).server.test_client(), {"query_string": {"next": target}}
    assert client.post("/sign-in", data=PASSWORD, **query).location == "/join"
    assert create_account(client, "Ada", **query).location == "/"
    own = {"name": "Ada", "password": OWN_PASSWORD}
    assert client.post("/sign-in", data=own, **query).location == "/"


def test_an_open_address_gets_a_token_that_lasts(make_app, capsys):
    client = make_app(host="0.0.0.0").server.test_client()
    token = capsys.readouterr().err.split()[-1]
    assert client.post("/api/analyses").status_code == 401
    assert client.get("/sign-in?token=wrong").status_code == 403
    client = make_app(host="0.0.0.0").server.test_client()
    assert client.get(f"/sign-in?token={token}").location == "/join"
    create_account(client)
    assert client.post("/api/analyses").status_code == 200


def test_a_user_name_is_believed_only_from_the_trusted_proxy(make_app, store):
    client = make_app(user_header="X-User", trusted_proxies="192.0.2.0/30").server.test_client()

    def create(address, **headers):
        return client.post("/api/analyses", environ_base={"REMOTE_ADDR": address}, headers=headers)

    assert store.record(create("192.0.2.1", **{"X-User": "ann"}).json["id"]).owner == "user:ann"
    assert create("192.0.2.9", **{"X-User": "ann"}).status_code == 401
    assert create("127.0.0.1", **{"X-User": "ann"}).status_code == 401
    assert create("192.0.2.1").status_code == 401


def test_the_gallery_shows_examples_and_nothing_else(make_app, store, study, add_analysis):
    record = add_analysis(store, study, name=NAME, example=next(iter(EXAMPLES)))
    link = sharing.share(store, record.id).share
    app = make_app(demo=True)
    client = app.server.test_client()
    assert client.get("/").status_code == 200
    assert client.post("/api/analyses").status_code == 401
    seen = try_everything(client, app, record.id)
    assert "read-only gallery" in seen
    assert NAME not in seen
    assert link not in seen
