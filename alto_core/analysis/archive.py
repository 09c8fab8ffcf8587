"""The .alto file: one whole analysis. docs/format.md describes it."""

import re
import zipfile
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from ..arguments import public
from ..errors import InputError
from ..models.version import EARLIER_SOLVERS
from ..tables.limits import MAX_UNPACKED_BYTES
from ..tables.prepare import lacks_kept_shares, with_kept_shares
from ..tables.selections import without_selections
from ..tables.table import CountTable
from .analysis import Analysis
from .files import Members, atomic, pack_table, read_members, unpack_table, write_members
from .memory_limit import GB, default_limit
from .plan import Plan
from .task import Arrays, Pending
from .tasks import kind_named

FORMAT = 2
# Even an array of zeros shrinks less than this at the level of compression that Alto uses.
_TIGHTEST_PACKING = 300
_RESULT = re.compile(r"results/([a-z]+-[0-9a-f]{16})/(\w+)\.npy")


def save_analysis(analysis: Analysis, path: str | Path) -> None:
    """Write an analysis to a .alto file, fitting any model that it still lacks."""
    with atomic(Path(path)) as file:
        write_analysis(analysis, file)


def write_analysis(analysis: Analysis, file: IO[bytes]) -> None:
    analysis.need(analysis.model_tasks)
    members: Members = {"alto.json": msgspec.json.encode({"format": FORMAT, "plan": analysis.plan})}
    tables = {f"attached/{role}": table for role, table in analysis.attached.items()}
    if analysis.source is not None and analysis.source is not analysis.table:
        tables["source"] = analysis.source
    for folder, table in {"table": analysis.table, **tables}.items():
        members |= {f"{folder}/{name}": value for name, value in pack_table(table).items()}
    for name in _saved_results(analysis):
        arrays = analysis.results[name]
        members |= {f"results/{name}/{part}.npy": arrays[part] for part in arrays}
    write_members(file, members)


def _saved_results(analysis: Analysis) -> list[str]:
    """The names of the results that belong in the file, leaving out other analyses' work."""
    kinds = {name: kind_named(name.partition("-")[0]) for name in analysis.results}
    left_out = {name for name, kind in kinds.items() if not kind.is_saved}
    left_out -= {task.name for task in analysis.model_tasks}
    for kind in {kinds[name] for name in left_out}:
        for task in kind.own_tasks(analysis):
            left_out.discard(task.name)
            # Listing a kind's tasks can be slow, so it stops once all its results are found.
            if all(kinds[name] is not kind for name in left_out):
                break
    return [name for name in kinds if name not in left_out]


@public
def open_analysis(path: str | Path) -> Analysis:
    """Read an analysis from a .alto file.

    Parameters
    ----------
    path : path
        A file that the dashboard, `alto fit` or `save_analysis` wrote.

    Returns
    -------
    Analysis
        Its `table`, `plan`, `models` and `alignment()`.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> alto.save_analysis(models, "study.alto", table=table)
    >>> alto.open_analysis("study.alto").plan.ks
    (1, 2, 3)
    """
    return read_analysis(Path(path), default_limit())


def read_analysis(path: Path, memory_limit: float) -> Analysis:
    """Open a .alto file of any size that fits in `memory_limit` bytes."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()), memory_limit)
            header = msgspec.json.decode(archive.read("alto.json"))
        if header["format"] > FORMAT:
            raise InputError(f"{path.name} was saved by a newer Alto. Upgrade Alto to open it.")
        return _assemble(read_members(path), msgspec.convert(header["plan"], Plan))
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file called {path.name}.") from None
    # zipfile, NumPy, Arrow and msgspec each raise their own errors for a damaged file.
    except Exception as error:
        raise InputError(f"{path.name} is damaged, or is not a file saved by Alto.") from error


def _check_size(path: Path, unpacked: int, memory_limit: float) -> None:
    if unpacked > max(MAX_UNPACKED_BYTES, _TIGHTEST_PACKING * path.stat().st_size):
        raise ValueError("It is packed more tightly than Alto packs a file.")
    if unpacked > memory_limit:
        raise InputError(
            f"{path.name} needs {unpacked / GB:.1f} GB of memory, and the limit here is "
            f"{memory_limit / GB:.1f} GB. Open it on a larger machine, or raise ALTO_MEMORY_GB."
        )


def _assemble(members: Members, plan: Plan) -> Analysis:
    results: dict[str, Arrays] = {}
    for name, value in members.items():
        if match := _RESULT.fullmatch(name):
            results.setdefault(match[1], {})[match[2]] = value
    table = _table(members, "table/")
    source = _table(members, "source/") if "source/table.json" in members else table
    if source is not table and lacks_kept_shares(table, plan.preparation):
        table = with_kept_shares(table, source, plan.preparation)
    source = without_selections(source, plan.selections)
    trial = Analysis(table, plan, source, results, deferred=True)
    try:
        shapes = {(len(model.gamma), model.beta.shape[1]) for model in trial.models}
    except Pending:
        shapes = set()
    if shapes != {table.counts.shape}:
        raise ValueError("The models are missing, or belong to another table.")
    if any(solver not in EARLIER_SOLVERS for solver, _ in trial.earlier_fits.values()):
        raise ValueError("A model names no known solver.")
    attached = {role: _table(members, f"attached/{role}/") for role in plan.attached}
    return Analysis(table, plan, source, results, attached=attached)


def _table(members: Members, folder: str) -> CountTable:
    table = unpack_table(
        {
            name.removeprefix(folder): value
            for name, value in members.items()
            if name.startswith(folder)
        }
    )
    # The kernels do not check their bounds, so a file's indices are checked here.
    counts = table.counts
    counts.check_format(full_check=True)
    if not (
        counts.has_canonical_format and np.isfinite(counts.data).all() and counts.data.min() > 0
    ):
        raise ValueError("The counts are not canonical.")
    return table
