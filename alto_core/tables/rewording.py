"""Call samples documents, and features words, in sentences that also hold users' text."""

import re
from collections.abc import Callable

from .table import CountTable

_TERM = re.compile(r"(?i)sample|feature")
# A topic's caption, a list of the table's words, or one such word standing alone.
_OWN = r"\d · [^<]*|(?<![^>])(?:sample|feature)s?(?![^<])|\w+, (?:sample|feature)s?(?![^<,])"


def is_term(name: str) -> bool:
    """Whether a name is nothing but a word that is reworded."""
    return bool(_TERM.fullmatch(name.rstrip("s")))


class Rewording:
    """Rewords what Alto wrote. The table's IDs, columns and levels are spared, as are `names`."""

    def __init__(self, table: CountTable, names: tuple[str, ...]) -> None:
        own = [*names, *table.samples.tolist()]
        for name, column in () if table.metadata is None else table.metadata.items():
            own += [str(name), *(it for it in column.unique() if isinstance(it, str))]
        own = [it for it in set(own) if len(it) < 200 and _TERM.search(it)]
        # A column that is called just "sample" must not keep that word in every sentence.
        self._whole = set(own)
        phrases = sorted((it for it in own if not is_term(it)), key=len)
        self._own = re.compile("(" + "|".join([*map(re.escape, phrases[::-1]), _OWN]) + ")")
        self._worded: Callable[[str], str] = table.worded

    def sentence(self, words: str) -> str:
        if words in self._whole or not _TERM.search(words):
            return words
        parts = self._own.split(words)
        return "".join(part if i % 2 else self._worded(part) for i, part in enumerate(parts))
