"""Guess a metadata column's type from its text, and parse the text as that type."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd

from ...errors import InputError
from ..column_names import is_id, is_named, says
from ..column_types import FEW_NUMBERS, labels, value_texts, with_type
from ..ids import pattern
from ..levels import month_order, natural_order, visit_order
from ..numbers import WRITTEN, has_decimal_commas, is_written_number, numbers_or_nan
from ..wording import counted, listed, quoted
from . import dates

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null"])
# INSDC's terms for missing data, and a spreadsheet's errors. In a column of words they may be
# levels, but in a column of numbers they are missing values.
_MISSING_TERM = pattern(
    r"not (applicable|collected|provided)|missing(: .*)?|restricted access|#(DIV/0|VALUE|NUM|REF)!"
)
# Codes that only look like numbers: those with leading zeros or more digits than a float holds, and
# plate wells such as 1E5.
_CODE = re.compile(r"0\d+|\d{16,}|\d+E\d{1,2}")
# What a laboratory writes where it has no number, or no exact one.
_NO_VALUE = pattern(
    r"[<>≤≥~]=? ?([\d.,]+|l?lo[dq])|[\d.,]+ ?[?*]|n\.?[da]\.?|bdl|b?lo[dq]|[-–—?.]+|unknown"
)
# More levels than this are IDs, such as cell barcodes, and are not worth sorting.
MAX_SORTED_LEVELS = 2000
# In a column of numbers or dates, up to this share of the cells may be unexplained text.
_STRAY_SHARE = 0.2


class UndecidedDates(InputError):
    """Dates that can be read in more than one of `dates.ORDERS`."""

    def __init__(self, name: object, example: str, orders: Sequence[str]) -> None:
        ways = " or ".join(dates.ORDERS[order] for order in orders)
        types = " or ".join(f"date-{order}" for order in orders)
        self.question = f"{about(name)} are dates such as {quoted(example)} {ways}?"
        self.orders = tuple(orders)
        super().__init__(f"{self.question} Alto uses the column once you set its type to {types}.")


@dataclass(frozen=True, eq=False)
class Conventions:
    """How a file writes numbers and dates, from the text of its `columns`."""

    columns: Sequence[pd.Series]

    @cached_property
    def decimal_commas(self) -> bool:
        numeric = [
            words
            for words in map(_words, self.columns)
            if 2 * sum(map(bool, map(WRITTEN.fullmatch, words[:200]))) > len(words[:200])
        ]
        return has_decimal_commas({word for words in numeric for word in words})

    @cached_property
    def date_orders(self) -> set[str]:
        """The orders that every column of dates allows."""
        orders = set(dates.ORDERS)
        for column in filter(holds_dates, self.columns):
            orders &= set(dates.readings(_words(column)))
        return orders


def about(name: object) -> str:
    """The words that begin every note on a column, by which its notes can be found again."""
    return f"In column {quoted(name)},"


def guess(text: pd.Series, conventions: Conventions, *, may_be_number: bool = True) -> pd.Series:
    """A column of `labels` as the type that it seems to have. May raise UndecidedDates."""
    if holds_dates(text):
        try:
            values = to_dates(text, conventions)
        except UndecidedDates:
            raise
        except InputError:
            pass
        else:
            if _few_are_unparsed(unparsed_cells(text, values), values.count()):
                return values
    if may_be_number and _holds_numbers(text):
        with suppress(InputError):
            values = to_numbers(text, conventions)
            if _few_are_unparsed(unparsed_cells(text, values), values.count()):
                return values
    levels = list(text.cat.categories)
    if len(levels) > MAX_SORTED_LEVELS and not text.cat.ordered:
        return value_texts(text)
    if text.cat.ordered or levels != natural_order(levels):
        return text
    if visits := month_order(levels, text.name) or visit_order(levels, text.name):
        return with_type(labels(text, visits), "ordered")
    return value_texts(text)


def numbers_or_text(text: pd.Series) -> pd.Series:
    """Numbers if every cell is one, and otherwise text."""
    words = _words(text)
    if words and all(map(WRITTEN.fullmatch, words)) and not any(map(_CODE.fullmatch, words)):
        with suppress(InputError):
            if not unparsed_cells(text, numbers := to_numbers(text, Conventions([]))):
                return numbers
    return value_texts(text)


def to_numbers(text: pd.Series, conventions: Conventions) -> pd.Series:
    words = list(text.cat.categories)
    has_commas = any("," in word for word in words)
    numbers = numbers_or_nan(words, decimal_commas=has_commas and conventions.decimal_commas)
    if np.isnan(numbers).all():
        raise InputError(f"{about(text.name)} no cell is a number. It holds {listed(words, 3)}.")
    values = np.append(numbers, np.nan)[text.cat.codes]
    is_whole = (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
    return pd.Series(values.astype(np.int64) if is_whole else values, text.index, name=text.name)


def to_dates(text: pd.Series, conventions: Conventions, order: str = "") -> pd.Series:
    """In the `order` given, or else the one that the column or its file allows."""
    words = list(text.cat.categories)
    found = {order: dates.parse(words, order)} if order else dates.readings(words)
    if _differing(found.values()).any():
        found = {key: found[key] for key in found if key in conventions.date_orders} or found
    if (differs := _differing(found.values())).any():
        raise UndecidedDates(text.name, words[int(differs.argmax())], list(found))
    values = next(iter(found.values()))
    if not values.count():
        raise InputError(f"{about(text.name)} no cell is a date. It holds {listed(words, 3)}.")
    # A birth year written as 45 is 1945, not 2045.
    if says(text.name, r"\b(dob|born)\b|birth ?da|of birth"):
        is_short = [not re.search(r"\d{4}", word) for word in words]
        future = (values > pd.Timestamp.now()) & np.array(is_short)
        values = values.mask(future, values[future] - pd.DateOffset(years=100))
    taken = values.array.take(text.cat.codes.to_numpy(), allow_fill=True)
    return pd.Series(taken, text.index, name=text.name)


def unparsed_cells(text: pd.Series, values: pd.Series) -> list[str]:
    """The cells that could not be parsed, other than recognised ways to write "missing"."""
    lost = text[values.isna().to_numpy()].dropna()
    return [word for word in lost if word not in MISSING and not _MISSING_TERM.fullmatch(word)]


def unparsed_notes(text: pd.Series, values: pd.Series) -> list[str]:
    if not (cells := unparsed_cells(text, values)):
        return []
    noun = "date" if values.dtype.kind == "M" else "number"
    verb = "counts" if len(cells) == 1 else "count"
    return [
        f"{about(text.name)} {counted(len(cells), 'cell')} with no {noun} {verb} as missing: "
        f"{listed(dict.fromkeys(cells), 10)}."
    ]


def spelling_notes(text: pd.Series) -> list[str]:
    """A note on levels that differ only in spelling, such as "Placebo" and "placebo".

    Levels of one or two letters are passed over, since genotypes such as Aa and AA do differ.
    """
    spellings: dict[str, list[str]] = {}
    for level in text.cat.categories[:MAX_SORTED_LEVELS]:
        spellings.setdefault(normalize("NFKC", level).casefold().rstrip("."), []).append(level)
    alike = next((same for key, same in spellings.items() if len(same) > 1 and len(key) > 2), None)
    if not alike:
        return []
    return [
        f"{about(text.name)} {listed(alike)} are different levels. If they are one, spell them "
        "alike in the file."
    ]


def _words(text: pd.Series) -> list[str]:
    return [word for word in text.cat.categories if not _MISSING_TERM.fullmatch(word)]


def _split(text: pd.Series, is_value: Iterable[object]) -> tuple[pd.Series, list[str]]:
    """The cells whose level is flagged in `is_value`, and the others that are not missing."""
    values = text.where(np.array([*map(bool, is_value), False])[text.cat.codes])
    return values.dropna(), unparsed_cells(text, values)


def _few_are_unparsed(stray: list[str], values: int) -> bool:
    unexplained = sum(not _NO_VALUE.fullmatch(word) for word in stray)
    allowed = max(values >= 3, _STRAY_SHARE * (values + len(stray)))
    return len(stray) <= values and unexplained <= allowed


def _holds_numbers(text: pd.Series) -> bool:
    words = list(text.cat.categories)
    numbers, stray = _split(text, map(is_written_number, words))
    if numbers.empty or any(map(_CODE.fullmatch, words)):
        return False
    if not stray:  # IDs such as 1.1 and 1.10 would become one if they were read as numbers.
        return not (is_id(text.name) and _differ_in_last_zeros(words))
    # If the numbers are few and repeat, as in 1, 2, 3 and "control", the column is a category and
    # the word is one more level.
    distinct = numbers.nunique()
    is_measured = distinct > FEW_NUMBERS or distinct > max(2, len(numbers) / 2)
    is_label = is_id(text.name) or is_named(text.name, "sample|specimen")
    return is_measured and not is_label and _few_are_unparsed(stray, len(numbers))


def _differ_in_last_zeros(words: list[str]) -> bool:
    decimals = [word for word in words if re.fullmatch(r"\d+\.\d+", word)]
    return len(set(map(float, decimals))) < len(decimals)


def holds_dates(text: pd.Series) -> bool:
    is_named = says(text.name, r"\b(date|dob)\b|^(collected|sampled)( on)?$")
    are_dates = [dates.looks_like_date(w, numbers_too=is_named) for w in text.cat.categories]
    if not any(are_dates) or is_id(text.name):
        return False
    values, stray = _split(text, are_dates)
    return _few_are_unparsed(stray, len(values))


def _differing(readings: Iterable[pd.Series]) -> np.ndarray:
    """Which words the readings disagree on."""
    stamps = np.array([reading.to_numpy().view(np.int64) for reading in readings])
    return (stamps != stamps[0]).any(axis=0)
