"""Which metadata columns are worth testing, and which names the time."""

import pandas as pd

from ..tables.column_names import BATCH, TECHNICAL, TIME, is_id, says
from ..tables.column_types import (
    DISTINCT,
    is_marked_identifier,
    labels,
    type_of,
    variable,
)
from ..tables.levels import visit_order

# Names of what a study is about. The second kind also suits a side note, such as a smoking status.
_OF_INTEREST = r"\b(outcome|diagnosis|disease|treatment|arm|case)\b"
_MAYBE_OF_INTEREST = r"\b(condition|group|status|diet)\b"
# Dates of record keeping, such as the SRA's create_date, say nothing of when a sample was taken.
_CLERICAL = r"\b(create|release|upload|submi|update|modif|publi|sequenc|extract)\w* (date|time)\b"
_MAX_GROUPS = 12


def usable_columns(metadata: pd.DataFrame | None) -> list[str]:
    """The columns that say something about groups of samples: neither constant nor all distinct."""
    if metadata is None:
        return []
    return [
        name
        for name, column in metadata.items()
        if (distinct := column.nunique()) > 1
        and (distinct <= DISTINCT * column.count() or type_of(column) in ("number", "date"))
    ]


def grouping_columns(metadata: pd.DataFrame | None, subject: str = "") -> list[str]:
    """The columns to group samples by: the usable ones, except `subject` and identifiers.

    Columns such as a diagnosis come first, and technical ones such as a batch come last.
    """
    if metadata is None:
        return []

    def rank(name: str) -> tuple[bool, ...]:
        column = metadata[name]
        return *_interest_rank(column), says(name, TIME), column.dtype.kind in "iufM"

    names = [name for name in usable_columns(metadata) if name != subject]
    return sorted((name for name in names if type_of(metadata[name]) != "identifier"), key=rank)


def _interest_rank(column: pd.Series) -> tuple[bool, ...]:
    """A sort key that puts first the columns that a study is most likely to be about.

    Technical columns sort last, and before them columns with many levels. Among equals, a name such
    as "diagnosis" or "treatment" comes first.
    """
    many = column.nunique() > _MAX_GROUPS
    technical = says(column.name, TECHNICAL) or (many and is_id(column.name))
    return (
        technical,
        many,
        not says(column.name, _OF_INTEREST),
        not says(column.name, f"{_OF_INTEREST}|{_MAYBE_OF_INTEREST}"),
    )


def is_cohort(name: str) -> bool:
    """Whether a column's name says that its levels were collected separately, as studies are.

    "Site" does not count, because it may be a body site.
    """
    return says(name, r"\b(cohort|study|cent(er|re)|country|data ?set|hospital)\b")


def is_batch(name: str) -> bool:
    """Whether a column's name says how samples were processed.

    "Depth" does not count, because it may be a depth of water.
    """
    return says(name, BATCH)


def time_columns(metadata: pd.DataFrame, subject: str) -> list[str]:
    """The columns that could order a subject's samples, best first."""
    names = [
        name
        for name, column in metadata.items()
        if name != subject
        and not is_id(name)
        and not says(name, _CLERICAL)
        and not is_marked_identifier(column)
        and (column.dtype.kind in "iufM" or _is_called_time(column))
    ]
    steps = metadata[names].groupby(metadata[subject], observed=True).nunique()
    return sorted(
        (name for name in names if steps[name].max() > 1),
        key=lambda name: (
            not _is_called_time(metadata[name]),
            says(name, TECHNICAL),
            _is_calendar_part(metadata, name),
            # An age in whole years is the same at most visits.
            says(name, r"\bage$"),
            metadata[name].dtype.kind not in "iuf",
            -steps[name].mean(),
        ),
    )


def likely_time(metadata: pd.DataFrame | None, subject: str) -> str:
    """The column that seems to say when each of a subject's samples was taken, or ""."""
    if metadata is None or not subject or not (names := time_columns(metadata, subject)):
        return ""
    best = metadata[names[0]]
    if _is_called_time(best):
        return names[0]
    # Any other column counts only if its values repeat and start near zero, as visit numbers do and
    # measurements such as weights or read lengths do not.
    starts_low = best.min() <= max(1, best.max() / 4)
    return names[0] if starts_low and 2 * best.nunique() <= best.count() else ""


def _is_called_time(column: pd.Series) -> bool:
    """Whether its name or its values say that a column is a time."""
    if says(column.name, TIME) or column.dtype.kind == "M":
        return True
    return type_of(column) == "ordered" and bool(
        visit_order(list(labels(column).cat.categories), column.name)
    )


def time_variable(column: pd.Series) -> pd.Series:
    """A column as a time axis. Unlike in `variable`, a few distinct numbers stay numbers."""
    return column.astype(float) if column.dtype.kind in "iuf" else variable(column)


def _is_calendar_part(metadata: pd.DataFrame, name: str) -> bool:
    """Whether a column holds one part of a calendar date, rather than time elapsed.

    "Day" is such a part only if there is also a month column.
    """
    part = r"^(collection |sampl\w+ )?({})( collected)?$"
    values = pd.to_numeric(labels(metadata[name]).cat.categories.to_series(), errors="coerce")
    if says(name, part.format("day|hour")):
        return values.max() <= 31 and any(says(other, part.format("month")) for other in metadata)
    if says(name, part.format("month")):
        return not (values.min() < 1 or values.max() > 12)
    if says(name, part.format("year")):
        return values.min() > 1800
    return says(name, r"\bof (the )?(day|week|month|year)$")
