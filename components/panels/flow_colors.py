"""The ways to colour the flow. To add one, write a function and list it in `_NAMED`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from dash import html

from alto_core.analysis import answers
from alto_core.analysis.plan import k_range
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks.stability import stability
from alto_core.errors import InputError
from alto_core.figures.effects import effect_text, p_text
from alto_core.figures.palette import DIVERGING
from alto_core.insight import topic_values
from alto_core.insight.association import FALSE_DISCOVERY_RATE, effects_across_k
from alto_core.tables.column_types import to_dates, to_days
from alto_core.tables.wording import counted

from .. import ui
from ..screen.scene import COLUMN, Scene
from . import question

_MAX_LEVELS = 150


@dataclass(frozen=True)
class Options:
    """The URL fields that colour the flow.

    A new lasso selection overrides `flow_color`. When the user then picks another colouring,
    `flow_seen` records that selection, so that it no longer overrides.
    """

    flow_color: str = "topic"
    flow_level: str = ""
    flow_seen: str = ""
    find: str = ""


@dataclass(frozen=True)
class Coloring:
    """A hint and the `color_by` for `figures.flow`. With `pending`, both are temporary.

    `details` are more columns for the flow's exported table.
    """

    hint: ui.Node
    by: str | pd.Series
    pending: Pending | None = None
    details: pd.DataFrame | None = None


def choices(scene: Scene) -> tuple[dict[str, str], str]:
    """The colour menu and the current choice. A new selection or a search overrides the menu."""
    options = scene.options(Options)
    menu = {name: name.capitalize() for name in _NAMED}
    if answers.question_columns(scene.analysis):
        menu["effect"] = "Effect (from Groups)"
    menu |= scene.column_choices()
    if scene.samples is not None:
        menu["samples"] = "Selected samples"
        if options.flow_seen != scene.view.samples:
            return menu, "samples"
    if options.find.strip():
        return menu | {"search": "Search"}, "search"
    return menu, options.flow_color if options.flow_color in menu else "topic"


def coloring(scene: Scene) -> Coloring:
    choice = choices(scene)[1]
    if choice.startswith(COLUMN):
        return _column(scene, choice.removeprefix(COLUMN))
    return (_NAMED | {"samples": _samples, "search": _search, "effect": _effect})[choice](scene)


def levels(scene: Scene, column: str) -> tuple[list[str], str]:
    """A column's commonest levels, in order, and the chosen one. Numeric columns have none."""
    values = scene.variable(column)
    if values.dtype != "category":
        return [], ""
    sizes = values.value_counts(sort=False)
    found = sizes.index[sizes.rank(method="first", ascending=False) <= _MAX_LEVELS].tolist()
    level = scene.options(Options).flow_level
    return found, level if level in found else found[0]


def _column(scene: Scene, column: str) -> Coloring:
    models, values, level = scene.analysis.models, scene.variable(column), levels(scene, column)[1]
    if values.dtype != "category":
        means = topic_values.weighted_means(models, to_days(values).to_numpy())
        if values.dtype.kind == "M":
            hint = f"Darker topics occur in samples with a later {column}."
            return Coloring(hint, to_dates(means).rename(f"Mean {column}"))
        hint = f"Darker topics occur in samples with a higher {column}."
        return Coloring(hint, pd.Series(means, name=f"Mean {column}"))
    shares = topic_values.level_shares(models, values, level)
    hint = f"Darker topics come more from samples whose {column} is {level}."
    return Coloring(hint, _shares(shares, f"Share from {level}"))


def contrasts(scene: Scene) -> tuple[list[str], str]:
    """The comparisons that the question's column offers, and the chosen one."""
    try:
        tests = _effects(scene)
    except InputError:
        return [], ""
    return tests.attrs["contrasts"], tests["contrast"].iloc[0]


def _effects(scene: Scene) -> pd.DataFrame:
    analysis, asked = scene.analysis, question.shown(scene)
    design, contrast = answers.design_of(analysis, asked), scene.options(Options).flow_level
    return analysis.cached(effects_across_k, design, analysis.models, asked.column, contrast)


def _effect(scene: Scene) -> Coloring:
    try:
        tests = _effects(scene)
    except InputError as error:
        return Coloring(html.Strong(str(error), role="status"), "topic")
    asked, values = question.shown(scene), pd.Series(tests["effect"].array, name="Effect (points)")
    # The scale spans the intervals too, and at least 5 points, so that effects that are uncertain
    # or tiny do not look strong.
    reach = max(tests[["effect", "low", "high"]].abs().max().max(), 5)
    values.attrs = {
        "range": (-reach, reach),
        "ramp": DIVERGING,
        "marked": tuple(tests["found"]),
        "notes": tuple(
            effect_text(row) + (f", {p_text('q', row.q)}" if pd.notna(row.low) else "")
            for row in tests.itertuples()
        ),
    }
    names = set(scene.key["m"][tests["found"].to_numpy()])
    ks = tuple(model.n_fitted for model in scene.analysis.models if model.name in names)
    rate = f"at a {FALSE_DISCOVERY_RATE:.0%} false-discovery rate"
    found = f"Dots pass {rate}: at K = {k_range(ks)}." if ks else f"None passes {rate} at any K."
    hint = (
        f"{asked.column}, {tests['contrast'].iloc[0]}{asked.conditions}: purple topics are higher "
        f"and orange ones lower. {found}"
    )
    return Coloring(hint, values, details=tests.drop(columns="effect"))


def _samples(scene: Scene) -> Coloring:
    assert scene.samples is not None
    shares = topic_values.mean_memberships(scene.analysis.models, scene.samples)
    hint = f"Darker topics hold more of the {counted(len(scene.samples), 'selected sample')}."
    return Coloring(hint, _shares(shares, "Share of the selected samples"))


def _search(scene: Scene) -> Coloring:
    table, typed = scene.analysis.table, scene.options(Options).find.strip()
    columns = scene.analysis.cached(topic_values.match_features, table, typed)
    if not len(columns):
        words = f"Nothing in this table matches “{typed[:40]}”. Try part of a name."
        return Coloring(html.Strong(words, role="status"), "topic")
    what = table.labels[columns[table.totals[columns].argmax()]]
    if len(columns) > 1:
        what = f"the {len(columns):,} {table.feature_noun} that match, led by {what}"
    shares = topic_values.feature_shares(scene.analysis.models, columns)
    return Coloring(f"Darker topics hold more of {what}.", _shares(shares, f"Share of {typed}"))


def _stability(scene: Scene) -> Coloring:
    try:
        found = stability(scene.analysis)
    except Pending as pending:
        return Coloring("Coloured by topic until the refits are done…", "topic", pending)
    except InputError as error:
        return Coloring(html.Strong(str(error), role="status"), "topic")
    shares = (100 * found.topics["stability"]).rename("Stability (%)")
    shares.attrs["range"] = (0, 100)
    hint = f"Darker topics came back in more of {len(found.choices)} refits to half of the data."
    return Coloring(hint, shares)


def _shares(values: np.ndarray, name: str) -> pd.Series:
    """Shares as percentages. The colour scale starts at zero, so that pale means a small share."""
    percentages = pd.Series(100 * values, name=f"{name} (%)")
    percentages.attrs["range"] = (0, percentages.max() or 100)
    return percentages


_NAMED: dict[str, Callable[[Scene], Coloring]] = {
    "topic": lambda _: Coloring(
        "Each column is a model and each block a topic. Coloured ribbons are lines of descent, "
        "and grey ones weaker links. Click a topic or a ribbon.",
        "topic",
    ),
    "path": lambda _: Coloring(
        "Topics have one colour if they lead to the same topic of the last model.", "path"
    ),
    "coherence": lambda _: Coloring(
        "Darker topics recur more faithfully at other K; pale ones may be noise.", "coherence"
    ),
    "refinement": lambda _: Coloring(
        "Darker topics are the sole parents of topics at larger K; pale ones mix with others.",
        "refinement",
    ),
    "stability": _stability,
}
