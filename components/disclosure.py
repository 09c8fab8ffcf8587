"""What other people will get of an analysis, as the Share and Report dialogs list it."""

from collections.abc import Callable, Collection

from dash import html

from alto_core.analysis import references
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.exposure import exposed, exposed_ids
from alto_core.analysis.tasks import cohort, markers, projection
from alto_core.tables.wording import counted, joined

from . import ui
from .screen.scene import Scene

NEUTRAL = "neutral-ids"
# What each attached table is called, and what one of its rows is.
_ATTACHED = {
    cohort.ROLE: ("the second study", "sample"),
    projection.ROLE: ("the new samples", "sample"),
    references.ROLE: ("the references", "composition"),
    markers.ROLE: ("the gene sets", "set"),
}
# Makes the payload of a click that turns a role, or NEUTRAL, on or off.
Payload = Callable[[str, bool], object]


def choices(analysis: Analysis, on: Collection[str], target: str, payload: Payload) -> ui.Node:
    """A switch for neutral IDs, and one for each attached table."""
    labels = {NEUTRAL: "Replace sample and subject IDs with neutral ones"}
    labels |= {role: f"Include {_named(analysis, role)}" for role in analysis.attached}
    switches = [
        ui.switch(label, key in on, target, payload(key, key not in on))
        for key, label in zip(labels, _worded(analysis, labels.values()), strict=True)
    ]
    return html.Div(switches, className="switches")


def of_link(analysis: Analysis, on: Collection[str]) -> ui.Node:
    table, plan = analysis.table, analysis.plan
    taxonomy = "" if table.taxonomy is None else ", with their taxonomy or annotations"
    given = [
        f"The counts of {table.size}{taxonomy}.",
        "Every model, chart and test, your topic names, and the methods text with your filters.",
        *_of_samples(analysis, on, "Every metadata column"),
        *_of_tour(analysis, on),
    ]
    if table.embeddings:
        given.append(f"The maps that came with your file: {joined(list(table.embeddings))}.")
    given += _of_files(analysis, on)
    for role in (role for role in analysis.attached if role in on):
        other, noun = analysis.attached[role], _ATTACHED[role][1]
        rows = f"its {counted(len(other.samples), noun)} in full, with their "
        rows += "IDs" if noun == "sample" else "names"
        needed = [] if other.metadata is None or role != cohort.ROLE else list(other.metadata)
        columns = [name for name in needed if name in (analysis.subject, plan.fit.batch)]
        more = f" and {joined(columns)}" if columns else ""
        given.append(f"Of {_named(analysis, role)}: {rows}{more}.")
    left_out = "Your files, or the samples and counts that your filters left out."
    return _lists(_worded(analysis, given), _withheld(analysis, on, left_out))


def of_report(analysis: Analysis, on: Collection[str]) -> ui.Node:
    return _lists(*report_lines(analysis, on))


def report_lines(analysis: Analysis, on: Collection[str]) -> tuple[list[str], list[str]]:
    """What the readers of a report get, and what they do not."""
    given = [
        "The charts and tests, with each sample's topics, fit and place on the map.",
        "Your topic names, and the methods text with your filters.",
        *_of_samples(analysis, on, "What the charts and tests show of these columns"),
        *_of_selections(analysis),
        *_of_tour(analysis, on),
        *_of_files(analysis, on),
    ]
    for role in (role for role in analysis.attached if role in on):
        what = "The IDs and topics of" if role == projection.ROLE else "The results for"
        given.append(f"{what} {_named(analysis, role)}.")
    return _worded(analysis, given), _withheld(analysis, on, "The table of counts.")


def _worded(analysis: Analysis, lines: Collection[str]) -> list[str]:
    wording = Scene(analysis, {}).wording
    return [wording.sentence(line) if wording else line for line in lines]


def _named(analysis: Analysis, role: str) -> str:
    return f"{_ATTACHED[role][0]} “{analysis.plan.attached[role]}”"


def _of_selections(analysis: Analysis) -> list[str]:
    return ["Which samples are in each kept selection."] if analysis.plan.selections else []


def _tour_steps(analysis: Analysis, on: Collection[str]) -> int:
    return len(exposed(analysis, on, neutral_ids=False).plan.tour)


def _of_tour(analysis: Analysis, on: Collection[str]) -> list[str]:
    if not (steps := _tour_steps(analysis, on)):
        return []
    words = f"{counted(steps, 'step')} of your tour, with each view and sentence."
    if NEUTRAL in on:
        words += " IDs in them are replaced, and a number or letter that could be one becomes [ID]."
    return [words]


def _of_files(analysis: Analysis, on: Collection[str]) -> list[str]:
    if NEUTRAL in on or not (analysis.plan.files or analysis.plan.model_files):
        return []
    return ["The names of your files, and your corrections to how they were read."]


def _of_samples(analysis: Analysis, on: Collection[str], metadata: str) -> list[str]:
    table = analysis.table
    columns = [] if table.metadata is None else list(table.metadata)
    if NEUTRAL not in on:
        subject = analysis.subject
        subjects = f", and the subjects' IDs in the column “{subject}”" if subject else ""
        ids = f"Every sample's ID, such as {table.samples[0]}{subjects}."
    else:
        neutral = exposed_ids(analysis, on)
        names = joined([f"“{name}”" for name in neutral.columns])
        replaced = f", and neutral values in {names}" if neutral.columns else ""
        ids = f"Neutral IDs, such as {neutral.table.samples[0]}{replaced}."
        if columns := [neutral.column(name) for name in columns if name not in neutral.columns]:
            ids += " Other columns, such as dates, could still identify someone."
            metadata = metadata.replace("Every ", "Every other ")
    return [ids, *([f"{metadata}: {joined(columns)}."] if columns else [])]


def _withheld(analysis: Analysis, on: Collection[str], first: str) -> list[str]:
    hidden = [_named(analysis, role) for role in analysis.plan.attached if role not in on]
    lines = [first, *([f"Anything of {joined(hidden)}."] if hidden else [])]
    if steps := len(analysis.plan.tour) - _tour_steps(analysis, on):
        lines.append(f"{counted(steps, 'step')} of your tour, whose view they could not have.")
    if any(table.is_text for table in (analysis.table, *analysis.attached.values())):
        lines.append("The text of any document. Counts do say which words each one uses.")
    return _worded(analysis, lines)


def _lists(given: list[str], withheld: list[str]) -> ui.Node:
    parts = []
    for title, lines in (("Others get", given), ("They do not get", withheld)):
        parts += [html.H3(title), html.Ul(list(map(html.Li, lines)), className="notes")]
    return html.Div(parts, className="disclosure")
