"""An analysis's visits and transitions, as tables and as a paragraph of methods."""

import pandas as pd

from ..errors import InputError
from ..insight.visits import Timeline, count_transitions, likely_timeline, visit_shares
from ..tables.wording import counted
from .analysis import Analysis


def timeline(analysis: Analysis, by: str | None = None) -> Timeline:
    """The columns that make visits. `by` groups them, in place of the plan's `visits_by`."""
    metadata, subject, time = analysis.table.metadata, analysis.subject, analysis.time
    if metadata is None or not (subject and time):
        raise InputError(
            "To follow subjects over time, mark the subject and the time under Columns."
        )
    by = analysis.plan.visits_by if by is None else by
    by = by if by in ("", *metadata) else None
    return analysis.cached(likely_timeline, metadata, subject, time, by)


def visits(analysis: Analysis, model: str, by: str | None = None) -> pd.DataFrame:
    """A model's `visit_shares`."""
    line = timeline(analysis, by)
    return analysis.cached(visit_shares, analysis.table, analysis.model(model), line)


def transition_table(analysis: Analysis, model: str, by: str | None = None) -> pd.DataFrame:
    """A model's `transitions`."""
    return analysis.cached(count_transitions, visits(analysis, model, by), timeline(analysis, by))


def transitions_paragraph(analysis: Analysis, model: str) -> str:
    """How the model's transitions were counted, or "" if there are none."""
    try:
        found, counts = visits(analysis, model), transition_table(analysis, model)
    except InputError:
        return ""
    line, timed = timeline(analysis), found[found["time"].notna()]
    sentences = [f"The samples of each subject ({line.subject}) were ordered by {line.time}."]
    if line.site:
        sentences.append(f"Each {line.site} was followed separately.")
    if averaged := (timed["n"] > 1).sum():
        sentences.append(
            f"Samples taken at the same time were averaged ({counted(averaged, 'visit')})."
        )
    if lost := len(analysis.table.samples) - timed["n"].sum():
        sentences.append(
            f"We left out {counted(lost, 'sample')} without a subject, a time or usable counts."
        )
    grouped = f", by {line.by} at the earlier visit" if line.by else ""
    sentences.append(
        f"At K = {analysis.model(model).n_fitted}, a visit's dominant topic was the one with the "
        f"largest share. We counted {counted(counts['count'].sum(), 'transition')} from one "
        f"visit's dominant topic to the next's, whatever the interval between them{grouped}."
    )
    if analysis.table.coverage is not None:
        sentences.append(
            "Visits in which the left-out features were larger formed a further state."
        )
    return " ".join(sentences)
