"""Find sample and subject IDs within text."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping

# What a text has in place of an ID that has no neutral one, or that may be only a number.
WITHHELD = "[ID]"
# An ID starts and ends with a whole word, or with a sign, as "#12" and "P3 (left)" do. Chinese,
# Japanese and Korean set no space around it, so each of their characters counts as a word.
_PIECE = re.compile(r"[^\W_\u2e80-\ud7af]+|\S")
# What shows that a short word is no ID: as in "topic 3", "K = 3", "0.5", "40%" or "a rise".
_BEFORE = re.compile(r"(\d[.,]|\w['’]|[<>≤≥×] ?|\b[knpqr] ?= ?|\b(topic|k)s? )$", re.IGNORECASE)
_AFTER = re.compile(
    r"[.,]\d| ?[%×]|(?<=[kKnNpPqQrR]) ?[=<>≤≥]|(?<=a) \w"
    r"|(?<=\d)[ -](fold|times|(sample|subject|document|topic|read|day|week|month|year)s)\b"
)


def is_short(id: str) -> bool:
    """Whether an ID, such as "7" or "A", could also be an ordinary word."""
    return len(id) < 2 or (len(id) < 4 and id.isdecimal())


class IdsInText:
    """`new` has the replacement for each ID, in lower case. An ID counts if it stands apart."""

    def __init__(self, new: Mapping[str, str]) -> None:
        self.new, self._longest = new, max(map(len, new), default=0)

    def replaced(self, text: str, *, short: bool = False) -> str:
        """With `short`, a short ID is withheld too, unless it is plainly something else."""
        parts, done = [], 0
        for start, end in self._spans(text, short):
            id = text[start:end].casefold()
            parts += [text[done:start], WITHHELD if is_short(id) else self.new[id]]
            done = end
        return "".join([*parts, text[done:]])

    def found(self, text: str) -> set[str]:
        return {text[start:end].casefold() for start, end in self._spans(text, short=True)}

    def _spans(self, text: str, short: bool) -> Iterator[tuple[int, int]]:
        def is_id(start: int, end: int) -> bool:
            if (id := text[start:end].casefold()) not in self.new:
                return False
            return not is_short(id) or (
                short and not _BEFORE.search(text, 0, start) and not _AFTER.match(text, end)
            )

        if is_id(0, len(text)):
            yield 0, len(text)
            return
        pieces, done = list(_PIECE.finditer(text)), 0
        ends = [piece.end() for piece in pieces]
        for i, start in enumerate(piece.start() for piece in pieces):
            in_reach = ends[i : bisect_right(ends, start + self._longest)]
            for end in reversed(in_reach) if start >= done else ():
                if is_id(start, end) and any(map(str.isalnum, text[start:end])):
                    yield start, (done := end)
                    break
