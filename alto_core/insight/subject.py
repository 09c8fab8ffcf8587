"""Guess which metadata column says whose sample it is, from its name and from its values."""

import re
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from ..tables.column_names import SUBJECTS, TECHNICAL, TIME, is_id, is_named, says
from ..tables.column_types import DISTINCT, FEW_NUMBERS, is_marked_identifier, labels
from ..tables.metadata.parsing import holds_dates

# Names of columns whose values repeat for other reasons: places, kinds and measurements.
_OTHER = (
    r"\b(site|station|location|place|town|city|region|country|cent(er|re)|hospital|clinic|cohort"
    r"|project|arm|treatment|condition|diagnosis|disease|type|celltype|tissue|species|cluster"
    r"|leiden|louvain|res|annotation|description|comment|notes?|bmi|weight|height|length|score"
    r"|dose|distance|counts?|total)s?$"
)
# Values that show a column named "Subject" or "Patient" to hold the arms of a study.
_ARMS = r"(healthy )?(control|patient|case|donor|recipient)s?|healthy|yes|no|true|false"
# The share of subjects whose trait may vary, as a typing error would make it.
_ERRORS = 0.05
# Subjects meet each occasion twice at most this often, relative to chance.
_CLASHES = 0.25
# An occasion that is not named like a time, such as a body site, has at most this many levels.
_MAX_OCCASIONS = 12
# This many repeated codes are taken for subjects without other evidence.
_MANY_CODES = 20
# Larger tables are judged by the samples of some of their subjects.
_MAX_ROWS = 3000


def subject_or_likely(metadata: pd.DataFrame | None, said: str | None) -> str:
    """The subject column that the user chose, or the likely one if `said` is None. "" is none."""
    return (likely_subject(metadata) or "") if said is None else said


def likely_subject(metadata: pd.DataFrame | None) -> str | None:
    """The column that seems to say whose sample it is, if anyone was sampled more than once.

    A name such as "patient_id" decides, and so do values such as "mouse 3". Otherwise it is a
    column of many labels with few samples each, which either fixes other columns, as a person fixes
    their sex, or has each label once on each occasion. A batch, an arm or a cell type has few
    labels with many samples each.
    """
    if metadata is None:
        return None
    names = [name for name in subject_columns(metadata) if not _holds_arms(metadata[name])]
    for nouns in SUBJECTS:
        for name in names:
            if is_named(name, nouns) or _values_say(metadata[name], nouns):
                return name
    if any(is_named(n, SUBJECTS[0]) and c.nunique() == c.count() > 0 for n, c in metadata.items()):
        return None
    names = [name for name in names if _could_be_subject(metadata[name])]
    design = _Design(metadata) if names else None
    found = {name: rank for name in names if design and (rank := design.rank(name))}
    return max(found, key=found.__getitem__, default=None)


def subject_columns(metadata: pd.DataFrame) -> list[str]:
    """The columns that could name subjects, finest first: labels or whole numbers that repeat."""
    sizes = metadata.nunique().sort_values(ascending=False, kind="stable")
    return [
        name
        for name, size in sizes.items()
        if size < (column := metadata[name]).count()
        and not (
            column.dtype.kind == "M"
            or (is_marked_identifier(column) and holds_dates(labels(column)))
        )
        and (size > 1 or is_named(name, SUBJECTS[0]))
        and (column.dtype.kind != "f" or is_id(name) or _is_whole(column))
    ]


def _is_whole(column: pd.Series) -> bool:
    values = column.to_numpy(float, na_value=0)
    return bool(np.isfinite(values).all() and (values % 1 == 0).all())


def _some_values(column: pd.Series) -> list[str]:
    values = column.unique()
    return [str(value).removesuffix(".0") for value in values[pd.notna(values)][:200]]


def _share_matching(column: pd.Series, pattern: str) -> float:
    values = _some_values(column)
    return sum(bool(re.fullmatch(pattern, value, re.I)) for value in values) / len(values)


def _values_say(column: pd.Series, nouns: str) -> bool:
    """Whether the values are numbered nouns, such as "subject-1", and nothing more."""
    return _share_matching(column, rf"({nouns})[ _.#-]*\d+") > DISTINCT


def _holds_arms(column: pd.Series) -> bool:
    return column.nunique() > 1 and _share_matching(column, _ARMS) > 0.5


def _could_be_subject(column: pd.Series) -> bool:
    others = f"{TIME}|{TECHNICAL}|{_OTHER}"
    if says(column.name, others) or says(column.name, _OTHER.replace("s?$", " (id|name|code)$")):
        return False
    if not FEW_NUMBERS <= column.nunique() <= DISTINCT * column.count():
        return False
    if column.dtype.kind in "iuf":
        return column.min() >= 0
    # Values such as "Run 3" or "Week 2" say what they are, and descriptions have several words.
    values = _some_values(column)
    return sum(says(value, others) or value.count(" ") > 2 for value in values) < len(values) / 2


class _Design:
    """How the columns of the metadata nest in and cross each other."""

    def __init__(self, metadata: pd.DataFrame) -> None:
        self.metadata = metadata
        coded = {n: pd.factorize(c, sort=c.dtype.kind in "iufM")[0] for n, c in metadata.items()}
        self.codes = {name: codes for name, codes in coded.items() if codes.max() > 0}
        self.sizes = {name: codes.max() + 1 for name, codes in self.codes.items()}
        # Any pair of columns might fit by chance, so the level of 5% is shared among the pairs.
        self.log_level = np.log(0.05 / len(self.codes) ** 2)

    def rank(self, name: str) -> tuple[int, ...] | None:
        """How strongly a column looks like the subject, as a sort key. None if it does not."""
        column, codes, size = self.metadata[name], self.codes[name], self.sizes[name]
        filled = column.count()
        step = min(-(-filled // _MAX_ROWS), size // FEW_NUMBERS)
        rows = np.flatnonzero((codes >= 0) & (codes % step == 0))
        others = {n: c[rows] for n, c in self.codes.items() if n != name}
        who, is_many = codes[rows], size**2 >= filled
        is_number, is_code = column.dtype.kind in "iuf", _holds_codes(column)
        is_serial = is_number and _is_serial(column)
        traits = [
            other
            for other, values in others.items()
            if (self.sizes[other] < size or self.metadata[other].dtype.kind in "fM")
            and _log_chance_of_nesting(who, values) < self.log_level
            # A measurement also fixes the classes that are cut from it, as BMI fixes obesity.
            and (not is_number or is_code or is_serial or not _is_cut_from(who, values))
        ]
        is_crossed = any(
            _log_chance_of_crossing(who, occasion) < self.log_level
            for occasion in self._occasions(others, size if is_many else 0)
        )
        is_evident = is_code and size >= _MANY_CODES and size <= 0.75 * filled
        if not (is_crossed or (is_many and (traits or is_evident))):
            return None
        is_label = not is_number or is_code or is_serial or says(name, r"\b(id|no|num|number)$")
        could_be_label = is_label or _is_evenly_spread(column)
        if not (could_be_label or is_crossed):
            return None
        return could_be_label, len(traits), is_label, is_crossed, size

    def _occasions(self, others: dict[str, np.ndarray], size: int) -> list[np.ndarray]:
        """What a subject may meet once each: a time, a kind of sample, or a pair of the two.

        A kind counts alone only if it has fewer than `size` levels.
        """
        times = [n for n in others if says(n, TIME) or self.metadata[n].dtype.kind == "M"]
        kinds = [
            name
            for name in others
            if name not in times
            and self.sizes[name] <= _MAX_OCCASIONS
            and not says(name, TECHNICAL)
        ]
        found = [others[name] for name in (*times, *(n for n in kinds if self.sizes[n] < size))]
        for time, kind in product(times[:3], kinds[:10]):
            a, b = others[time], others[kind]
            found.append(np.where((a < 0) | (b < 0), -1, a * _MAX_OCCASIONS + b))
        return found


def _holds_codes(column: pd.Series) -> bool:
    """Whether the values look like "P017", or are long numbers that lie close together."""
    if column.dtype.kind not in "iuf":
        return _share_matching(column, r"[a-z_.-]*\d[\w.-]*") > DISTINCT
    values = np.unique(column.dropna().to_numpy(float))
    gaps = np.diff(values)
    # Unlike measurements, codes come in runs, with jumps between them.
    return bool(values[0] >= 100 and gaps.max() > 50 * np.median(gaps) and np.median(gaps) <= 10)


def _is_serial(column: pd.Series) -> bool:
    """Whether the values count 1, 2, 3 or 101, 102, 103, with about as many samples for each."""
    sizes = column.value_counts()
    first, last = sizes.index.min(), sizes.index.max()
    return first % 100 <= 1 and last - first < 1.2 * len(sizes) and sizes.std() < sizes.mean() / 3


def _is_evenly_spread(column: pd.Series) -> bool:
    """Whether the distinct values cover their range as random codes do, and measurements do not.

    This is the Kolmogorov-Smirnov test at the level of 5%.
    """
    values = np.unique(column.dropna().to_numpy(float))
    apart = (values - values[0]) / np.ptp(values) - np.linspace(0, 1, len(values))
    return bool(np.abs(apart).max() < 1.36 / np.sqrt(len(values)))


def _log_chance_of_nesting(who: np.ndarray, values: np.ndarray) -> float:
    """The log probability that shuffled `values` would be as constant within each of `who`."""
    who, values = who[values >= 0], values[values >= 0]
    if not len(who):
        return 0.0
    one = np.zeros(who.max() + 1, int)
    one[who] = values
    sizes, varies = np.bincount(who), np.bincount(who, values != one[who]) > 0
    repeated = (sizes > 1).sum()
    if not repeated or varies.sum() > _ERRORS * repeated:
        return 0.0
    log_shares = np.log(np.unique(values, return_counts=True)[1] / len(values))
    size, count = np.unique(sizes[(sizes > 1) & ~varies], return_counts=True)
    constant = count @ special.logsumexp(np.outer(size, log_shares), axis=1)
    return float(constant + varies.sum() * np.log(repeated))


def _log_chance_of_crossing(who: np.ndarray, occasion: np.ndarray) -> float:
    """The log probability that shuffled occasions would repeat as seldom within each of `who`."""
    who, occasion = who[occasion >= 0], occasion[occasion >= 0]
    if not (pairs := _equal_pairs(who)):
        return 0.0
    chance = _equal_pairs(occasion) / (len(who) * (len(who) - 1) / 2)
    clashes = _equal_pairs(who * (occasion.max() + 1) + occasion)
    if clashes > _CLASHES * chance * pairs:
        return 0.0
    return float(np.log(max(special.bdtr(clashes, pairs, chance), 1e-300)))


def _equal_pairs(codes: np.ndarray) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _is_cut_from(number: np.ndarray, values: np.ndarray) -> bool:
    """Whether each of `values` covers one stretch of `number`, give or take an exception."""
    ordered = values[np.argsort(number, kind="stable")]
    ordered = ordered[ordered >= 0]
    return int(np.count_nonzero(np.diff(ordered))) <= len(np.unique(ordered)) + 1
