"""Names and numbers as they appear in notes, errors, hovers and axes."""

from collections.abc import Iterable
from math import floor, isfinite, log10

MEASUREMENTS = (
    "The columns look like measurements, such as lengths or weights, rather than counts. Topic "
    "models need counts of features in samples, such as reads of each taxon or gene."
)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def quoted(name: object) -> str:
    text = str(name)
    return f"'{text if len(text) <= 60 else text[:57] + '…'}'"


def listed(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(quoted(name) for name in names[:most]) + more


def remedy(is_measured: bool) -> str:
    """The advice for an error about a cell that holds no number."""
    if is_measured:
        return MEASUREMENTS
    return "Put a count there (0 if none was seen), or delete the column if it is not counts."


def joined(words: list[str]) -> str:
    """Join words as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number_text(value: float, digits: int = 3, *, grouped: bool = False) -> str:
    """A number as people write it: 2011, 12,345, 0.0372 or 3.72×10⁻⁶.

    Decimals are rounded to `digits` significant digits, and the whole part never is. Thousands are
    `grouped` from 10,000 in any case, as on Plotly's axes, so that a year has no comma.
    """
    if value == 0 or not isfinite(value):
        return f"{value + 0:g}"
    if not 1e-4 <= abs(value) < 1e15:
        lead, power = f"{value:.{digits - 1}e}".split("e")
        return f"{float(lead):.{digits}g}×10{str(int(power)).translate(_RAISED)}"
    decimals = max(digits - 1 - floor(log10(abs(value))), 0)
    written = f"{value:{',' if grouped or abs(value) >= 9999.5 else ''}.{decimals}f}"
    return written.rstrip("0").rstrip(".") if decimals else written


def share_text(share: float, *, precise: bool = False) -> str:
    """A share as a percentage: 37% or 5.4% for a label, and 0.0372% if `precise`."""
    if 0 < share < (1e-5 if precise else 1e-3):
        return "<0.001%" if precise else "<0.1%"
    if precise:
        return f"{number_text(100 * share)}%"
    return f"{share:.0%}" if share >= 0.0995 or share == 0 else f"{share:.1%}"
