"""The architecture, held by a test: imports point one way, and files stay small."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests.servers import ROOT

LAYERS = [
    "errors",
    "options",
    "arguments",
    "display",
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


@pytest.mark.parametrize("layer", LAYERS[4:])
def test_a_layer_imports_only_the_layers_before_it(layer):
    above = [f"alto_core.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    barred = (*above, "dash", "flask", "components", "alto_dashboard")
    files = [path for path in CORE if path.relative_to(ROOT).parts[1] == layer]
    assert files
    found = {(p.name, name) for p in files for name in imports(p) if name.startswith(barred)}
    # `explore` starts the dashboard. A test of its own shows that it imports this only when called.
    allowed = {("explore.py", "alto_dashboard.notebook")} if layer == "api" else set()
    assert found == allowed


def test_no_source_file_passes_400_lines():
    files = [*CORE, *(ROOT / "components").rglob("*.py"), *(ROOT / "assets").glob("*.*s")]
    assert [path.name for path in files if path.read_bytes().count(b"\n") > 400] == []


def import_graph():
    """The modules of the project that each module imports, at its top or inside a function."""
    files = [path for name in ("alto_core", "components") for path in (ROOT / name).rglob("*.py")]
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in files
    }

    def module_of(name):
        name = name.replace("alto_dashboard", "components")
        while name and name not in modules:
            name = name.rpartition(".")[0]
        return name

    graph = {
        module: {module_of(name) for name in imports(path)} - {"", module}
        for module, path in modules.items()
    }
    # The one exception: `alto.explore` imports the dashboard when it is called.
    explore = "alto_core.api.explore"
    graph[explore] = {name for name in graph.get(explore, ()) if name.startswith("alto_core")}
    return graph


def package_graph(graph):
    """The same imports between siblings: each subpackage counts as one, with all that it holds."""
    siblings = defaultdict(set)
    for module, imported in graph.items():
        for other in imported:
            a, b = module.split("."), other.split(".")
            for depth in range(1, min(len(a), len(b)) + 1):
                if a[:depth] != b[:depth]:
                    siblings[".".join(a[:depth])].add(".".join(b[:depth]))
                    break
    return siblings


def circle(graph):
    """The names along one circle, or an empty list if there is none."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_no_modules_import_each_other_in_a_circle():
    graph = import_graph()
    assert "alto_core.storage.store" in graph["components.screen.cards"]
    assert circle(graph) == []


def test_no_packages_import_each_other_in_a_circle():
    assert circle(package_graph(import_graph())) == []


def test_a_circle_of_packages_is_found_where_their_modules_form_none():
    graph = {"top.a.one": {"top.b.one"}, "top.b.two": {"top.a.two"}}
    assert circle(graph) == []
    assert set(circle(package_graph(graph))) == {"top.a", "top.b"}
