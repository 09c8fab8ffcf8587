"""Ranges of a numeric column, written "10..20", "10.." or "..20". They include both ends."""

import re

_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)?"


def range_ends(text: str) -> tuple[str, str] | None:
    """The two ends as written, with "" for an open one. None if `text` is not a range."""
    found = re.fullmatch(rf"{_NUMBER}\.\.{_NUMBER}", text.replace(" ", ""))
    return (found[1] or "", found[2] or "") if found and any(found.groups()) else None


def value_words(text: str) -> str:
    """A range in words, to follow a column's name. Any other value is returned as it is."""
    if not (ends := range_ends(text)):
        return text
    low, high = ends
    return f"from {low} to {high}" if low and high else f"≥ {low}" if low else f"≤ {high}"
