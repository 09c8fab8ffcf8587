"""The wheel, away from the checkout, and the other ways to start the server."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.test_main_job import BLOCKS
from tests.servers import ROOT, Server

SOURCES = {
    "alto_core": "alto_core",
    "components": "alto_dashboard",
    "assets": "alto_dashboard/assets",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    copy = tmp_path_factory.mktemp("build") / "alto"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", copy], check=True, capture_output=True
    )
    return next(copy.glob("dist/*.whl"))


@pytest.mark.slow
def test_the_wheel_holds_every_source_file(wheel):
    expected = {
        f"{package}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, package in SOURCES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info" not in name} == expected


@pytest.mark.parametrize("start", ["alto serve, from the wheel", "python app.py"])
def test_the_example_opens_in_one_click(new_page, wheel, tmp_path, monkeypatch, start):
    command, folder = [sys.executable, "app.py"], ROOT
    if "wheel" in start:
        site = tmp_path / "site"
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel]
        subprocess.run(install, check=True, capture_output=True)
        monkeypatch.setenv("PYTHONPATH", str(site))
        command, folder = [str(site / "bin/alto"), "serve", "--port", "{port}"], tmp_path
    with Server(tmp_path / "data", command, folder) as server:
        page = new_page()
        page.goto(server.url)
        page.get_by_role("button", name="Five communities").click()
        # A new install compiles every kernel first, and does so behind all other work.
        expect(page.locator(BLOCKS)).to_have_count(55, timeout=600_000)
        page.close()
    if "wheel" in start:
        assert list(site.glob("alto_core/models/__pycache__/kernels*.nbi"))
