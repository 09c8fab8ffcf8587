"""Which topics come back when the models are refitted."""

from contextlib import suppress

from alto_core import figures
from alto_core.analysis.tasks import stability
from alto_core.errors import InputError
from alto_core.figures.legend import topic_entries
from alto_core.figures.palette import MISSING
from alto_core.figures.refits import has_room_for_names
from alto_core.insight.stability import Stability
from alto_core.models.folds import samples_dealt
from alto_core.models.refits import REFITS

from ..screen.cards import Caption, Card, Drawing
from ..screen.scene import Scene

_OWNERS_ONLY = "Stability has not been computed yet. That happens when the owner opens this tab."


def _describe_halves(scene: Scene) -> str:
    subject = scene.analysis.subject
    whole = f"subjects ({subject})" if subject else "samples"
    if (dealt := samples_dealt(rest := scene.analysis.remainder)) < (rest.depths > 0).sum():
        whole += f", at most {dealt // 2:,} samples each"
    return f"random halves of the {whole}"


def _describe_votes(found: Stability) -> str:
    votes, n = found.choices["k"].value_counts(), len(found.choices)
    if votes.empty:
        return "none suggests a K"
    leaders = " and ".join(f"K{k}" for k in sorted(votes.index[votes == votes.max()]))
    return f"{leaders} {'leads' if 'and' not in leaders else 'lead'}, with {votes.max()} of {n}"


def _draw(scene: Scene) -> Drawing:
    try:
        is_ready = stability.is_ready(scene.analysis)
    except InputError as error:
        if scene.analysis.plan.imported or not (scene.editable and scene.analysis.subject):
            raise
        way_out = "To halve the samples instead, set the subject to None under Columns."
        raise InputError(f"{error} {way_out}") from None
    if not (is_ready or scene.editable):
        raise InputError(_OWNERS_ONLY)
    found = stability.stability(scene.analysis)
    topic = "fitted topic" if scene.model.held else "topic"
    hint = (
        f"Each tile is a {topic}, refitted {REFITS} times to {_describe_halves(scene)}. "
        "Pale topics are those on which other seeds or other halves of the data disagree. "
        f"Bars count the K that each refit suggests: {_describe_votes(found)}."
    )
    # Only refits that an earlier version stored can vote beyond the cap.
    most = scene.choice.held_out.max_k if scene.choice and scene.choice.held_out else None
    if most and (found.choices["k"] > most).any():
        hint += f" Votes beyond K{most} do not count: the table is too small for them."
    figure = figures.stability_grid(found, scene.key, model=scene.model.name, width=scene.pixels(1))
    votes = found.topics["n_topics"].map(found.choices["k"].value_counts()).fillna(0).astype(int)
    legend, note = [], hint
    if scene.chart_width:
        note += " A number is a topic's number in its model."
        if not has_room_for_names(scene.topics, scene.chart_width):
            legend = topic_entries(scene.topics.assign(color=MISSING))
            note += f" The legend names those of {scene.model.name}."
    return Drawing(
        hint,
        figure,
        lambda: found.topics.assign(refits_suggesting_this_size=votes),
        caption=Caption("Stability of topics", note, legend=legend, models=scene.model_names),
    )


def _suits(scene: Scene) -> bool:
    """Visitors cannot start the refits, so they see the card only once it has a result."""
    with suppress(InputError):
        return scene.editable or stability.is_ready(scene.analysis)
    return False


STABILITY = Card(
    "stability", "Stability", ("method", "model", "width"), _draw, span=6, suits=_suits
)
