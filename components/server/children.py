"""The server's child processes, which fit models and read uploads."""

import os
import pickle
import signal
import socket
import sys
import tempfile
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

# So that pages are answered first, and then uploads, however many fits are running.
READER_NICENESS, WORKER_NICENESS = 5, 15
_READ_SECONDS = 30 * 60


def start(target: Callable[..., object], *args: Any, niceness: int = WORKER_NICENESS) -> Any:
    """A process that runs `target(*args)` and ends with the server.

    It comes from a clean process, since forking a threaded one can hang. A fork server has the
    kernels loaded already, but only on Linux is it safe beside BLAS.
    """
    context = multiprocess.get_context("forkserver" if sys.platform == "linux" else "spawn")
    context.set_forkserver_preload([f"{__name__.partition('.')[0]}.preload"])
    process = context.Process(target=_run, args=(niceness, target, *args), daemon=True)
    with _ctrl_c_held_back():
        process.start()
    return process


def read_apart(read: Callable[..., Any], paths: list[Path], *args: Any) -> Any:
    """`read(paths, *args)`, in a process of its own: a file can crash or hang a native parser."""
    ours, theirs = socket.socketpair()
    ours.settimeout(_READ_SECONDS)
    # The folder is ours, since a reader that is killed would leave unpacked files behind.
    with ours, theirs, tempfile.TemporaryDirectory(prefix="alto-") as scratch:
        process = start(_answer, read, theirs, scratch, niceness=READER_NICENESS)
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
    """Have this process wait for a core, and be the one to go if memory runs out."""
    if hasattr(os, "nice"):
        os.nice(niceness)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _run(niceness: int, target: Callable[..., object], *args: Any) -> None:
    # Ctrl-C reaches every process of the terminal. The server takes it, and ends its children.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield_to_pages(niceness)
    target(*args)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A new interpreter inherits this, and so prints no traceback if it is stopped as it loads."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it would lift the block.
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
    # As a stream: a Pipe would hold two more copies of a large table on each side.
    with peer.makefile("wb") as stream:
        pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)


def _receive(peer: socket.socket) -> Any:
    with peer.makefile("rb") as stream:
        return pickle.load(stream)


def warm_maps() -> Any:
    """Start compiling UMAP's kernels, behind all other work."""
    return start(lambda: import_module("alto_core.maps.warm").warm(), niceness=19)
