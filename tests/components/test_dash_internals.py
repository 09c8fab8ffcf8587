"""Each undocumented part of Dash that the server uses is still there, and is used in one file."""

import inspect
import re

import pytest
from dash import CeleryManager, Dash, DiskcacheManager, Input, Output

from components.server import dash_internals
from tests.servers import ROOT

GONE = "Dash has changed {}. Update components/server/dash_internals.py."


def parameters(function):
    return list(inspect.signature(function).parameters) if function else None


@pytest.mark.parametrize("route", [*dash_internals.SHELL_ROUTES, dash_internals.CALLBACK_ROUTE])
def test_dash_has_the_route(route):
    routes = {rule.rule.split("<")[0] for rule in Dash(__name__).server.url_map.iter_rules()}
    assert f"/{route}" in routes, GONE.format(f"the route {route}")


def test_callback_map_lists_the_inputs_of_an_output():
    app = Dash(__name__)
    app.callback(Output("answer", "data"), Input("question", "data"))(lambda data: data)
    assert hasattr(app, "callback_map"), GONE.format("Dash.callback_map")
    found = dash_internals.callback_input_ids(app, {"output": "answer.data"})
    assert found == ["question"], GONE.format("the entries of Dash.callback_map")


@pytest.mark.parametrize(
    ("manager", "method", "expected"),
    [
        (dash_internals.BaseBackgroundCallbackManager, "__init__", ["cache_by"]),
        (DiskcacheManager, "make_job_fn", ["fn", "progress", "key"]),
        (DiskcacheManager, "call_job_fn", ["key", "job_fn", "args", "context"]),
        (DiskcacheManager, "terminate_job", ["job"]),
        (CeleryManager, "call_job_fn", ["key", "job_fn", "args", "context"]),
        (CeleryManager, "terminate_job", ["job"]),
    ],
)
def test_the_manager_has_the_method(manager, method, expected):
    found = parameters(getattr(manager, method, None))
    assert found == ["self", *expected], GONE.format(f"{manager.__name__}.{method}")


def test_the_skipped_constructor_sets_only_handle_and_expire(tmp_path):
    ours = dash_internals.ProcessManager(tmp_path, start=None)
    theirs = DiskcacheManager(ours.handle)
    base = dash_internals.BaseBackgroundCallbackManager
    base.managers.remove(ours)
    base.managers.remove(theirs)
    expected = {"handle", "expire", "cache_by", "func_registry"}
    assert set(vars(theirs)) == expected, GONE.format("the fields of DiskcacheManager")
    job = parameters(theirs.make_job_fn(print, progress=False))
    expected = ["result_key", "progress_key", "user_callback_args", "context", "expire"]
    assert job == expected, GONE.format("the function that make_job_fn returns")


@pytest.mark.parametrize(
    ("files", "undocumented"),
    [
        ("components/**/*.py", r"_dash-|callback_map|_job_fn|terminate_job|from dash\.(_|back)"),
        ("assets/*.js", r"\w\._\w|\bdash-|js-plotly|\.[cl]2p|Plotly\??\.Plots|[a-z]layer\b"),
        ("assets/*.css", r"\._?dash-|js-plotly|modebar"),
    ],
)
def test_no_other_file_uses_undocumented_names(files, undocumented):
    users = [path for path in ROOT.glob(files) if re.search(undocumented, path.read_text("utf-8"))]
    assert [path.stem.removeprefix("dash_") for path in users] == ["internals"], users
