"""Tell apart files that share a name."""

import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from .plan import study_name


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name` if it is free, or else the first free numbered name, like "data (2).csv"."""
    stem = study_name(name)
    names = (f"{stem} ({n}){name.removeprefix(stem)}" if n > 1 else name for n in count(1))
    return next(one for one in names if one not in taken)


def numbered_names(names: Iterable[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        distinct.append(unused_name(name, distinct))
    return distinct


@contextmanager
def named_apart(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Provide the files under their `numbered_names`. A renamed file is a temporary copy."""
    with tempfile.TemporaryDirectory(prefix="alto-") as folder:
        named = []
        for path, name in zip(paths, numbered_names(path.name for path in paths), strict=True):
            is_apart = name == path.name or path.is_dir()
            named.append(path if is_apart else shutil.copyfile(path, Path(folder, name)))
        yield named


def short_paths(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell it from the others."""
    whole = [path.absolute().parts for path in paths]

    def shortest(parts: tuple[str, ...]) -> str:
        others = [other for other in whole if other != parts]
        n = next(n for n in count(1) if all(other[-n:] != parts[-n:] for other in others))
        return Path(*parts[-n:]).as_posix()

    return list(map(shortest, whole))
