"""Dependencies are declared and pinned, and the tests run on a contributor's machine."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import product

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.resources import REQUIRED
from tests.servers import ROOT


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def requirements_in(name):
    lines = (line.partition("#")[0].strip() for line in read(name).splitlines())
    return [Requirement(line) for line in lines if line]


EXTRAS = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
DEV = [Requirement(line) for line in EXTRAS.pop("dev")]
RUNTIME = requirements_in("requirements.txt") + [
    Requirement(line) for extra in EXTRAS.values() for line in extra
]
PINS = requirements_in("constraints.txt")
OURS = {"alto_core", "alto_dashboard", "app", "benchmarks", "components", "docs", "tests"}
PLATFORMS = [
    {"sys_platform": "linux", "os_name": "posix", "platform_machine": "x86_64"},
    {"sys_platform": "linux", "os_name": "posix", "platform_machine": "aarch64"},
    {"sys_platform": "darwin", "os_name": "posix", "platform_machine": "x86_64"},
    {"sys_platform": "darwin", "os_name": "posix", "platform_machine": "arm64"},
    {"sys_platform": "win32", "os_name": "nt", "platform_machine": "AMD64"},
]


def imported_by(*patterns):
    """Each outside package that these files import, even inside a function, and one such file."""
    found = {}
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0]: path for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found[node.module.partition(".")[0]] = path
    return {name: found[name] for name in found.keys() - sys.stdlib_module_names - OURS}


@pytest.mark.parametrize(
    ("patterns", "declared"),
    [
        (["app.py", "alto_core/**/*.py", "components/**/*.py"], RUNTIME),
        (["tests/**/*.py"], RUNTIME + DEV),
    ],
    ids=["source", "tests"],
)
def test_every_imported_package_is_declared(patterns, declared):
    names = {canonicalize_name(requirement.name) for requirement in declared}
    providers, imported = packages_distributions(), imported_by(*patterns)
    assert "numpy" in imported
    undeclared = {
        module: path
        for module, path in imported.items()
        if names.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    }
    assert undeclared == {}


def test_every_dependency_has_one_pin_within_its_bounds_on_every_platform():
    for platform, python in product(PLATFORMS, ["3.11", "3.12", "3.13"]):
        machine = platform | {"python_version": python, "python_full_version": f"{python}.5"}
        pins, needs = (
            [one for one in listed if not one.marker or one.marker.evaluate(machine)]
            for listed in (PINS, RUNTIME + DEV)
        )
        versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
        assert len(versions) == len(pins)
        for need in needs:
            version = versions.get(canonicalize_name(need.name))
            assert version and version in need.specifier, f"{need}: run make constraints"


def test_the_constraints_name_no_package_index():
    assert not re.search(r"://|^\s*-", read("constraints.txt"), re.M)


@pytest.mark.parametrize("name", ["dash", "plotly", "rdata", "numba", "llvmlite"])
def test_a_library_whose_internals_are_used_stops_before_its_next_minor_release(name):
    major, minor = max(
        tuple(map(int, re.findall(r"\d+", str(pin.specifier))[:2]))
        for pin in PINS
        if pin.name == name
    )
    (need,) = [need for need in RUNTIME if need.name == name and not need.marker]
    assert f"{major}.{minor + 1}" not in need.specifier


def test_the_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint")
    workflows = sorted(ROOT.glob(".github/workflows/*.yml"))
    result = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert workflows
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.slow
@pytest.mark.parametrize(("required", "outcome"), [("", "2 skipped"), ("1", "2 errors")])
def test_missing_data_and_servers_fail_only_a_run_that_requires_them(tmp_path, required, outcome):
    clone = tmp_path / "alto"
    shutil.copytree(ROOT / "tests", clone / "tests", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", clone)
    (clone / "tests/test_needs.py").write_text(
        "from tests.browser.test_cluster import redis_url\n"
        "def test_data(shared): pass\n"
        "def test_server(redis_url): pass\n"
    )
    changes = {"CI": "true", REQUIRED: required, "PATH": "", "PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "tests/test_needs.py"],
        cwd=clone,
        env=os.environ | changes,
        capture_output=True,
        text=True,
    )
    assert outcome in result.stdout.splitlines()[-1], result.stdout
    assert bool(result.returncode) == bool(required)


def test_the_projects_own_ci_requires_them():
    assert f"\n{REQUIRED}=1 make test\n" in read(".ci/run")
