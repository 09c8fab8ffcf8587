"""How much memory Alto may use here."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from ..errors import InputError

GB = 2**30


def default_limit() -> float:
    """In bytes: ALTO_MEMORY_GB, or three quarters of the machine's, container's or job's memory."""
    given = os.getenv("ALTO_MEMORY_GB") or "0"
    try:
        limit = float(given) * GB
    except ValueError:
        raise InputError(f"ALTO_MEMORY_GB must be a number, such as 16, not {given!r}.") from None
    return limit if limit > 0 else 0.75 * min([psutil.virtual_memory().total, *cgroup_limits()])


def cgroup_limits(process: Path = Path("/proc/self")) -> list[int]:
    """The memory limits of a process's control group and of those above it, in versions 1 and 2.

    SLURM limits a job, and runs the process in a group some levels below that.
    """
    limits = []
    with suppress(OSError, ValueError):
        for file in _limit_files(process):
            # The file is missing, or holds "max", where a group has no limit.
            with suppress(OSError, ValueError):
                limits.append(int(file.read_text()))
    return limits


def _limit_files(process: Path) -> Iterator[Path]:
    lines = (line.split(":", 2) for line in (process / "cgroup").read_text().splitlines())
    # Version 2 has one line, which names no controller.
    groups = {name: PurePosixPath(path) for _, names, path in lines for name in names.split(",")}
    for line in (process / "mountinfo").read_text(errors="replace").splitlines():
        fields = line.split(" ")
        root, mount, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        if kind == "cgroup2" and "" in groups:
            group, name = groups[""], "memory.max"
        elif kind == "cgroup" and "memory" in options and "memory" in groups:
            group, name = groups["memory"], "memory.limit_in_bytes"
        else:
            continue
        # A container mounts only its own part of the tree.
        own = group.relative_to(root) if group.is_relative_to(root) else PurePosixPath()
        yield from (Path(mount, level, name) for level in (own, *own.parents))
