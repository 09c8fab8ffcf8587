"""The server's child processes, which fit models and read uploads."""

import os
import pickle
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import multiprocess
from multiprocess import resource_tracker

from alto_core.analysis.task import Pending
from alto_core.errors import InputError, ReaderDied
from alto_core.storage.worker import explain
from alto_core.tables.wording import listed

# Children run at a lower priority than the server, and fits at a lower one than upload readers.
# Pages are then answered promptly, however many fits are running.
READER_NICENESS, WORKER_NICENESS = 5, 10
_READ_SECONDS = 30 * 60
# Set while `warm_maps` waits for the fork server, which may have to compile the kernels.
_LOADING = threading.Event()


def start(
    target: Callable[..., object], *args: Any, niceness: int = WORKER_NICENESS, fresh: bool = False
) -> Any:
    """Start a process that runs `target(*args)` and ends when the server does.

    The server itself is never forked, because a fork of a process with threads can hang. On Linux
    the child comes from a fork server, which has the compiled kernels loaded already. Elsewhere it
    is not safe to fork after BLAS has loaded, so the child is a new interpreter. So is a
    `fresh` one.
    """
    is_forked = sys.platform == "linux" and not fresh
    context = multiprocess.get_context("forkserver" if is_forked else "spawn")
    context.set_forkserver_preload([f"{__name__.partition('.')[0]}.preload"])
    process = context.Process(target=_run, args=(niceness, target, *args), daemon=True)
    with _ctrl_c_held_back():
        process.start()
    return process


def read_apart(read: Callable[..., Any], paths: list[Path], *args: Any) -> Any:
    """Call `read(paths, *args)` in a child process, since a file can crash or hang a parser."""
    ours, theirs = socket.socketpair()
    ours.settimeout(_READ_SECONDS)
    # The parent makes and removes the scratch folder, because a killed child could not clean up.
    with ours, theirs, tempfile.TemporaryDirectory(prefix="alto-") as scratch:
        fresh = _LOADING.is_set()  # A reader needs no kernel, so it does not wait for them.
        process = start(_answer, read, theirs, scratch, niceness=READER_NICENESS, fresh=fresh)
        theirs.close()
        try:
            _send(ours, (paths, *args))
            answer = _receive(ours)
        except TimeoutError:
            process.kill()
            process.join()
            cause = f"took more than {_READ_SECONDS // 60} minutes"
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            cause = "crashed, or ran out of memory"
        else:
            if isinstance(answer, Exception):
                raise answer
            return answer
    raise ReaderDied(
        f"Reading {listed([path.name for path in paths])} {cause}. A file may be damaged, or too "
        "large for this server. Remove it, and bring it in another format or with fewer features."
    )


def yield_to_pages(niceness: int) -> None:
    """Lower this process's priority, and ask Linux to kill it first if memory runs out."""
    if hasattr(os, "nice"):
        os.nice(niceness)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _run(niceness: int, target: Callable[..., object], *args: Any) -> None:
    # Ctrl-C is sent to every process of the terminal. Children ignore it, as the server ends them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield_to_pages(niceness)
    target(*args)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Block SIGINT while a child starts.

    The child inherits the block, so Ctrl-C during its imports does not print a traceback.
    """
    if sys.platform == "win32":
        yield
        return
    # Starting the resource tracker unblocks SIGINT, so it has to be running beforehand.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _answer(read: Callable[..., Any], parent: socket.socket, scratch: str) -> None:
    tempfile.tempdir = scratch
    with parent:
        try:
            answer = read(*_receive(parent))
        except (InputError, Pending) as error:
            answer = error
        except Exception as error:
            answer = InputError(explain(error))
        _send(parent, answer)


def _send(peer: socket.socket, value: object) -> None:
    # Pickle straight into the socket. A Pipe would hold two more copies of a table on each side.
    with peer.makefile("wb") as stream:
        pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)


def _receive(peer: socket.socket) -> Any:
    with peer.makefile("rb") as stream:
        return pickle.load(stream)


def warm_maps() -> Any:
    """Start compiling UMAP's kernels, behind all other work."""
    _LOADING.set()
    try:
        return start(lambda: import_module("alto_core.maps.warm").warm(), niceness=19)
    finally:
        _LOADING.clear()
