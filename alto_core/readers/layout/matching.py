"""Which column of a frame holds a table's IDs, allowing for what R and Excel do to them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...tables.ids import as_channels, subsample
from ..vocabulary import is_id_name
from .id_column import is_row_number


@dataclass(frozen=True, eq=False)
class Pairing:
    """A match of IDs to a frame's `column`: `rows` has each ID's row there, or -1.

    `repair` describes the difference in spelling that had to be allowed for, if any.
    """

    column: int
    rows: np.ndarray
    repair: str | None = None

    @property
    def matched(self) -> int:
        return int((self.rows >= 0).sum())


def _r_name(name: str) -> str:
    name = re.sub(r"[^\w.]", ".", name)
    return "X" + name if re.match(r"[\d_]|\.\d", name) else name


def _loose(name: str) -> str:
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\s._-]+", ".", name.casefold()))


def file_stem(name: str) -> str:
    base = re.split(r"[/\\]", name)[-1]
    return re.sub(r"(?i)(\.(bam|sam|cram|fastq|fq|txt|tsv|csv|tab|out|counts?|sf|gz))+$", "", base)


_REPAIRS: dict[str, Callable[[str], str]] = {
    "R's renaming": _r_name,
    "leading zeros": lambda name: re.sub(r"^0+(?=\d)|(?<=\d)\.0$", "", name),
    "case and punctuation": _loose,
    "folders and file endings": file_stem,
    "the spelling of mutation channels": lambda name: next(iter(_channel(name)), ""),
}


def pair(ids: pd.Index, frame: pd.DataFrame, *, repair: bool = True) -> Pairing:
    """The column that matches the most IDs. A repair is accepted only where it is one to one."""
    wanted = ids.tolist()
    columns = _candidates(frame)
    exact = {j: _rows(wanted, keys) for j, keys in columns.items()}
    best = _best([Pairing(j, rows) for j, rows in exact.items()], frame)
    if not repair or best.matched == min(len(wanted), len(frame)):
        return best
    found = [best]
    doubtful = {j: np.zeros(len(wanted), dtype=bool) for j in columns}

    def add(j: int, repaired_rows: np.ndarray, name: str) -> None:
        free = (exact[j] < 0) & ~doubtful[j] & ~np.isin(repaired_rows, exact[j])
        found.append(Pairing(j, np.where(free, repaired_rows, exact[j]), name))

    # If most IDs match as they are, no other column is worth repairing.
    tried = [best.column] if best.matched > len(frame) / 2 else list(columns)[:10]
    for name, mend in _REPAIRS.items():
        mended = list(map(mend, wanted))
        for j in tried:
            keys = list(map(mend, columns[j]))
            repaired_rows = _rows(_blank_repeats(mended), _blank_repeats(keys))
            doubtful[j] |= (repaired_rows < 0) & (_rows(mended, keys) >= 0)
            add(j, repaired_rows, name)
    for j in tried:
        add(j, _by_prefix(wanted, columns[j]), "text added after the IDs")
    return _best(found, frame)


def better_match(first: pd.Index | None, second: pd.Index | None, frame: pd.DataFrame) -> int:
    """1 if the frame better matches the `first` IDs, -1 if the `second`, and 0 for a tie."""
    for repair in (False, True):
        a, b = (_overlap(ids, frame, repair) for ids in (first, second))
        if a or b:
            return (a > b) - (b > a)
    return 0


def with_ids_in_rows(ids: pd.Index, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with one ID in each row.

    A frame with the IDs in its header is transposed. One that was written without a header gets its
    first row back.
    """
    found = ids.isin(frame.columns).sum()
    if found == 0:
        return frame
    whole = pd.DataFrame([list(frame.columns), *frame.to_numpy().tolist()], dtype=object)
    if found > max(pair(ids, frame, repair=False).matched, 1):
        return whole.T.iloc[1:].set_axis(list(whole.iloc[:, 0]), axis=1)
    before, after = (pair(ids, f, repair=False) for f in (frame, whole.rename(columns=str)))
    if after.matched > before.matched > 0:
        return whole.set_axis([f"Column {j + 1}" for j in range(whole.shape[1])], axis=1)
    return frame


def _overlap(ids: pd.Index | None, frame: pd.DataFrame, repair: bool) -> float:
    """How nearly the frame lists these IDs, from 0 to 1; 0 if it may be chance."""
    if ids is None or not len(ids) or not len(frame):
        return 0
    found = pair(ids, frame, repair=repair)
    size = max(len(ids), len(frame))
    if is_row_number(frame.columns[found.column], frame.iloc[:, found.column].tolist()):
        return float(found.matched == size)
    return found.matched / size if found.matched >= min(len(ids), len(frame)) / 2 else 0


def _candidates(frame: pd.DataFrame) -> dict[int, list[str]]:
    """The columns that could hold IDs: the first, those named like IDs, and nearly unique ones.

    This rules out ages or doses, which can equal some IDs by chance.
    """
    columns = {}
    for j, name in enumerate(frame.columns):
        keys = frame.iloc[:, j].tolist()
        some = list(filter(None, subsample(keys, 2000)))
        if j == 0 or is_id_name(name) or len(set(some)) > 0.9 * len(some):
            columns[j] = keys
    return columns


def _best(found: list[Pairing], frame: pd.DataFrame) -> Pairing:
    def merit(pairing: Pairing) -> tuple[float, bool]:
        name = frame.columns[pairing.column]
        # Row numbers match whole-number IDs by accident.
        chance = is_row_number(name, frame.iloc[:, pairing.column].to_numpy())
        return pairing.matched / (1 + chance), not pairing.repair

    return max(found, key=merit)


def _rows(wanted: list[str], keys: list[str]) -> np.ndarray:
    rows = {key: i for i, key in enumerate(keys) if key}
    return np.array([rows.get(name, -1) for name in wanted], dtype=int)


def _blank_repeats(names: list[str]) -> list[str]:
    """The names, blank where they repeat."""
    counts = Counter(names)
    return [name if counts[name] == 1 else "" for name in names]


def _channel(name: str) -> list[str]:
    channels = as_channels([name]) if len(name) < 10 and ">" in name else None
    return [] if channels is None else channels.tolist()


def _by_prefix(wanted: list[str], keys: list[str]) -> np.ndarray:
    """Match each ID to the key that it starts with, as `A1_S3_L001` starts with `A1`.

    Nothing is matched unless at least 80% of the IDs match in this way.
    """
    known = set(_blank_repeats(keys)) - {""}
    heads = []
    for name in wanted:
        cuts = [name[: cut.start()] for cut in re.finditer(r"[_. -]", name)]
        heads.append(next((head for head in reversed(cuts) if head in known), ""))
    rows = _rows(_blank_repeats(heads), keys)
    return rows if (rows >= 0).mean() >= 0.8 else np.full(len(wanted), -1)
