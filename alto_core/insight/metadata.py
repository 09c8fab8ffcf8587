"""What kind of thing each metadata column is."""

import re

import pandas as pd

from ..tables.prepare import value_texts

# Numbers with no more distinct values than this are labels: batch 1, 2, 3.
_FEW_NUMBERS = 6
# Who was sampled, and failing that, who lives together.
_SUBJECTS = (
    "subject|subj|patient|participant|individual|person|donor|volunteer|infant|child|woman"
    "|mouse|rat|animal|pid|ptid|usubjid",
    "host|baby|mother|cage|litter|family|household|plot|tank",
)
_ID = "(id|identifier|no|num|number|code|name)"
_TIME = (
    r"\b(time|timepoint|tp|visit|date|age|gw|ga|gest\w*|dpi"
    r"|hours?|days?|weeks?|wk|months?|years?)\b"
)
_BATCH = r"\b(run|batch|plate|lane|flow ?cell|sequencer|extraction|barcode|primer|kit|library)\b"
_TECHNICAL = rf"{_BATCH}|\b(well|depth|reads)\b"
_OF_INTEREST = r"\b(outcome|diagnosis|disease|treatment|condition|group|arm|status|diet|case)\b"
_MAX_GROUPS = 12
# Labels that are this often distinct are IDs or descriptions, even if a few happen to repeat.
_DISTINCT = 0.9
# Repeats at one time are a design, such as body sites, from this share of the samples up.
_REPEATS = 0.1


def variable(column: pd.Series) -> pd.Series:
    """A metadata column as floats if it is a quantity, and otherwise as ordered categories."""
    if column.dtype.kind in "iuf" and column.nunique() > _FEW_NUMBERS and not _is_id(column.name):
        return column.astype(float)
    return labels(column)


def labels(column: pd.Series) -> pd.Series:
    """A metadata column as categories of text, in natural order."""
    codes, distinct = pd.factorize(column)
    values = pd.Series(distinct)
    texts = value_texts(values)
    in_order = texts[values.sort_values(key=_natural).index].unique()
    categories = pd.Categorical(texts, in_order).take(codes, allow_fill=True)
    return pd.Series(categories, column.index, name=column.name)


def usable_columns(metadata: pd.DataFrame | None) -> list[str]:
    """The columns that say something about groups of samples: neither constant nor mere IDs."""
    if metadata is None:
        return []
    return [
        name
        for name, column in metadata.items()
        if (distinct := column.nunique()) > 1
        and (
            distinct <= _DISTINCT * column.count()
            or (column.dtype.kind in "iuf" and not _is_id(name))
        )
    ]


def subject_or_likely(metadata: pd.DataFrame | None, said: str | None) -> str:
    """The subject column that the user `said`, or else the likely one. "" is none."""
    return (likely_subject(metadata) or "") if said is None else said


def likely_subject(metadata: pd.DataFrame | None) -> str | None:
    """The column that seems to say whose sample it is, if anyone was sampled more than once.

    A telling name decides. Failing that, it is a column of many labels that either fixes another
    column, as a person fixes their sex, or meets each time point once.
    """
    if metadata is None:
        return None
    ranked = subject_columns(metadata)
    for nouns in _SUBJECTS:
        if named := [name for name in ranked if _is_named(name, nouns)]:
            return named[0]
    if any(_is_named(name, _SUBJECTS[0]) for name in metadata):
        return None
    usable = usable_columns(metadata)
    times = [name for name in usable if _says(name, _TIME)]
    for name in ranked:
        is_label = metadata[name].dtype.kind not in "iuf" or _is_id(name)
        size = metadata[name].nunique()
        is_many = max(_FEW_NUMBERS, len(metadata) ** 0.5 / 4) <= size <= _DISTINCT * len(metadata)
        if is_label and is_many and not _says(name, f"{_TIME}|{_TECHNICAL}"):
            fixed = metadata[usable].groupby(metadata[name], observed=True).nunique().max() <= 1
            if any(metadata[other].nunique() < size for other in fixed.index[fixed]) or any(
                metadata.duplicated([name, time]).mean() < 0.05
                for time in times
                if metadata[time].nunique() < len(metadata) / 3
            ):
                return name
    return None


def subject_columns(metadata: pd.DataFrame) -> list[str]:
    """The columns that could name subjects, finest first: labels or whole numbers that repeat."""
    sizes = metadata.nunique().sort_values(ascending=False, kind="stable")
    return [
        name
        for name, size in sizes.items()
        if size < (column := metadata[name]).count()
        and (size > 1 or _is_named(name, _SUBJECTS[0]))
        and (column.dtype.kind != "f" or _is_id(name) or (column.dropna() % 1 == 0).all())
    ]


def grouping_columns(metadata: pd.DataFrame | None, subject: str = "") -> list[str]:
    """The usable columns but `subject`, best first: groups of interest lead, batches trail."""
    if metadata is None:
        return []

    def rank(name: str) -> tuple[bool, ...]:
        return *dullness(metadata[name]), _says(name, _TIME), metadata[name].dtype.kind in "iuf"

    return sorted((name for name in usable_columns(metadata) if name != subject), key=rank)


def dullness(column: pd.Series) -> tuple[bool, bool, bool]:
    """A sort key that puts a study's own question first, by the column's name and size."""
    many = column.nunique() > _MAX_GROUPS
    technical = _says(column.name, _TECHNICAL) or (many and _is_id(column.name))
    return technical, many, not _says(column.name, _OF_INTEREST)


def is_cohort(name: str) -> bool:
    """Whether a column's name says that its levels were collected apart. A body site's are not."""
    return _says(name, r"\b(cohort|study|cent(er|re)|country|data ?set|hospital)\b")


def is_batch(name: str) -> bool:
    """Whether a column's name says how samples were processed. "Depth" may be the sea's."""
    return _says(name, _BATCH)


def time_columns(metadata: pd.DataFrame, subject: str) -> list[str]:
    """The columns that could order a subject's samples, best first."""
    names = [
        name
        for name, column in metadata.items()
        if name != subject
        and not _is_id(name)
        and (column.dtype.kind in "iufM" or _says(name, _TIME))
    ]
    steps = metadata[names].groupby(metadata[subject], observed=True).nunique()
    return sorted(
        (name for name in names if steps[name].max() > 1),
        key=lambda name: (
            not _says(name, _TIME),
            _says(name, _TECHNICAL),
            _is_calendar_part(metadata, name),
            metadata[name].dtype.kind not in "iuf",
            -steps[name].mean(),
        ),
    )


def seems_a_time(column: pd.Series) -> bool:
    """By its name or type, or because its numbers repeat as visits do and weights do not."""
    repeats = 2 * column.nunique() <= column.count()
    return _says(column.name, _TIME) or column.dtype.kind == "M" or repeats


def course_split(metadata: pd.DataFrame, subject: str, time: str, names: list[str]) -> str | None:
    """Which of the columns `names` should divide subjects' time courses into panels.

    It is the one that best tells apart a subject's samples from one time, if there are many such.
    Otherwise it is the first that keeps each subject whole.
    """
    known = metadata.dropna(subset=[subject, time])
    repeats = known.duplicated([subject, time]).sum()
    if repeats >= _REPEATS * len(known):
        few = [name for name in names if known[name].nunique() <= _MAX_GROUPS]
        left = {name: known.duplicated([subject, time, name]).sum() for name in few}
        if left and min(left.values()) < repeats / 2:
            return min(left, key=left.__getitem__)
    whole = known[names].groupby(known[subject], observed=True).nunique().max() <= 1
    return next((name for name in names if whole[name]), None)


def time_variable(column: pd.Series) -> pd.Series:
    """A time axis: numbers as floats, dates as days from the first, and labels as categories."""
    if column.dtype.kind in "iuf":
        return column.astype(float)
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    if dates.count() < column.count():
        return variable(column)
    days = (dates - dates.min()) / pd.Timedelta(days=1)
    return days.rename(f"{column.name} (days from {dates.min():%Y-%m-%d})")


def _is_calendar_part(metadata: pd.DataFrame, name: str) -> bool:
    """Whether a column is one piece of a date. "Day" is, beside a month; alone, it counts days."""
    part = r"^(collection |sampl\w+ )?({})( collected)?$"
    values = pd.to_numeric(metadata[name].dropna(), errors="coerce")
    if _says(name, part.format("day|hour")):
        return values.max() <= 31 and any(_says(other, part.format("month")) for other in metadata)
    if _says(name, part.format("month")):
        return not (values.min() < 1 or values.max() > 12)
    if _says(name, part.format("year")):
        return values.min() > 1800
    return _says(name, r"\bof (the )?(day|week|month|year)$")


def _words(name: object) -> str:
    """A name in words: "host subject id" for host_subjectID, and "gw coll" for GWcoll."""
    return " ".join(re.findall(r"[A-Z]{2,}|[A-Z]?[a-z]+|[A-Z]", str(name))).lower()


def _says(name: object, pattern: str) -> bool:
    return bool(re.search(pattern, _words(name)))


def _is_named(name: object, nouns: str) -> bool:
    """Whether the name is such a noun and little else: "PatientID", but not "patient_age"."""
    return _says(name, rf"^(host |study |anonymi[sz]ed )?({nouns}) ?{_ID}?$|\b({nouns}) ?id$")


def _is_id(name: object) -> bool:
    return _says(name, r"\bid$") or _is_named(name, "|".join(_SUBJECTS))


def _natural(column: pd.Series) -> pd.Series:
    """Sort keys under which "Day 2" comes before "day 10"."""
    if column.dtype.kind in "iufb":
        return column
    keys = {
        value: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(value).casefold())
        for value in column.dropna().unique()
    }
    return column.astype(object).map(keys)
