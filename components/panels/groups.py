"""The answer to the question, topic by topic: each effect, and the shares that lie behind it."""

from dataclasses import replace

import pandas as pd
from dash import html

from alto_core import figures
from alto_core.analysis import answers
from alto_core.analysis.question import Question
from alto_core.errors import InputError
from alto_core.figures.effects import effect_text, topic_effects
from alto_core.figures.key import with_names
from alto_core.figures.shares import MAX_DOTS
from alto_core.insight import groups
from alto_core.insight.association import FALSE_DISCOVERY_RATE
from alto_core.insight.effects import MIN_SUBJECTS, WITHIN
from alto_core.tables.column_types import is_quantity
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from ..screen.view import names
from . import flow_colors, question


def _observation_noun(scene: Scene) -> str:
    return "subject" if scene.analysis.subject else "sample"


def _draw_effects(scene: Scene) -> Drawing:
    asked = question.shown(scene)
    tests = answers.topic_answers(scene.analysis, scene.model.name, asked)
    found = (tests["q"] <= FALSE_DISCOVERY_RATE).sum()
    hint = (
        f"Lines are 95% intervals. {found} of {counted(len(tests), 'topic')} passed at a "
        f"{FALSE_DISCOVERY_RATE:.0%} false-discovery rate (filled)."
    )
    if tests["q"].isna().all():
        hint = f"With under {MIN_SUBJECTS} {_observation_noun(scene)}s a side, there is no test."
    elif "caution" in tests:
        hint += " Tests that involve a selection may be circular."
    if tests["contrast"].str.endswith(" vs the rest").any():
        hint += " Each row shows the level that stands out most; q is for all levels."
    figure = topic_effects(
        tests, scene.topics, level=FALSE_DISCOVERY_RATE, topic=scene.topic, width=scene.pixels(0.5)
    )
    return Drawing(
        f"{hint} Click a topic.",
        figure,
        lambda: _with_question(with_names(tests.drop(columns="m"), scene.topics), asked),
        caption=Caption(
            f"Topics' shares by {asked.column}{asked.conditions}", hint, has_shares=True
        ),
    )


def _with_question(frame: pd.DataFrame, asked: Question) -> pd.DataFrame:
    return frame.assign(question=asked.column + asked.conditions)


def _effect_controls(scene: Scene) -> list[ui.Node]:
    if flow_colors.choices(scene)[1] == "effect":
        return [ui.view_button("Colour the flow by topic", "quiet", flow_color="", flow="")]
    view = {"flow_color": "effect", "flow_level": "", "find": "", "flow_seen": scene.view.samples}
    return [ui.view_button("Show across K", "quiet", None, flow="open", **view)]


def _share_controls(scene: Scene) -> list[ui.Node]:
    return [ui.view_button("Show all topics", "quiet", topic="", versus="")] if scene.topic else []


def _draw_shares(scene: Scene) -> Drawing:
    asked, topic, width = question.shown(scene), scene.topic, scene.pixels(0.5)
    design, column = answers.design_of(scene.analysis, asked), asked.column
    # The chart has the samples that the test has.
    values = design.variable(column).where(design.is_complete())
    shares = groups.subject_shares(
        scene.model.shares[design.rows], values, subjects=design.subjects
    )
    means, numeric = groups.group_means(shares), is_quantity(values)
    where, noun = "range" if numeric else "group", _observation_noun(scene)
    observed = ", before adjustment" if asked.adjust else ""
    plain = replace(asked, adjust=())
    if not topic:
        sizes = "" if numeric else " (its size in brackets)"
        hint = f"The average {noun} in each {where}{sizes}{observed}."
        if scene.model.coverage is not None:
            hint += " The gap is what was left out."
        figure = figures.group_composition(means, scene.topics, column=column, width=width)
        return Drawing(
            f"{hint} Click a topic.",
            figure,
            lambda: _with_question(with_names(means, scene.topics), plain),
            caption=Caption(f"Topics by {column}{plain.conditions}", hint, has_shares=True),
        )
    words = (
        f"Each dot is a {noun} in one {where}, and black is the mean with its 95% interval"
        f"{observed}."
    )
    if len(shares) > MAX_DOTS:
        words += f" Showing {MAX_DOTS:,} dots."
    figure = figures.group_shares(shares, means, scene.topics, topic, column=column, width=width)

    def table() -> pd.DataFrame:
        rows = shares[topic].rename("share").reset_index()
        return _with_question(with_names(rows.assign(k=topic), scene.topics), plain)

    effect, title = _effect_sentence(scene, topic), f"One topic by {column}{plain.conditions}"
    caption = Caption(title, f"{words} {effect}", topic=topic, has_shares=True)
    finding = html.Strong(effect, className="finding") if effect else None
    return Drawing([finding, words], figure, table, caption=caption)


def _effect_sentence(scene: Scene, topic: int) -> str:
    """The topic's effect, and what makes it differ from the gap between the chart's means."""
    asked = question.shown(scene)
    try:
        row = answers.topic_answers(scene.analysis, scene.model.name, asked).iloc[topic - 1]
    except InputError:
        return ""  # The question's own card says why.
    how = ", comparing each subject's own samples" if row.design == WITHIN else ""
    adjusted = replace(asked, where={}).conditions
    return f"{asked.column}, {row.contrast}: {effect_text(row)} points{adjusted}{how}."


_NEEDS = (*SELECTION, *question.FIELDS, "width")
EFFECTS = Card(
    "effects",
    "Effect on each topic",
    (*_NEEDS, "samples", *names(flow_colors.Options)),
    _draw_effects,
    _effect_controls,
)
GROUP_SHARES = Card("group-shares", "Topics by group", _NEEDS, _draw_shares, _share_controls)
