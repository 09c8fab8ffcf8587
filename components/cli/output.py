"""Write a command's files: whole or not at all, and never over a file of the user's.

Each output folder gets a small list of the files that Alto's commands wrote there, with their
hashes. A file is Alto's only while it is on that list and unchanged.
"""

import hashlib
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from os import fsync
from pathlib import Path
from typing import IO, Any

import click
import msgspec

from alto_core.errors import InputError

LIST = ".alto-written.json"
_FORCE = "alto.force"
Write = Callable[[IO[bytes]], object]


@dataclass(frozen=True)
class Origin:
    """What made a set of files: a command, and a hash of the study that they describe.

    A set replaces that command's files about another study. One that `is_complete` replaces all of
    that command's files, and any command's about another study. `study` is "" for files that are
    not an analysis's results, which only their own command replaces.
    """

    command: str
    study: str = ""
    is_complete: bool = False

    def replaces(self, old: "Origin") -> bool:
        if old.command == self.command:
            return self.is_complete or not self.study or old.study != self.study
        return self.is_complete and old.study not in ("", self.study)


@dataclass(frozen=True)
class _Entry:
    sha256: str
    origin: Origin | None = None


def out_option(help: str, *, required: bool = True, dir_okay: bool = True) -> Callable[[Any], Any]:
    """Give a command --out and --force. It writes with `write_file` or `write_files`."""
    kind = click.Path(dir_okay=dir_okay, path_type=Path)
    out = click.option("--out", required=required, type=kind, help=help)
    force = click.option(
        "--force",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _option, value: context.meta.update({_FORCE: value}),
        help="Replace files that Alto did not write, or that have been changed since.",
    )
    return lambda command: out(force(command))


def is_forced() -> bool:
    return bool(click.get_current_context().meta.get(_FORCE))


def check_file(out: Path, ending: str, *, updates: Path | None = None) -> None:
    """Refuse an --out that cannot be written, before any slow work is done.

    `updates` is an input of which the output is a new version, so that it may take its place.
    """
    if out.suffix.lower() != ending:
        raise InputError(f"--out must end in {ending}, which {out.name} does not.")
    path = out.resolve()
    with _explained(out), _scratch_in(path.parent):
        if not is_same_file(path, updates):
            _check_replaceable(path, _read_list(path.parent))


def write_file(out: Path, write: Write, *, updates: Path | None = None) -> None:
    """Write one file. If `out` is a link, the file that it points to is written."""
    path = out.resolve()
    with _explained(out):
        _write(path.parent, [(path.name, write)], None, is_same_file(path, updates))


def write_files(folder: Path, files: Iterable[tuple[str, Write]], origin: Origin) -> None:
    """Write a set of files, and remove Alto's files of the sets that it replaces."""
    with _explained(folder):
        _write(folder, files, origin, is_update=False)


def is_same_file(path: Path, other: Path | None) -> bool:
    return other is not None and path.exists() and path.samefile(other)


def _write(
    folder: Path, files: Iterable[tuple[str, Write]], origin: Origin | None, is_update: bool
) -> None:
    with _scratch_in(folder) as scratch:
        written, known = {}, _read_list(folder)
        for name, write in files:
            if not is_update:
                _check_replaceable(folder / name, known)
            with (scratch / name).open("w+b") as file:
                write(file)
                file.flush()
                fsync(file.fileno())
            written[name] = _Entry(_sha256(scratch / name), origin)

        # Making the files can take minutes, so the folder is looked at again.
        known = _read_list(folder)
        if not is_update:
            for name in written:
                _check_replaceable(folder / name, known)
        # A file that the user brought stays theirs when it is updated.
        listed = {n: e for n, e in written.items() if not is_update or _is_ours(folder / n, known)}
        outdated = [
            name
            for name, entry in known.items()
            if name not in written and origin and entry.origin and origin.replaces(entry.origin)
        ]
        removed = [n for n in outdated if _is_ours(folder / n, known) and not _is_input(folder / n)]
        known = {name: known[name] for name in known if name not in {*removed, *written}}
        (scratch / LIST).write_bytes(msgspec.json.encode(known | listed))
        _move_in(scratch, folder, list(written), removed)
        # In a shared folder the list may be someone else's. Then a second run needs --force.
        with suppress(PermissionError):
            (scratch / LIST).replace(folder / LIST)
    if removed:
        click.echo(f"Removed {len(removed)} of the files that an earlier run wrote to {folder}.")
    for name in (name for name in outdated if name not in removed):
        click.echo(f"Left {folder / name}, which is from an earlier run and in your use.", err=True)


def _move_in(scratch: Path, folder: Path, names: list[str], removed: list[str]) -> None:
    """Move the new files in and the old ones out. If one step fails, the others are undone."""
    for name in (name for name in names if (folder / name).is_file()):
        shutil.copymode(folder / name, scratch / name)
    if len(names) == 1 and not removed:
        (scratch / names[0]).replace(folder / names[0])
        return
    old = Path(tempfile.mkdtemp(dir=scratch))
    moves = [(folder / n, old / n) for n in (*names, *removed) if _exists(folder / n)]
    with ExitStack() as undo:
        for source, target in moves + [(scratch / name, folder / name) for name in names]:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def _check_replaceable(path: Path, known: dict[str, _Entry]) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is in the way, and is not a file. Choose another --out.")
    if not _exists(path) or is_forced():
        return
    if _is_input(path):
        reason = "this command reads"
    elif path.name not in known:
        reason = "Alto has no record of writing"
    elif not _is_ours(path, known):
        reason = "has been changed since Alto wrote it"
    else:
        return
    raise InputError(
        f"This would overwrite {path}, which {reason}. Nothing was written. "
        "Choose another --out, or add --force to replace it."
    )


def _is_ours(path: Path, known: dict[str, _Entry]) -> bool:
    is_listed = path.name in known and path.is_file() and not path.is_symlink()
    return is_listed and _sha256(path) == known[path.name].sha256


def _is_input(path: Path) -> bool:
    given = [value for name, value in click.get_current_context().params.items() if name != "out"]
    values = [one for value in given for one in (value if isinstance(value, tuple) else [value])]
    return any(is_same_file(path, one) for one in values if isinstance(one, Path))


def _exists(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_list(folder: Path) -> dict[str, _Entry]:
    """The listed files that are still in the folder. Without a sound list, none is Alto's."""
    try:
        known = msgspec.json.decode((folder / LIST).read_bytes(), type=dict[str, _Entry])
        return {path.name: known[path.name] for path in folder.iterdir() if path.name in known}
    except (OSError, msgspec.DecodeError):
        return {}


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`. Folders made for it are removed again if they stay empty."""
    made = [one for one in (folder, *folder.parents) if not one.exists()]
    try:
        with _terminating_cleanly():
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(".partial", ".alto-", folder) as scratch:
                yield Path(scratch)
    finally:
        with suppress(OSError):
            for one in made:
                one.rmdir()


@contextmanager
def _terminating_cleanly() -> Iterator[None]:
    """Let SIGTERM, which a scheduler sends at a job's time limit, clean up as Ctrl-C does."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {out} ({error.strerror or error}). Nothing was changed. "
            "Make room for it, or choose another --out."
        ) from None
