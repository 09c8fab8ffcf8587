"""Put an example, or a simulation of the user's own, in the store and run it."""

from collections.abc import Callable
from dataclasses import replace

from filelock import FileLock

from ...analysis.analysis import Analysis
from ...analysis.files import digest
from ...analysis.plan import Plan, TourStep
from ...analysis.tour import stamped
from ...errors import InputError
from ...models.simulation import simulate
from ...tables.table import CountTable
from .. import runs
from ..quota import check_quota
from ..record import Draft, Record
from ..store import Store
from .catalogue import EXAMPLES, SIMULATED_KS
from .downloads import GITHUB, fetch

__all__ = ["EXAMPLES", "open_example", "open_simulation"]


def open_example(store: Store, owner: str, key: str, *, base_url: str = GITHUB) -> Record:
    """The owner's analysis of `EXAMPLES[key]`, with its models queued.

    A real study is downloaded from `base_url` the first time. If that fails, InputError says how
    to get it by hand.
    """
    if not (isinstance(key, str) and key in EXAMPLES):
        raise InputError(f"There is no such example. There are {', '.join(EXAMPLES)}.")
    example = EXAMPLES[key]

    def table() -> CountTable:
        if not example.sources:
            return example.load()
        uploads = [
            store.folder(record.id) / "files" / file.path
            for record in store.records(owner)
            for file in record.draft.uploads
        ]
        folder = store.root / "cache" / "examples"
        return example.load(*fetch(example.sources, folder, base_url=base_url, uploads=uploads))

    return _open(store, owner, example.plan, table, example.steps)


def open_simulation(store: Store, owner: str, *, alpha: float, switched: int) -> Record:
    """The owner's analysis of a simulated table of the default size, with its models queued."""
    table = simulate(alpha=alpha, switched=switched).table
    plan = Plan(f"α = {alpha:g}, S = {switched} (simulated)", ks=SIMULATED_KS)
    return _open(store, owner, plan, lambda: table)


def _open(
    store: Store,
    owner: str,
    plan: Plan,
    table: Callable[[], CountTable],
    steps: tuple[TourStep, ...] = (),
) -> Record:
    """Return the owner's copy of the example if it is unchanged, or else create a new one."""
    # Use a separate lock, because a download would hold the store's lock for too long.
    with FileLock(store.root / "run" / f"example-{digest(plan.example)}.lock"):
        for record in store.records(owner):
            if replace(record.plan, tour=()) != plan or record.upload_paths:
                continue
            opened = store.open(record)
            if record.plan.tour == stamped(opened, steps) and not opened.earlier_fits:
                runs.resume(store, record)
                return record
        check_quota(store, owner)
        source = store.put_table(table())
        if steps:
            plan = replace(plan, tour=stamped(Analysis.create(store.table(source), plan), steps))
        record = store.create(owner, draft=Draft(base=source, source=source))
        return runs.run(store, record, source, plan)
