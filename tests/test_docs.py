"""The docs' commands run, and their links lead somewhere."""

import re
import shlex

import pytest
from click.testing import CliRunner

import alto_core as alto
from components.cli.main import main
from tests.servers import ROOT

PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def read(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", read(name), re.DOTALL)


@pytest.mark.slow
def test_the_commands_and_the_python_run_as_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in blocks("python.md", "sh")[0].splitlines():
        result = CliRunner().invoke(main, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
    for code in [*blocks("python.md", "python"), *blocks("README.md", "python")]:
        exec(code, {})
    assert "K5 (250, 5)" in capsys.readouterr().out
    assert {"study.html", "flow.html", "tables"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_names_only_what_exists(name):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", read(name)):
        assert (PAGES[name].parent / target).exists(), target
    for path in re.findall(
        r"\b(?:benchmarks|tests|components|assets)/[\w/]+\.(?:py|js)", read(name)
    ):
        assert (ROOT / path).exists(), path
    for code in blocks(name, "python"):
        assert set(re.findall(r"\balto\.(\w+)", code)) <= set(alto.__all__)
    for command, rest in re.findall(r"^alto (\w+)([^#\n]*)", read(name), re.MULTILINE):
        known = {flag for option in main.commands[command].params for flag in option.opts}
        assert set(re.findall(r" (--[\w-]+)", rest)) <= known


def test_the_readme_lists_every_page():
    assert [
        path.name for path in ROOT.glob("docs/*.md") if f"docs/{path.name}" not in read("README.md")
    ] == []
