"""Numbers as people write them, with separators of thousands and decimal commas."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
GROUPED = r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
DECIMAL_COMMA = r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][+-]?\d+)?"
SPACED = "[1-9]\\d{0,2}([ '’\xa0\u202f\u2009]\\d{3})+([.,]\\d+)?"
LOOSE_NUMBER = re.compile(rf"{NUMBER}|\d[\d.,' \xa0\u202f]*%?")
DOTTED = r"[1-9]\d{0,2}(\.\d{3})+"
WRITTEN = re.compile("|".join([NUMBER, GROUPED, DECIMAL_COMMA, SPACED, DOTTED]))
# Digits as East Asian keyboards type them, and the minus sign of typeset tables.
_PLAIN = {0xFF10 + digit: str(digit) for digit in range(10)} | {0x2212: "-"}


def local_numbers(
    words: pa.Array, informative: np.ndarray, *, semicolons: bool = False, is_grouping: bool = False
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Which words are numbers, their values, and notes on how their separators were read.

    Only the words in the mask `informative` decide what commas and points mean. `semicolons` says
    that the file's cells are separated by semicolons, which suggests decimal commas. `is_grouping`
    says that a point may separate thousands.
    """
    found = matches(words, WRITTEN.pattern)
    text = pc.replace_substring_regex(words.filter(found), r"[^\d.,eE+-]", "")
    evidence = text.filter(informative[found])
    commas = evidence.filter(pc.match_substring(evidence, ","))
    dots = evidence.filter(pc.match_substring(evidence, "."))
    grouped = matches(commas, GROUPED).all() and (
        not semicolons or not matches(commas, DECIMAL_COMMA).all()
    )
    notes = []
    if len(commas):
        meaning = "separating thousands" if grouped else "decimal commas"
        notes.append(f"Commas in numbers such as {commas[0]} were read as {meaning}.")
    if is_grouping and len(dots) and matches(dots, DOTTED + r"(,\d+)?").all():
        notes.append(f"Points in numbers such as {dots[0]} were read as separating thousands.")
        text = pc.replace_substring(text, ".", "")
    elif len(commas) and not grouped:  # Points before a decimal comma separate thousands.
        text = pc.if_else(pc.match_substring(text, ","), pc.replace_substring(text, ".", ""), text)
    text = pc.replace_substring(text, ",", "" if grouped else ".")
    valid = matches(text, NUMBER)
    found[found] = valid
    return found, text.filter(valid).cast(pa.float64()).to_numpy(), tuple(notes)


def all_numbers(words: list[str]) -> np.ndarray | None:
    """The words' values, if every one is a number."""
    if not all(map(WRITTEN.fullmatch, words)):
        return None
    with suppress(ValueError):
        return np.array(words, dtype=float)
    found, values, _ = local_numbers(pa.array(words), np.ones(len(words), bool))
    return values if found.all() else None


def numbers_or_nan(words: list[str], *, decimal_commas: bool = False) -> np.ndarray:
    """Each word's value, or NaN. With `decimal_commas`, "1,234" is usually read as 1.234."""
    words, informative = [word.translate(_PLAIN) for word in words], np.ones(len(words), bool)
    text, is_grouping = pa.array(words, pa.string()), _groups_thousands(words, ".")
    found, values, _ = local_numbers(
        text,
        informative,
        semicolons=decimal_commas and not _groups_thousands(words, ","),
        is_grouping=is_grouping,
    )
    numbers = np.full(len(words), np.nan)
    numbers[found] = values
    return numbers


def is_written_number(word: str) -> bool:
    return bool(WRITTEN.fullmatch(word.translate(_PLAIN)))


def _groups_thousands(words: list[str], mark: str) -> bool:
    """Whether a column shows that `mark`, a point or a comma, separates thousands.

    For a point, "1.234.000" or "1.234,5" shows it. So does "12.000" together with "950": in a
    column with three decimal places, that would have been written "950.000".
    """
    own, other = re.escape(mark), r"\." if mark == "," else ","

    def has(form: str) -> bool:
        return any(map(re.compile(form).fullmatch, words))

    is_plain = has(rf"[+-]?[1-9]\d{{0,2}}({own}\d{{3}})+({own}\d{{3}}|{other}\d+)")
    return is_plain or (has(rf"[1-9]\d{{0,2}}{own}\d\d0") and has(r"[1-9]\d\d"))


def has_decimal_commas(words: set[str]) -> bool:
    """Whether some word, such as "1,5", can only be read with a decimal comma."""
    commas = filter(re.compile(DECIMAL_COMMA).fullmatch, words)
    return not all(map(re.compile(GROUPED).fullmatch, commas))


def matches(text: pa.Array, form: str) -> np.ndarray:
    return mask(pc.match_substring_regex(text, f"^(?:{form})$"))


def mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False, writable=True)
