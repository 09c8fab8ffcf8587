"""Dates as spreadsheets write them. pandas is given explicit formats, so it never guesses."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from ..ids import pattern
from ..wording import listed

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d\d)"
_DATE = pattern(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?){_YEAR}"
    rf"|(?:{_DAY}|\d{{4}})[-/. ]*{_MONTH}[a-z]*[-/., ]*{_YEAR}"
    rf"|{_MONTH}[a-z]*[-/. ]+{_DAY}[-/., ]+{_YEAR}|(?:19|20)\d{{6}})"
    r"(?:(?:T|,? +)(?P<time>\d\d?:\d\d[\d:.]*\s?(?:[ap]m)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?))?"
)
_PLAIN_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d")
_FORMATS = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
# A year of two digits is from 1950 to 2049.
_LAST_SHORT_YEAR = 2049
# A spreadsheet's own number for a date from 1954 to 2064: days since `_SERIAL_ORIGIN`.
_SERIAL = re.compile(r"[2-5][0-9]{4}(?:\.[0-9]+)?")
_SERIAL_ORIGIN = pd.Timestamp("1899-12-30")
# MARCH1, SEPT2, DEC1 and OCT4, after a spreadsheet has opened them.
_GENE_AS_DATE = pattern(
    r"\d\d?-(mar|sep|dec|oct)|(mar|sep|dec|oct)-\d\d|\d{4}-(03|09|10|12)-[01]\d"
    r"|[01]?\d[/.][01]?\d[/.]\d{4}"
)


def looks_like_date(word: str, *, numbers_too: bool = False) -> bool:
    """Whether a word looks like a date.

    20210902 and the serial 44441 could be ordinary numbers, so they count only with `numbers_too`.
    """
    if _SERIAL.fullmatch(word):
        return numbers_too
    return bool(_DATE.fullmatch(word)) and (numbers_too or not word.isdigit())


def readings(words: Sequence[str]) -> dict[str, pd.Series]:
    """The words parsed as dates in each of the `ORDERS`, with NaT for those that fail.

    Only the orders that parse the most words are returned.
    """
    found = {order: parse(words, order) for order in ORDERS}
    most = max(dates.count() for dates in found.values())
    return {order: dates for order, dates in found.items() if dates.count() == most}


def parse(words: Sequence[str], order: str) -> pd.Series:
    """The words as dates. `order` applies to those such as 2/9/2021. Time zones become UTC."""
    parts = pd.Series(words, dtype=object).str.extract(f"^{_DATE.pattern}$", flags=re.IGNORECASE)
    written = parts["day"].fillna("")
    days = written.map(_spaced)
    dates = pd.Series(pd.NaT, days.index, "datetime64[ns]")
    for form in (*_PLAIN_FORMATS, *_FORMATS[order]):
        # Spreadsheets write a short year first only between hyphens, as in 21-09-02.
        shape = r"\d\d-\d\d-\d\d" if form.startswith("%y") else ".+"
        todo = days[dates.isna() & written.str.fullmatch(shape)]
        read = pd.to_datetime(todo, format=form, errors="coerce").dropna()
        if "%y" in form:
            read = read.mask(read.dt.year > _LAST_SHORT_YEAR, read - pd.DateOffset(years=100))
        read = read[read.between(pd.Timestamp.min, pd.Timestamp.max)]
        dates.loc[read.index] = read
    for row, word in enumerate(words):
        if _SERIAL.fullmatch(word):
            dates[row] = _SERIAL_ORIGIN + pd.Timedelta(seconds=round(float(word) * 86_400))
    clock = "2000-01-01 " + parts["time"].fillna("00:00")
    times = pd.to_datetime(clock, format="mixed", errors="coerce", utc=True)
    return dates + (times - pd.Timestamp("2000-01-01", tz="UTC"))


def gene_date_notes(features: Iterable[str]) -> list[str]:
    """A note on the feature IDs that are dates, if the others are not."""
    names = list(features)
    dates = list(filter(_GENE_AS_DATE.fullmatch, names))
    if not 0 < len(dates) <= len(names) / 2:
        return []
    return [
        f"Some feature IDs are dates: {listed(dates)}. Spreadsheets turn gene names such as MARCH1 "
        "and SEPT2 into dates. Their counts were kept; restore the names from the original file."
    ]


def _spaced(day: str) -> str:
    """A date as parts separated by spaces.

    "2nd September, 2021" gives "2 Sep 2021", and "20210902" gives "2021 09 02".
    """
    day = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", day)
    return " ".join(re.findall(rf"(?i)\d+|{_MONTH}", day))
