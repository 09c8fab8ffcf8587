"""Things go wrong under a real server and browser, and no finished model is lost."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests import fits
from tests.browser.test_main_job import BLOCKS, as_csv, drop
from tests.servers import ALTO, GUNICORN, wait_until

DONE = ".tasks [data-state=done]"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with fits.serve(tmp_path_factory.mktemp("lab"), user_header="X-User") as running:
        yield running


@pytest.fixture
def store(lab):
    store = Store(lab.data_dir)
    yield store
    for record in store.records():
        store.delete(record.id)
    wait_until(lambda: not store.queue.has_worker("fit"))


@pytest.fixture
def queued(store, add_analysis):
    return lambda user="ann", into=store: add_analysis(
        into, fits.table(), fits.KS, owner=f"user:{user}", fit=False
    )


@pytest.fixture
def visit(new_page, lab):
    def open_as(record, server=lab):
        page = new_page()
        page.set_extra_http_headers({"X-User": record.owner.removeprefix("user:")})
        page.goto(f"{server.url}a/{record.id}")
        return page

    return open_as


def expect_flow(page, ks=fits.KS):
    expect(page.locator(BLOCKS)).to_have_count(sum(ks), timeout=60_000)
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#toast")).to_be_hidden()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def fitter(server):
    """The process that is in the middle of a model, frozen there."""
    for process in server.process.children(recursive=True):
        with suppress(psutil.Error):
            if process.nice() > server.process.nice() and fits.leased_by(process):
                process.suspend()
                if fits.leased_by(process):
                    return process
                process.resume()
    return None


def test_a_run_outlasts_a_reload_a_dropped_connection_and_its_tab(store, queued, visit):
    record = queued()
    with fits.held(store, record):
        page = visit(record)
        kept = fits.wait_for_a_model(store, record)
        page.reload()
        expect(page.locator(DONE).first).to_be_visible()
        page.context.set_offline(True)
        expect(page.locator("#offline")).to_be_visible()
        wait_until(lambda: len(fits.finished(store, record)) == 7)
        page.context.set_offline(False)
        expect(page.locator(".job-note")).to_have_text("7 of 8 done")
        expect(page.locator("#offline")).to_be_hidden()
        page.close()
    wait_until(lambda: not store.queue.jobs())
    assert kept <= fits.finished(store, record)
    fits.assert_whole(store, record)


def test_cancel_keeps_models_to_resume_from_or_to_browse(store, queued, visit):
    record = queued()
    with fits.held(store, record, (1, 2)):
        page, other_tab = visit(record), visit(record)
        expect(page.locator(DONE)).to_have_count(6, timeout=60_000)
        kept = fits.finished(store, record)
        page.click("#cancel")
        for tab in (page, other_tab):
            expect(tab.get_by_text("6 of 8 models are finished and saved.")).to_be_visible()
        page.get_by_role("button", name="Resume").click()
        expect(other_tab.get_by_role("heading", name="Fitting topic models")).to_be_visible()
        other_tab.close()
        page.click("#cancel")
        page.get_by_role("button", name="Browse the finished models").click()
        expect_flow(page, range(3, 9))
    assert fits.finished(store, record) == kept


def test_a_second_run_from_the_same_tab_replaces_the_first(store, queued, visit):
    record = queued()
    with fits.held(store, record):
        page = visit(record)
        kept = fits.wait_for_a_model(store, record)
        page.evaluate(f"alto.open('a/{record.id}/setup')")
        expect(page.locator("#totals")).to_contain_text("300 samples")
        page.fill("#k-max", "9")
        page.click("#run")
        expect(page.locator(".tasks li")).to_have_count(9)
        assert [len(job.tasks) for job in store.queue.jobs()] == [9, 1]  # And the scores.
    expect_flow(page, range(1, 10))
    assert kept <= fits.finished(store, record)


def test_two_users_with_the_same_fit_see_their_places_and_cancel_only_their_own(
    store, queued, visit
):
    with ExitStack() as gate:
        with store.queue.worker("fit", "local"):  # Busy with something else.
            first, second = queued("ann"), queued("bob")
            gate.enter_context(fits.held(store, first))
            ann, bob = visit(first), visit(second)
            expect(ann.locator(".job-note")).to_have_text("Waiting: next in the queue")
            expect(bob.locator(".job-note")).to_have_text("Waiting: number 2 in the queue")
        fits.wait_for_a_model(store, first)
        ann.click("#cancel")
        expect(ann.get_by_role("heading", name="The fit was stopped")).to_be_visible()
    expect_flow(bob)
    assert len(fits.finished(store, first)) < 8
    ann.get_by_role("button", name="Resume").click()
    expect_flow(ann)
    for record in (first, second):
        fits.assert_whole(store, record)


@pytest.mark.parametrize("victim", ["job", "web worker", "server"])
def test_a_run_goes_on_after_a_kill(lab, store, queued, visit, victim):
    record = queued()
    with fits.held(store, record):
        with fits.held(store, record, range(4, 9)):
            page = visit(record)
            wait_until(lambda: len(fits.finished(store, record)) == 2)
            kept = fits.finished(store, record)
        job = wait_until(lambda: fitter(lab))
        if victim == "job":
            job.kill()
        elif victim == "web worker":
            (web_worker,) = lab.process.children()
            web_worker.kill()
            job.resume()
        else:
            lab.__exit__()
            expect(page.locator("#offline")).to_be_visible()
            lab.__enter__()
    expect_flow(page)
    assert kept <= fits.finished(store, record)
    fits.assert_whole(store, record)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
@pytest.mark.parametrize("command", [GUNICORN, [sys.executable, "app.py"]], ids=["gunicorn", "app"])
def test_a_stopped_server_frees_its_port_and_leaves_no_worker(
    tmp_path, queued, visit, capfd, command, stop
):
    store = Store(tmp_path)
    record = queued(into=store)
    with fits.serve(tmp_path, command, user_header="X-User") as server, fits.held(store, record):
        page = visit(record, server)
        fits.wait_for_a_model(store, record)
        family = server.process.children(recursive=True)
        try:
            # A terminal sends Ctrl-C to every process.
            (os.killpg if stop == signal.SIGINT else os.kill)(server.process.pid, stop)
            # Well short of the half minute after which gunicorn resorts to SIGKILL.
            wait_until(lambda: not any(map(is_alive, [server.process, *family])), 20)
        finally:
            for process in filter(is_alive, family):
                process.kill()
        assert not server.answers()
        expect(page.locator("#offline")).to_be_visible()
    assert len(store.queue.jobs()) == 1
    log = capfd.readouterr().err
    assert "Traceback" not in log, log


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server")
@pytest.mark.parametrize("loaded", ["python", "numpy"])
def test_ctrl_c_while_the_fork_server_loads_prints_no_traceback(tmp_path, capfd, loaded):
    def is_loading(process):
        with suppress(psutil.Error):
            is_fork_server = "forkserver" in " ".join(process.cmdline())
            return is_fork_server and loaded in Path(f"/proc/{process.pid}/maps").read_text()

    with fits.serve(tmp_path, [*ALTO, "serve"]) as server:
        wait_until(lambda: any(map(is_loading, server.process.children())))
        family = [server.process, *server.process.children()]
        os.killpg(server.process.pid, signal.SIGINT)
        wait_until(lambda: not any(map(is_alive, family)))
    log = capfd.readouterr().err
    assert "Traceback" not in log, log


def test_a_copy_of_the_folder_serves_its_analyses_and_resumes_its_runs(
    lab, store, queued, visit, tmp_path
):
    record = queued()
    with fits.held(store, record, (1, 2, 3)):
        page = visit(record)
        expect(page.locator(DONE)).to_have_count(5, timeout=60_000)
        page.close()
        shutil.copytree(lab.data_dir, tmp_path / "copy")
        kept = fits.finished(store, record)
        store.delete(record.id)
    with fits.serve(tmp_path / "copy", user_header="X-User") as restored:
        expect_flow(visit(record, restored))
    assert kept <= fits.finished(Store(restored.data_dir), record)
    fits.assert_whole(Store(restored.data_dir), record)


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(disk):
    ballast = disk / "ballast"
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        ballast.write_bytes(bytes(17 * 2**20))
    return ballast


def test_a_full_disk_is_named_and_work_goes_on_once_there_is_room(
    small_disk, new_page, add_analysis
):
    store = Store(small_disk / "data")
    with fits.serve(store.root) as server:
        page = new_page()
        page.goto(server.url)
        ballast = fill(small_disk)
        os.truncate(ballast, ballast.stat().st_size - 2**16)
        drop(page, counts=as_csv(fits.table()))
        expect(page.locator("#toast")).to_contain_text("disk is full")
        ballast.unlink()
        drop(page, counts=as_csv(fits.table()))
        expect(page.locator("#totals")).to_contain_text("300 samples")

        record = add_analysis(store, fits.table(), fits.KS, fit=False)
        with fits.held(store, record, (1, 2, 3)):
            page.goto(f"{server.url}a/{record.id}")
            expect(page.locator(DONE)).to_have_count(5, timeout=60_000)
            wait_until(lambda: not list(store.root.glob("run/*.try")))
            kept, ballast = fits.finished(store, record), fill(small_disk)
        failure = page.locator(".card .notice")
        expect(failure).to_contain_text("disk is full")
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#toast")).to_contain_text("disk is full")
        server.restart()
        page.reload()
        expect(failure).to_contain_text("disk is full")
        assert fits.finished(store, record) == kept
        ballast.unlink()
        page.get_by_role("button", name="Resume").click()
        expect_flow(page)
    assert kept <= fits.finished(store, record)
    fits.assert_whole(store, record)
