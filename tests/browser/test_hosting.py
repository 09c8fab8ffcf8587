"""A lab's instance behind a real nginx, with the commands and blocks of docs/hosting.md."""

import re
import secrets
import shutil
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from alto_core.storage.gallery.examples import EXAMPLES
from alto_core.storage.store import Store
from components.tabs import TABS
from tests.accounts import OWN_PASSWORD
from tests.browser.test_main_job import BLOCKS, as_csv, drop
from tests.mirror import mirror
from tests.resources import missing
from tests.servers import ROOT, Server, from_the_hosting_page, wait_until

PASSWORD = "choose a long phrase"
PLAIN, SIGN_ON = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.S)
# One process, which stays the user who started it and so can write to the test's folder.
NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server { listen 127.0.0.1:%d; %s }
}"""


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    """Put a block in front of a server, and give the address of Alto's home page there."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        missing("nginx")

    @contextmanager
    def in_front_of(server, block):
        folder = tmp_path_factory.mktemp("nginx")
        proxy = Server(folder, [program, "-p", str(folder), "-e", "stderr", "-c", "nginx.conf"])
        block = block.replace(":8050", f":{server.port}")
        (folder / "nginx.conf").write_text(NGINX % (proxy.port, block))
        with proxy:
            yield f"{proxy.url}alto/"

    return in_front_of


@pytest.fixture(scope="module")
def lab(nginx, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    server = Server(home / "alto-data", from_the_hosting_page("gunicorn", home), cwd=home)
    with server, nginx(server, PLAIN) as server.home:
        yield server


class SignOn(BaseHTTPRequestHandler):
    """Answers as oauth2-proxy does, and signs everyone in as Ada."""

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/oauth2/start":
            self.send_response(302)
            self.send_header("Set-Cookie", "who=ada; Path=/")
            self.send_header("Location", parse_qs(url.query)["rd"][0])
        elif "who=ada" in self.headers.get("Cookie", ""):
            self.send_response(202)
            self.send_header("X-Auth-Request-Email", "ada@example.org")
        else:
            self.send_response(401)
        self.end_headers()

    def log_message(self, *_):
        pass


def sign_in(page, url, name=None):
    """Join the lab as a new member."""
    page.goto(url)
    page.get_by_label("Lab password").fill(PASSWORD)
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Password again").fill(OWN_PASSWORD)
    return submit(page, name or f"Member {secrets.token_hex(4)}", "Create account")


def submit(page, name, button="Sign in", password=OWN_PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password", exact=True).fill(password)
    page.get_by_role("button", name=button).click()
    return page


def fit(page, study):
    drop(page, counts=as_csv(study), samples=study.metadata.to_csv(index_label="sample"))
    expect(page.locator("#totals")).to_contain_text("60 samples")
    page.fill("#k-max", "4")
    page.click("#run")
    expect(page.locator(BLOCKS)).to_have_count(10, timeout=120_000)


def share(page):
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name="Create a read-only link").click()
    link = page.locator("#share .copy").inner_text()
    expect(page.locator("#share .waiting:visible")).to_have_count(0, timeout=120_000)
    return link


def check_read_only(page, hidden=()):
    """Each tab is drawn whole, and offers no way to change or start anything."""
    expect(page.locator(".bar")).to_contain_text("Read-only")
    for title, first, rest in TABS.values():
        if title in hidden:
            expect(page.locator(".tabs").get_by_role("button", name=title)).to_have_count(0)
            continue
        cards = first[:1] if title == "Compare" else (*first, *rest)
        page.locator(".tabs").get_by_role("button", name=title).click()
        expect(page.locator("#tab h2").first).to_have_text(cards[0].title)
        expect(page.locator(f"#tab [data-part={cards[-1].id}]")).to_be_attached()
        expect(page.locator(".waiting, .notice.error:visible, .drop-zone")).to_have_count(0)
        expect(page.get_by_text("can compute this view")).to_have_count(0)
        expect(page.locator("[data-submit], a[href$=setup]")).to_have_count(0)
        expect(page.locator("[data-action]:not([data-dialog=methods])")).to_have_count(0)


def test_users_sign_in_and_manage_only_their_own_analyses(page, new_page, lab, study):
    fit(sign_in(page, lab.home, "Ada"), study)
    other = sign_in(new_page(), page.url)
    expect(other.locator("main")).to_contain_text("private to someone else")

    page.get_by_role("link", name="Alto", exact=True).click()
    page.on("dialog", lambda dialog: dialog.accept())
    names = page.locator(".rows strong")
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="New name").fill("<b>Pilot</b>")
    page.get_by_role("button", name="Save").click()
    expect(names).to_have_text(["<b>Pilot</b>"])
    page.get_by_role("button", name="Duplicate").click()
    expect(names).to_have_text(["<b>Pilot</b> (copy)", "<b>Pilot</b>"])
    other.get_by_role("link", name="Go to the home page").click()
    expect(other.locator("#upload")).to_be_visible()
    expect(other.locator(".rows")).to_have_count(0)
    page.get_by_role("button", name="Delete <b>Pilot</b>", exact=True).click()
    expect(names).to_have_text(["<b>Pilot</b> (copy)"])
    expect(page.locator("#toast")).to_be_hidden()

    page.get_by_role("button", name="Sign out").click()
    submit(page, "ada")
    names.click()
    expect(page.locator(BLOCKS)).to_have_count(10)


def test_open_pages_say_so_when_the_password_is_changed_elsewhere(page, new_page, lab, study):
    home, analysis = sign_in(new_page(), lab.home, "Grace"), new_page()
    analysis.goto(lab.home)
    expect(submit(analysis, "Grace", password="wrong").get_by_role("alert")).to_be_visible()
    fit(submit(analysis, "Grace"), study)
    address = analysis.url
    home.reload()
    expect(home.locator(".rows strong")).to_have_count(1)

    page.goto(lab.home)
    submit(page, "Grace").get_by_role("link", name="Account").click()
    page.get_by_label("Current password").fill(OWN_PASSWORD)
    for field in page.get_by_label("New password").all():
        field.fill("something new")
    page.get_by_role("button", name="Change password").click()
    expect(page.get_by_role("status")).to_contain_text("Your password is changed")

    home.get_by_role("button", name="Duplicate").click()
    home.get_by_role("link", name="Sign in again").click()
    expect(submit(home, "Grace", password="something new").locator(".rows strong")).to_have_count(1)
    expect(analysis.locator("main")).to_contain_text("You are not signed in")
    analysis.get_by_role("link", name="Sign in", exact=True).click()
    expect(submit(analysis, "Grace", password="something new").locator(BLOCKS)).to_have_count(10)
    assert analysis.url == address


def test_a_file_of_several_chunks_passes_the_proxy(page, lab, tmp_path):
    rows = [f"s{i}," + ",".join([str(100_000 + i)] * 1000) for i in range(1300)]
    file = tmp_path / "counts.csv"
    file.write_text("\n".join(["sample," + ",".join(f"ASV{v}" for v in range(1000)), *rows]))
    assert file.stat().st_size > 8 * 2**20
    sign_in(page, lab.home).set_input_files("#upload input", file)
    expect(page.locator("#totals")).to_contain_text("1,300 samples × 1,000")


def test_a_link_shows_every_tab_until_it_is_revoked(page, new_page, lab, study):
    fit(sign_in(page, lab.home), study)
    link, visitor = share(page), new_page()
    assert link.startswith(f"{lab.home}a/shared-")
    visitor.goto(link)
    check_read_only(visitor, hidden=["Compare"])
    visitor.get_by_text("Export", exact=True).click()
    with visitor.expect_download() as download:
        visitor.get_by_role("button", name="Tables").click()
    assert download.value.failure() is None
    visitor.get_by_text("Export", exact=True).click()
    visitor.get_by_role("button", name="Methods paragraph").click()
    expect(visitor.locator("#methods")).to_contain_text("Fukuyama")

    page.get_by_role("button", name="Revoke the link").click()
    expect(visitor.locator("main")).to_contain_text("revoked")
    visitor.get_by_role("link", name="Go to the home page").click()
    visitor.get_by_role("link", name="Sign in").click()
    expect(visitor.get_by_label("Lab password")).to_be_visible()


def test_a_restored_backup_keeps_the_analyses_cookies_and_links(new_page, lab, study):
    owner, visitor, home = new_page(), new_page(), lab.data_dir.parent
    fit(sign_in(owner, lab.home), study)
    link = share(owner)
    lab.process.terminate()
    lab.process.wait(60)
    subprocess.run(from_the_hosting_page("tar -czf", home), cwd=home, check=True)
    assert stat.S_IMODE((home / "alto-backup.tar.gz").stat().st_mode) == 0o600
    shutil.rmtree(lab.data_dir)
    subprocess.run(from_the_hosting_page("tar -xzf", home), cwd=home, check=True)
    lab.restart()
    for page, url in ((owner, owner.url), (visitor, link)):
        page.goto(url)
        expect(page.locator(BLOCKS)).to_have_count(10)


def test_a_visitor_can_have_a_map_that_the_owner_saw_at_another_k(page, new_page, lab, study):
    fit(sign_in(page, lab.home), study)
    view = "?map=fa&map_of=memberships&model="
    page.goto(page.url.partition("?")[0] + view + "K4")
    expect(page.locator("#sample-map-hint")).to_contain_text("similar topics")
    link, visitor = share(page).partition("?")[0], new_page()
    page.close()
    visitor.goto(link + view + "K3")
    expect(visitor.locator("#sample-map-hint")).to_contain_text("similar topics")


def test_a_sign_on_proxy_names_users_and_lets_share_links_through(
    page, new_page, nginx, study, tmp_path
):
    with ThreadingHTTPServer(("127.0.0.1", 0), SignOn) as sign_on:
        threading.Thread(target=sign_on.serve_forever, daemon=True).start()
        block = SIGN_ON + "location /oauth2/ { proxy_pass http://127.0.0.1:4180; }"
        block = block.replace(":4180", f":{sign_on.server_port}")
        server = Server(tmp_path, url_prefix="/alto/", user_header="X-Remote-User")
        with server, nginx(server, block) as home:
            page.goto(home)
            expect(page.locator(".account")).to_have_text("ada@example.org")
            fit(page, study)
            visitor = new_page()
            visitor.goto(share(page))
            expect(visitor.locator(BLOCKS)).to_have_count(10)
            assert visitor.context.cookies() == []
            status = page.url.replace("/a/", "/api/analyses/") + "/status"
            claim = {"X-Remote-User": "ada@example.org"}
            assert visitor.request.get(status, headers=claim).status == 401
            assert page.request.get(status).status == 200
            page.close(), visitor.close()
        sign_on.shutdown()


# Each example's stability check takes a while, so this gallery has only one simulation.
ONE_SIMULATION = [
    sys.executable,
    "-c",
    "from alto_core.storage.gallery.catalogue import EXAMPLES\n"
    "from components.cli.main import main\n"
    "del EXAMPLES['background'], EXAMPLES['strain-switching']\n"
    "main(['serve', '--demo'])",
]


def test_the_gallery_shows_the_examples_that_it_could_get_and_takes_no_upload(page, tmp_path):
    real = sum(bool(example.sources) for example in EXAMPLES.values())
    with mirror({}) as (url, asked), Server(tmp_path, ONE_SIMULATION, examples_url=url) as server:
        page.goto(server.url)
        expect(page.locator(".absent").first).to_be_visible()
        wait_until(lambda: asked, 600)
        assert sum(bool(record.share) for record in Store(tmp_path).records()) == 1
        expect(page.locator("a.example")).to_have_count(1)
        expect(page.locator(".absent")).to_have_count(real)
        expect(page.locator("#upload")).to_have_count(0)
        page.get_by_role("link", name="Five communities").click()
        expect(page.locator(BLOCKS)).to_have_count(55)
        for step in EXAMPLES["five-topics"].steps[1:]:
            page.get_by_role("link", name="Next step").click()
            expect(page.locator(".guide [aria-current]")).to_have_text(step.words)
            expect(page.get_by_text("can compute this view")).to_have_count(0)
        page.goto(page.url.partition("?")[0])
        check_read_only(page)
        expect(page.locator("#replication-hint .finding")).to_be_visible()
        page.locator(".tabs").get_by_role("button", name="Choose K").click()
        expect(page.locator("#stability-hint")).to_contain_text("refitted")
        page.close()


def test_gunicorn_needs_no_options(page, study, tmp_path):
    # With no --bind, gunicorn listens on 127.0.0.1:8000, which may be taken.
    command = [sys.executable, "-m", "gunicorn", "app:server", "--bind=127.0.0.1:{port}"]
    with Server(tmp_path, command) as server:
        page.goto(server.url)
        fit(page, study)
        page.reload()
        expect(page.locator(BLOCKS)).to_have_count(10)
        page.close()
