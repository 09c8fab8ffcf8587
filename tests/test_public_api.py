"""Every public function is documented, shows a working example and checks its arguments."""

import doctest
import inspect
import pickle
import re
from dataclasses import asdict
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest
from numpydoc.validate import validate

import alto_core as alto
from alto_core.errors import ArgumentError
from alto_core.maps.settings import MapSettings
from alto_core.models.settings import FitSettings
from alto_core.tables.preparation import Preparation
from docs import reference

FUNCTIONS = {
    name: one
    for things in reference.sections().values()
    for name, one in things.items()
    if inspect.isfunction(one)
}
DOCUMENTED = FUNCTIONS | {"LDA": alto.LDA}
every_function = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
# The summary starts on the line of the quotes. "See Also" and a longer summary are optional.
NOT_REQUIRED = {"GL01", "SA01", "ES01"}


def defaults(function):
    return {name: one.default for name, one in inspect.signature(function).parameters.items()}


@pytest.fixture(scope="module")
def table():
    return alto.simulate(n_samples=40, n_features=30, k=3).table


@pytest.fixture(scope="module")
def models(table):
    return alto.fit_models(table, range(1, 4))


@pytest.mark.parametrize("function", DOCUMENTED.values(), ids=DOCUMENTED)
def test_a_docstring_is_valid_and_gives_the_true_defaults(function):
    errors = validate(f"{function.__module__}.{function.__name__}")["errors"]
    assert [error for error in errors if error[0] not in NOT_REQUIRED] == []
    for name, text in re.findall(r"^(\w+) : .*, default (.+)$", inspect.getdoc(function), re.M):
        assert eval(text) == defaults(function)[name]


@pytest.mark.parametrize(
    "function",
    [
        # The example of explore starts a server.
        pytest.param(one, id=name, marks=pytest.mark.slow if name == "explore" else ())
        for name, one in DOCUMENTED.items()
    ],
)
def test_an_example_runs_as_printed(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(function.__doc__, {}, function.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


@every_function
def test_keywords_are_spelled_out_typed_and_checked(function):
    for one in inspect.signature(function).parameters.values():
        assert one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
        assert str(one.annotation) not in ("typing.Any", str(one.empty))
    with pytest.raises(ArgumentError, match=f"{function.__name__} has no keyword 'zzz'"):
        function(zzz=1)


@every_function
def test_a_wrong_type_is_refused_by_name(function):
    required = [name for name, value in defaults(function).items() if value is inspect._empty]
    arguments = dict.fromkeys(required or list(defaults(function))[:1], object())
    with pytest.raises(ArgumentError, match=rf"^({'|'.join(arguments)}) must be .*an object"):
        function(**arguments)


@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (alto.fit_models, asdict(FitSettings())),
        (alto.explore, asdict(FitSettings())),
        (alto.replicate, asdict(FitSettings())),
        (alto.embed, asdict(MapSettings())),
        (alto.prepare, asdict(Preparation()) | {"keep": None}),
        # None stands for the models' own setting.
        (alto.suggest_k, dict.fromkeys(asdict(FitSettings()))),
        (alto.stability, dict.fromkeys(asdict(FitSettings()))),
    ],
)
def test_keywords_and_defaults_are_those_of_the_settings(function, settings):
    assert {name: defaults(function).get(name, "missing") for name in settings} == settings
    body = inspect.getsource(function).rpartition('"""')[2]
    assert [name for name in settings if not re.search(rf"\b{name}\b", body)] == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("fit_models(table, sead=1)", "fit_models has no keyword 'sead'. Did you mean 'seed'?"),
        ("fit_models(table, model='NMF')", "one of 'lda', 'nmf', not 'NMF'. Did you mean 'nmf'?"),
        ("fit_models('counts.csv')", "not 'counts.csv'. To read a file, use read_counts."),
        ("fit_models(table, [2, 2.5])", "ks[1] must be a whole number, not 2.5."),
        ("fit_models(models)", "table must be a table"),
        ("top_features(models)", "not a list. Pass one model, such as models[0]."),
        ("top_features(models[0], 5, 0.5)", "Call top_features(model, n, relevance=, table=,"),
        ("project(models[0])", "Missing a required argument: 'table'."),
        ("align_topics(models[0])", "not a TopicModel. Put it in a list."),
        ("figures.flow(models)", "Pass what align_topics(models) returns."),
        ("embed(table, scale='yes')", "scale must be True or False, not 'yes'."),
        ("set_types(table, {'Age': 'numbr'})", "Did you mean 'number'?"),
    ],
)
def test_a_mistake_says_what_to_change(call, message, table, models):
    with pytest.raises(alto.InputError, match=re.escape(message)) as caught:
        eval(f"alto.{call}", {"alto": alto, "table": table, "models": models})
    assert isinstance(caught.value, TypeError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_k_is_not_suggested_from_the_table_as_it_was_before_a_filter(table):
    with pytest.raises(alto.InputError, match="Pass the table that they were fitted to"):
        alto.suggest_k(table, alto.fit_models(alto.prepare(table, top=10), [1, 2]))


def test_numpy_values_generators_and_nested_lists_are_accepted(table, models):
    counts = table.counts.toarray().tolist()
    fitted = alto.fit_models(counts, np.arange(1, 3), seed=np.int64(0))
    np.testing.assert_allclose(fitted[1].beta, models[1].beta)
    assert len(alto.align_topics(model for model in models).models) == 3
    assert set(alto.prepare(table, depth=1e3, exclude="Taxon 1").depths) == {1000}


def test_other_ways_to_write_a_number_a_switch_or_a_path_are_accepted(table, models, tmp_path):
    key = alto.figures.topic_key(alto.align_topics(models))
    features = alto.top_features(models[1], np.float64(2))
    assert len(features) == 4
    assert alto.figures.topic_bars(features, key, width=500.0) == alto.figures.topic_bars(
        features, key, width=500
    )
    scaled = alto.embed(table, scale=True).coordinates
    np.testing.assert_array_equal(alto.embed(table, scale=1).coordinates, scaled)
    numbered = pd.DataFrame(table.counts.toarray())
    assert "3" not in alto.prepare(numbered, exclude=3).features
    alto.save_analysis(models, PurePath(tmp_path, "a.alto"), table=table)
    assert alto.open_analysis(PurePath(tmp_path, "a.alto")).plan.ks == (1, 2, 3)


def test_the_reference_page_is_current():
    written = reference.PAGE.read_text(encoding="utf-8")
    assert written == reference.page(), "Run `python -m docs.reference`."


def test_the_reference_has_every_function_that_the_docs_import():
    text = "".join(path.read_text(encoding="utf-8") for path in reference.PAGE.parent.glob("*.md"))
    for module, names in re.findall(r"^from (alto_core\S+) import (.+)$", text, re.M):
        assert {f"{module}.{name}" for name in names.split(", ")} <= FUNCTIONS.keys()
