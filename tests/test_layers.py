"""The architecture, held by a test: imports point one way, and files stay small."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.servers import ROOT

LAYERS = [
    "errors",
    "options",
    "tables",
    "readers",
    "models",
    "alignment",
    "maps",
    "insight",
    "figures",
    "analysis",
    "storage",
    "api",
]
CORE = sorted((ROOT / "alto_core").glob("*/**/*.py"))


def imports(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[2:])
def test_a_layer_imports_only_the_layers_before_it(layer):
    above = [f"alto_core.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    barred = (*above, "dash", "flask", "components", "alto_dashboard")
    files = [path for path in CORE if path.relative_to(ROOT).parts[1] == layer]
    assert files
    assert [(p.name, name) for p in files for name in imports(p) if name.startswith(barred)] == []


def test_no_source_file_passes_400_lines():
    files = [*CORE, *(ROOT / "components").rglob("*.py"), *(ROOT / "assets").glob("*.*s")]
    assert [path.name for path in files if path.read_bytes().count(b"\n") > 400] == []


def test_the_readers_import_in_no_circle():
    files = [path for path in CORE if path.relative_to(ROOT).parts[1] == "tables"]
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in files}
    needs = {
        module: {name.rpartition(".")[0] if name not in modules else name for name in imports(path)}
        for module, path in modules.items()
    }
    assert len(list(TopologicalSorter(needs).static_order())) >= len(modules)
