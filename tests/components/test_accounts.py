"""A member's life on a hosted Alto: joining, signing in and out, passwords and `alto users`."""

import html
import time

import pytest
from click.testing import CliRunner

from alto_core.storage import members, sharing
from components.cli.main import main
from components.factory import create_app
from components.server.settings import Settings
from tests.accounts import OWN_PASSWORD, create_account, join
from tests.components.test_access import owner_of, page

LAB = "correct horse"


def serve(store, password=LAB, **settings):
    return create_app(Settings(data_dir=str(store.root), password=password, **settings))


@pytest.fixture
def app(store):
    return serve(store)


@pytest.fixture
def ada(app):
    return join(app.server.test_client(), LAB, "Ada")


@pytest.fixture
def users(store):
    return lambda *words: CliRunner().invoke(main, ["users", *words, "--data-dir", str(store.root)])


def sign_in(app, name="Ada", password=OWN_PASSWORD):
    client = app.server.test_client()
    client.reply = client.post("/sign-in", data={"name": name, "password": password})
    return client


def copied(client, app):
    """Another browser with a copy of this one's cookie, as it is now."""
    name, other = app.server.config["SESSION_COOKIE_NAME"], app.server.test_client()
    other.set_cookie(name, client.get_cookie(name).value)
    return other


def is_in(client):
    return {404: True, 401: False}[client.get(f"/api/analyses/{'0' * 32}/status").status_code]


def change_password(client, current, new):
    return client.post("/account", data={"current": current, "password": new, "again": new})


def test_an_account_needs_the_lab_password_which_alone_opens_nothing(app, store, monkeypatch):
    client = app.server.test_client()
    assert create_account(client).location == "/sign-in"
    assert client.post("/sign-in", data={"password": LAB}).location == "/join"
    assert not is_in(client)
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert create_account(client).location == "/sign-in"
    assert not members.everyone(store)


def test_a_member_gets_their_analyses_on_another_computer_and_web_worker(ada, store):
    id = ada.post("/api/analyses").json["id"]
    other_worker = serve(store)
    for client in (sign_in(other_worker, " ADA "), copied(ada, other_worker)):
        assert client.get(f"/api/analyses/{id}/status").status_code == 200


def test_joining_and_signing_in_lead_to_the_page_that_was_asked_for(app):
    client, wanted = app.server.test_client(), f"/a/{'0' * 32}?model=K3&tab=groups"
    form = client.get(wanted).location
    next_form = client.post(form, data={"password": LAB}).location
    fields = {"name": "Ada", "password": OWN_PASSWORD, "again": OWN_PASSWORD}
    assert client.post(next_form, data=fields).location == wanted
    assert app.server.test_client().post(form, data=fields).location == wanted


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"name": "aDA"}, "is taken"),
        ({"again": "a slip of the finger"}, "differ"),
        ({"password": "short", "again": "short"}, "at least 8"),
        ({"password": LAB, "again": LAB}, "Everyone in the lab knows"),
    ],
)
def test_a_refused_account_says_why_and_can_be_tried_again(app, ada, fields, reason):
    client = app.server.test_client()
    client.post("/sign-in", data={"password": LAB})
    usual = {"name": "Grace", "password": OWN_PASSWORD, "again": OWN_PASSWORD}
    reply = client.post("/join", data=usual | fields)
    assert (reply.status_code, reason in reply.text) == (400, True)
    client.post("/join", data=usual)
    assert is_in(client)


def test_a_name_stays_text(app):
    name = '"><b>{{ 7 * 7 }}'
    client = join(app.server.test_client(), LAB, name)
    for text in (client.get("/account").text, sign_in(app, name, "wrong").reply.text):
        assert "<b>" not in text
        assert name in html.unescape(text)


def test_a_wrong_name_and_a_wrong_password_get_one_answer(app, ada):
    tries = [sign_in(app, "Eve"), sign_in(app, password="wrong"), sign_in(app, password=LAB)]
    assert all("name or password is not right" in client.reply.text for client in tries)
    assert not any(map(is_in, tries))


def test_guesses_at_every_kind_of_password_share_one_limit(app, ada, monkeypatch):
    monkeypatch.setattr("components.server.throttle._WINDOW_SECONDS", 10**9)
    monkeypatch.setattr("components.server.throttle._TRIES_PER_ADDRESS", 3)
    assert sign_in(app, password="wrong").reply.status_code == 403
    assert is_in(sign_in(app))  # A right password neither counts nor clears the count.
    assert change_password(ada, "wrong", "something new").status_code == 403
    assert app.server.test_client().post("/sign-in", data={"password": "no"}).status_code == 403
    assert sign_in(app).reply.status_code == 429
    assert change_password(ada, OWN_PASSWORD, "something new").status_code == 429
    assert is_in(ada)


def test_signing_out_ends_every_session_of_that_member_alone(app, ada, store):
    sessions = [ada, sign_in(app), copied(ada, serve(store))]
    grace = join(app.server.test_client(), LAB)
    assert all(map(is_in, sessions))
    ada.post("/sign-out")
    assert is_in(sign_in(app))
    assert not any(map(is_in, sessions))
    assert create_account(sessions[2]).location == "/sign-in"
    assert is_in(grace)


def test_a_new_password_ends_the_other_sessions(app, ada):
    others = [sign_in(app), copied(ada, app)]
    assert change_password(ada, OWN_PASSWORD, "something new").status_code == 302
    assert is_in(ada)
    assert not any(map(is_in, [*others, sign_in(app)]))
    assert is_in(sign_in(app, password="something new"))


def test_after_a_new_lab_password_each_member_must_give_it_once(ada, store):
    app = serve(store, "a new lab password")
    old, fresh = copied(ada, app), sign_in(app)
    for client in (old, fresh):
        assert not is_in(client)
        assert "lab password has changed" in client.get("/", follow_redirects=True).text
    assert fresh.post("/sign-in", data={"password": LAB}).status_code == 403
    fresh.post("/sign-in", data={"password": "a new lab password"})
    assert owner_of(fresh) == owner_of(ada)
    assert [is_in(client) for client in (fresh, sign_in(app), old)] == [True, True, False]


def test_the_list_has_each_members_disk_use_and_the_analyses_in_no_account(
    ada, users, store, study, add_analysis
):
    add_analysis(store, study, ks=[2], owner=owner_of(ada))
    kinds = ("analyses", "tables", "results")
    size = sum(p.stat().st_size for k in kinds for p in (store.root / k).rglob("*") if p.is_file())
    add_analysis(store, study, ks=[2], owner="browser:7f3a", fit=False, name="Lost pilot")
    _, member, lost, titles = users().output.splitlines()
    name, count, used, unit, _ = member.split()
    assert (name, count, unit) == ("Ada", "1", "kB")
    assert float(used) == pytest.approx(size / 1024, abs=0.05)
    assert lost.startswith("browser:7f3a")
    assert "Lost pilot" in titles
    assert users("list").output == users().output


def test_a_reset_ends_the_sessions_and_prints_a_password_that_works(app, ada, users):
    password = users("reset", "ada").output.split()[-1]
    assert not any(map(is_in, [ada, sign_in(app)]))
    assert is_in(sign_in(app, password=password))


def test_a_leavers_analyses_and_links_go_to_a_colleague(
    app, ada, users, store, study, add_analysis
):
    record = add_analysis(store, study, ks=[2], owner=owner_of(ada), name="Pilot")
    link, grace = (
        sharing.share(store, record.id).share,
        join(app.server.test_client(), LAB, "Grace"),
    )
    for words in ([], ["--to", "Nobody"], ["--to", "ada"], ["--to", "Grace", "--delete-analyses"]):
        assert users("remove", "Ada", *words).exit_code == 1
        assert "Pilot" in page(ada, app, "")
    assert "Gave 1 analysis to grace" in users("remove", "Ada", "--to", "grace").output
    assert not any(map(is_in, [ada, sign_in(app)]))
    assert "Pilot" in page(grace, app, "")
    assert "Pilot" in page(app.server.test_client(), app, f"a/{link}")
    assert "Pilot" not in page(join(app.server.test_client(), LAB, "Ada"), app, "")


def test_analyses_are_deleted_with_a_member_only_when_asked(ada, users, store):
    ada.post("/api/analyses")
    other = store.create("user:ann")
    assert users("remove", "Ada", "--delete-analyses").exit_code == 0
    assert (store.records(), members.everyone(store)) == ([other], [])


def test_analyses_can_be_handed_from_a_laptop_and_to_single_sign_on(ada, users, store):
    id = store.create("local").id
    users("hand-over", "local", "Ada")
    assert store.record(id).owner == owner_of(ada)
    users("hand-over", "Ada", "user:ada@lab.example")
    assert store.record(id).owner == "user:ada@lab.example"
    assert is_in(ada)


def test_a_mistyped_data_folder_is_not_created(tmp_path):
    result = CliRunner().invoke(main, ["users", "--data-dir", str(tmp_path / "typo"), "list"])
    assert "typo is not Alto's data folder" in result.output
    assert not (tmp_path / "typo").exists()


def test_another_system_user_may_not_change_accounts(ada, users, monkeypatch):
    monkeypatch.setattr("os.geteuid", lambda: -1)
    assert "as the user who owns" in users("reset", "Ada").output
    assert is_in(ada)
