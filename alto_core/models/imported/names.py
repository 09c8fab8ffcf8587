"""Match an imported model's sample, feature and topic names to those of a table."""

import re

import numpy as np
import pandas as pd

from ...errors import InputError
from ...readers.layout.matching import Pairing, pair
from ...tables.ids import numbered
from ...tables.wording import counted, listed

# `alto export` puts an apostrophe before text that a spreadsheet would run.
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_TOPIC = re.compile(r"([^\d:]*)(\d+)(?:\.0)?(?:: (.*))?", re.DOTALL)


def unguarded(names: pd.Index, known: pd.Index | None = None) -> pd.Index:
    """Remove the apostrophe that export puts before formulas, except from names in `known`."""
    kept = set() if known is None else set(known.tolist())
    return pd.Index(
        [n if n in kept else _FORMULA_GUARD.sub("", n) for n in names.tolist()], dtype=str
    )


def are_positions(names: pd.Index | None) -> bool:
    """Whether these are what R and pandas write for an axis that has no names."""
    if names is None:
        return True
    return any(
        all(name == f"{prefix}{i}" for i, name in enumerate(names, start))
        for prefix, start in (("", 0), ("", 1), ("V", 1))
    )


def topic_numbers(labels: pd.Index | None) -> list[int] | None:
    """The numbers in labels such as k1, V1 or Topic 1, if they count from 0 or 1 with no gap."""
    found = [] if labels is None else [_TOPIC.fullmatch(label) for label in labels.tolist()]
    if not all(found) or len({match[1] for match in found if match}) != 1:
        return None
    numbers = [int(match[2]) for match in found if match]
    low = min(numbers)
    return numbers if low <= 1 and sorted(numbers) == list(range(low, low + len(found))) else None


def topic_title(label: str) -> str:
    """The text after the number in a label such as "Topic 2: Gut", or "" if there is none."""
    match = _TOPIC.fullmatch(label)
    return (match and match[3]) or ""


def find(names: pd.Index, ids: pd.Index) -> Pairing:
    """For each of the table's `ids`, its place among `names`."""
    return pair(ids, pd.DataFrame({"id": unguarded(names, ids)}, dtype=object))


def check_distinct(names: pd.Index | None, noun: str, source: str) -> None:
    if names is not None and names.has_duplicates:
        repeats = listed(names[names.duplicated()].unique())
        raise InputError(f"{source} lists {repeats} more than once. Give each {noun} one name.")


def locate(names: pd.Index | None, size: int, ids: pd.Index, noun: str, source: str) -> Pairing:
    """As `find`, but every one of the model's `size` names must be in the table."""
    if are_positions(names):
        same = names is not None and names.tolist() == ids.tolist()
        if same or (size == len(ids) and ids.equals(numbered(noun.title(), size))):
            return Pairing(0, np.arange(size))
    if names is None or are_positions(names):
        raise InputError(
            f"{source} has positions, not names, for its {counted(size, noun)}, so they cannot be "
            f"matched safely. Write it with the table's IDs ({listed(ids[:2])}, …), in its order."
        )
    found = find(names, ids)
    if lost := np.delete(names.to_numpy(), found.rows[found.rows >= 0]).tolist():
        raise InputError(
            f"{source} has {counted(len(lost), noun)} that the table lacks: {listed(lost)}. The "
            f"table's IDs look like {listed(ids[:2])}. Use the table that the model was fitted to."
        )
    return found
