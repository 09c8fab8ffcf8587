"""The order of a category's levels."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from .column_names import TIME, is_id, says
from .ids import pattern

_DAYS = {
    r"min(ute)?s?": 1 / 1440,
    r"h|hrs?|hours?|hpi": 1 / 24,
    r"d|days?|dpi": 1,
    r"w|wks?|weeks?|wpi": 7,
    r"m|mos?|mths?|months?": 365.25 / 12,
    r"y|yrs?|years?": 365.25,
    # A numbered visit has no duration. Counting each as one day puts it after the baseline and the
    # visit before.
    r"v|visit|t|tp|time.?point": 1,
}
# Named stages of a study. Each has a day to sort by, and a rank among the levels of that day.
_STAGES = {
    r"screen(ing)?": (-math.inf, 0),
    r"run.?in": (-math.inf, 1),
    r"enroll?ment": (0, -3),
    r"(pre|before)([ _-]?(treatment|dose|op|intervention))?": (0, -2),
    r"base.?line|bl|birth": (0, -1),
    r"during|mid|on.treatment": (math.inf, 0),
    r"end.of.treatment|eot": (math.inf, 1),
    r"(post|after)([ _-]?(treatment|dose|op|intervention))?": (math.inf, 2),
    r"follow.?up": (math.inf, 3),
    r"end(.of.study)?|eos|final": (math.inf, 4),
}
_MONTH_FORMATS = ("%b %y", "%b %Y", "%B %Y", "%Y %m", "%m %Y")
_AMOUNT = r"(?P<amount>\d+(\.\d+)?)"
_STEPS = (
    pattern(rf"(?P<unit>[a-z]+([ _]point)?)[ _.]?(?P<sign>[-+]?){_AMOUNT}"),
    pattern(rf"(?P<sign>[-+]?){_AMOUNT}[ _-]?(?P<unit>[a-z]+)"),
)


def natural_order(levels: Iterable[str]) -> list[str]:
    """Numbers by value, and then words, with "Day 2" before "day 10"."""

    def key(level: str) -> tuple[float, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), level.casefold())
        with suppress(ValueError):
            if math.isfinite(number := float(level)):
                return number, padded
        return math.inf, padded

    return sorted(levels, key=key)


def month_order(levels: list[str], name: object) -> list[str] | None:
    """The levels in time order, if all are months of a year, such as Jan-21 or 2021-03."""
    if len(levels) < 2 or is_id(name):
        return None
    for form in _MONTH_FORMATS:
        with suppress(ValueError):
            months = {m: datetime.strptime(re.sub("[-/]", " ", m), form) for m in levels}
            if all(1900 < month.year < 2100 for month in months.values()):
                return sorted(levels, key=months.__getitem__)
    return None


def visit_order(levels: list[str], name: object) -> list[str] | None:
    """The levels in time order, if they are visits. A few others, such as "Extra", come last."""
    # Levels such as M1 or D2 may be mice or donors, so a unit must be spelled out somewhere, or the
    # column must be named like a time.
    is_spelled_out = any(
        re.search("(?i)[a-z]{2}", level) and _visit_time(level) for level in levels[:50]
    )
    if not (is_spelled_out or says(name, TIME)):
        return None
    # In "Week-2" the hyphen is a minus sign only if other levels do without one.
    numbered = [level for level in levels if re.search(r"(?i)[a-z][ _-]*\d", level)]
    hyphens = all(re.search(r"(?i)[a-z]-\d", level) for level in numbered)
    times = {
        level: when
        for level in natural_order(levels)
        if (when := _visit_time(re.sub(r"(?<=\w)-", " ", level) if hyphens else level))
    }
    if len(times) < max(2, 0.75 * len(levels)):
        return None
    return [*sorted(times, key=times.__getitem__), *natural_order(set(levels) - set(times))]


def _visit_time(level: str) -> tuple[float, int] | None:
    for stage, when in _STAGES.items():
        if re.fullmatch(stage, level, re.IGNORECASE):
            return when
    for step in filter(None, (form.fullmatch(level) for form in _STEPS)):
        for unit, days in _DAYS.items():
            if re.fullmatch(unit, step["unit"], re.IGNORECASE):
                return float(step["sign"] + step["amount"]) * days, 0
    return None
