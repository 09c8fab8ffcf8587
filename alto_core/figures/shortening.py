"""How names are shortened or wrapped to fit a label, without making two of them read alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

# A genus before its species, which can be cut to its initial.
# In "Clostridium sensu stricto" or "Bacteroidetes vadinHA17", what follows is no species.
_GENUS = re.compile(
    r"\b([A-Z])[a-z]{4,}(?:us|um|a|es|is|er|as|x|o)(?= [a-z]{4,}(?![A-Za-z0-9]))"
    r"(?! (?:group|soil|marine|clade|cluster|sensu|incertae|bacterium|unclassified|uncultured))"
)
# What comes before the name in a topic's caption, such as "3 · " or "K7 topic 3 · ".
_NUMBER = re.compile(r"(?:.{1,40}? topic )?\d+ · ")
_HELD = " (held)"
_LEAST_LETTERS = 4
_UNIT = re.compile(r"<[^>]*>|&[#\w]+;|.", re.DOTALL)


def with_initials(name: str) -> str:
    """Write "Lactobacillus iners" as "L. iners"."""
    return _GENUS.sub(r"\1.", name)


def shorten(name: str, limit: int) -> str:
    """One name in at most `limit` letters. What says least goes first."""
    if len(name) > limit:
        name = with_initials(name)
    if len(name) > limit:
        name = name.removesuffix(_HELD)
    if len(name) > limit and 0.45 * limit < name.rfind(", ", 0, limit - 1):
        name = name[: name.rfind(", ", 0, limit - 1)] + ", …"
    if len(name) > limit:
        name = name[: max(limit - 1, 1)].rstrip(" ,") + "…"
    return name


def shorten_apart(names: Iterable[str], limit: int) -> list[str]:
    """Shorten names that are shown together, so that those that differ still do.

    Names that would read alike lose their middle instead of their end. Topics' numbers are kept,
    and do not count as a difference. Under a limit of about ten letters, a label may exceed it.
    """
    parts = [(found[0] if (found := _NUMBER.match(name)) else "", name) for name in names]
    parts = [(number, name[len(number) :]) for number, name in parts]
    room: dict[str, int] = {}
    for number, name in parts:
        room[name] = min(room.get(name, limit), max(limit - len(number), _LEAST_LETTERS))
    short = {name: shorten(name, letters) for name, letters in room.items()}
    for alike in _alike(short):
        brief = {name: _GENUS.sub(r"\1.", name) for name in alike}
        if len(set(brief.values())) < len(alike):
            brief = {name: name for name in alike}
        for name, own in brief.items():
            others = [other for other in brief.values() if other != own]
            # "Gardnerella" keeps its start beside "Gardnerella, Atopobium", which shows its end.
            is_start = all(other.startswith((f"{own},", f"{own} ")) for other in others)
            if len(name) > room[name] and not is_start:
                shared = max(_shared(own, other) for other in others)
                short[name] = _without_middle(own, shared, room[name])
    short |= _with_same_initials(short)
    taken = Counter(short.values())
    for name in [name for name in short if short[name] != name]:
        tries = 1
        while taken[short[name]] > 1:
            taken[short[name]] -= 1
            tries += 1
            short[name] = f"{shorten(name, room[name] - len(str(tries)) - 1)}#{tries}"
            taken[short[name]] += 1
    return [number + short[name] for number, name in parts]


def wrapped(label: str, letters: int) -> str:
    """Break a Plotly label into lines of at most `letters`, between words where it can."""
    units = _UNIT.findall(label)
    length, gap, since_gap = 0, None, 0
    for i, unit in enumerate(units):
        if unit == "<br>":
            length, gap = 0, None
        if unit.startswith("<"):
            continue
        if length >= letters and unit != " ":
            at, length = (gap, since_gap) if gap is not None else (i - 1, 0)
            units[at], gap = units[at].rstrip(" ") + "<br>", None
        length, since_gap = length + 1, since_gap + 1
        # A number stays with its name, whether it comes first or last.
        if unit in " _;/" and length > 5 and not "".join(units[i + 1 :]).strip(" #").isdecimal():
            gap, since_gap = i, 0
    return "".join(units)


def _with_same_initials(short: dict[str, str]) -> dict[str, str]:
    """The names that fit whole, but whose genus is an initial in another label, written alike."""
    cut = {it[0] for name, text in short.items() if text != name for it in _GENUS.finditer(name)}
    alike = {
        name: _GENUS.sub(lambda it: f"{it[1]}." if it[0] in cut else it[0], name)
        for name, text in short.items()
        if text == name
    }
    taken = Counter([*alike.values(), *short.values()])
    return {name: text for name, text in alike.items() if taken[text] == 1}


def _alike(short: dict[str, str]) -> list[list[str]]:
    """Groups of names whose short forms differ at most in where they were cut."""
    stems = {name: text.removesuffix("…").rstrip(" ,") for name, text in short.items()}
    groups, last = defaultdict(list), None
    for name in sorted(stems, key=lambda name: stems[name]):
        if last is None or not (stems[name].startswith(last) and len(stems[name]) <= len(last) + 1):
            last = stems[name]
        groups[last].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _shared(name: str, other: str) -> int:
    """The place of the first letter in which a name differs from another, or else of its last."""
    pairs = enumerate(zip(name, other, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(name) - 1, len(other)))


def _without_middle(name: str, shared: int, limit: int) -> str:
    """A name's start, and the word in which it parts from another after `shared` letters."""
    if len(name) <= limit:
        return name
    shared += len(name[shared:-1]) - len(name[shared:-1].lstrip(", "))
    start = max(name.rfind(mark, 0, shared) for mark in " _") + 1
    room = limit - 1 - max(min(len(name) if start == 0 else start, limit // 3), 1)
    if shared - start >= room - 1:
        start = min(shared, len(name) - room)
    tail = shorten(name[start:], max(room, 2))
    head = name[: min(max(limit - 1 - len(tail), 1), start)]
    return f"{head.rstrip(' ,')}…{tail}" if head else tail
