"""Names and numbers as they appear in notes and errors."""

from collections.abc import Iterable

MEASUREMENTS = (
    "The columns look like measurements, such as lengths or weights, rather than counts. Topic "
    "models need counts of features in samples, such as reads of each taxon or gene."
)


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
