"""Pair up the tables of each model, and work out which is gamma and how each is oriented."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from ...errors import InputError
from ...readers.layout.matching import file_stem
from ...tables.table import CountTable
from ...tables.wording import listed
from .names import are_positions, find, topic_numbers
from .scale import sums_to, unlogged
from .sheets import Sheet

Pair = tuple[Sheet, Sheet]
_WORD = "(?<![A-Za-z])(?:{})(?![A-Za-z])"
_GAMMA = (
    "(?i:gammas?|theta|memberships?|doc(?:ument)?.?topics?|exposures?"
    "|(?:NMF_)?activities(?:_refit)?)"
)
_BETA = "(?i:betas?|phi|components|signatures|(?:topic.?word|word.?topic)s?(?:.?weights|.?counts)?)"
# Tools disagree on whether W or H describes the samples, so these two letters are used to pair
# files but not to tell gamma from beta.
_ANY = re.compile(_WORD.format(f"{_GAMMA}|{_BETA}|[LFWH]"))
_ROLE_PATTERNS = [re.compile(_WORD.format(words)) for words in (f"{_GAMMA}|L", f"{_BETA}|F")]
_TOPIC = re.compile(r"(topic|k|component|factor|nmf)[ _.-]?\d", re.IGNORECASE)
_RENAME = "Name each model's two files alike, such as gamma_K5.csv and beta_K5.csv."


def model_names(names: Sequence[str]) -> set[str]:
    """The file names among `names` that look like a gamma or a beta table.

    "beta_K5.csv" is enough by itself. "run1_phi.csv" or "W.csv" counts only if the matching file is
    among the names too.
    """

    def bare(words: str) -> set[str]:
        whole = re.compile(rf"(?:{words})([ _.-][Kk]?\d+\w?)?")
        return {name for name in names if whole.fullmatch(file_stem(name))}

    def saying(words: str) -> set[str]:
        return {name for name in names if re.search(_WORD.format(words), name)}

    pairs = [(saying(_GAMMA), saying(_BETA)), (bare("L"), bare("F")), (bare("W"), bare("H"))]
    return bare("(?i:gamma|theta|beta|phi)").union(*(a | b for a, b in pairs if a and b))


def label(sheet: Sheet) -> str:
    """What is left of a file's name without the word for its role."""
    rest = _ANY.sub(lambda word: " " if len(word[0]) > 1 else word[0], file_stem(sheet.file))
    rest = _ANY.sub(" ", rest) if rest == file_stem(sheet.file) else rest
    return " ".join(re.findall(r"[^\W_]+", f"{rest} {sheet.model}".lower()))


def find_pairs(sheets: list[Sheet], table: CountTable | None) -> list[Pair]:
    """Gamma (samples × K) and beta (features × K) of each model, with their topics in order."""
    keys: list[Callable[[Sheet], Hashable]] = [
        lambda sheet: (sheet.folder, label(sheet)),
        label,
        # Pairing by K alone would wrongly join gamma_first.csv to beta_second.csv.
        lambda sheet: (_k(sheet), label(sheet) if _ANY.search(sheet.file) else ""),
    ]
    pairs = []
    for key in keys:
        groups = defaultdict(list)
        for sheet in sheets:
            groups[key(sheet)].append(sheet)
        pairs += [
            _ordered(_assign_roles(group, table)) for group in groups.values() if len(group) == 2
        ]
        sheets = [sheet for group in groups.values() if len(group) != 2 for sheet in group]
    if sheets:
        names = listed(f"{sheet.file} {sheet.model}".strip() for sheet in sheets)
        raise InputError(f"Cannot tell which table goes with {names}. {_RENAME}")
    return sorted(pairs, key=lambda pair: (_k(pair[0]), label(pair[0]), pair[0].folder))


def _k(sheet: Sheet) -> int:
    return sheet.values.shape[1] if sheet.role else min(sheet.values.shape)


def _assign_roles(two: list[Sheet], table: CountTable | None) -> Pair:
    """Decide which of two tables is gamma and which is beta, and whether to transpose each.

    Of the readings that the shapes allow, each test in `evidence` in turn keeps those that score
    best. If more than one is left, the files are ambiguous.
    """

    def ways(sheet: Sheet, role: str) -> list[Sheet]:
        if sheet.role:
            return [sheet] if sheet.role == role else []
        both = [sheet] if sheet.values.size == 1 else [sheet, sheet.turned()]
        return [replace(way, role=role) for way in both if way.values.shape[1] == _k(sheet)]

    def in_table(pair: Pair) -> int:
        axes = zip(pair, (table.samples, table.features), strict=True) if table else ()
        return sum(
            s.rows is not None
            and not are_positions(s.rows)
            and find(s.rows, ids).matched == len(s.rows)
            for s, ids in axes
        )

    evidence: list[Callable[[Pair], int]] = [
        in_table,
        lambda pair: sum(s.columns is not None and bool(_TOPIC.match(s.columns[0])) for s in pair),
        lambda pair: sum(
            bool(says.search(s.file)) for says, s in zip(_ROLE_PATTERNS, pair, strict=True)
        ),
        lambda pair: _is_normalized(pair[0].values) + _is_normalized(pair[1].values.T),
    ]
    names = f"{two[0].file} and {two[1].file}"
    if _k(two[0]) != _k(two[1]):
        raise InputError(
            f"{names} have {_k(two[0])} and {_k(two[1])} topics, so they are not one model. "
            + _RENAME
        )
    readings = [p for a, b in permutations(two) for p in product(ways(a, "gamma"), ways(b, "beta"))]
    if not readings:
        raise InputError(
            f"{names} are both {two[0].role} tables. A model needs a gamma and a beta."
        )
    for weigh in evidence:
        if len(readings) > 1:
            scores = list(map(weigh, readings))
            readings = [p for p, s in zip(readings, scores, strict=True) if s == max(scores)]
    if len(readings) > 1:
        raise InputError(
            f"Cannot tell the samples, features and topics of {names} apart. "
            f"Head the topics Topic 1, Topic 2 and so on. {_RENAME}"
        )
    return readings[0]


def _is_normalized(rows: np.ndarray) -> bool:
    return unlogged(rows) is not None or sums_to(rows)


def _ordered(pair: Pair) -> Pair:
    """Topics in the order of their numbers, or else of gamma's names for them."""

    def taken(sheet: Sheet, order: np.ndarray) -> Sheet:
        assert sheet.columns is not None
        return replace(sheet, values=sheet.values[:, order], columns=sheet.columns[order])

    numbers = [topic_numbers(sheet.columns) for sheet in pair]
    gamma, beta = (taken(s, np.argsort(n)) if n else s for s, n in zip(pair, numbers, strict=True))
    if all(numbers) or gamma.columns is None or beta.columns is None or _k(gamma) == 1:
        return gamma, beta
    if gamma.columns.has_duplicates or set(gamma.columns) != set(beta.columns):
        raise InputError(
            f"The topics of {gamma.file} ({listed(gamma.columns, 3)}) are not those of "
            f"{beta.file} ({listed(beta.columns, 3)}). Give each one name, the same in both."
        )
    return gamma, taken(beta, beta.columns.get_indexer(gamma.columns))
