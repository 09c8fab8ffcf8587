"""Copy an analysis that someone has shared."""

import tempfile
from dataclasses import replace
from pathlib import Path

from ..analysis.analysis import Analysis
from ..analysis.archive import read_analysis, save_analysis
from ..analysis.exposure import as_file
from ..analysis.neutral_ids import absent_ids
from ..analysis.plan import MAX_NAME
from .quota import check_quota
from .record import Record
from .runs import adopt
from .sharing import as_visited
from .store import Store


def as_taken(store: Store, visited: Record, shown: Analysis) -> Analysis:
    """What a visitor downloads or copies of `shown`, which was opened from `visited`."""
    if not visited.neutral_ids:
        absent = absent_ids(shown, store.open(replace(visited, for_visitors=False)))
        shown = replace(shown, plan=replace(shown.plan, absent_ids=absent))
    return as_file(shown)


def copy_shared(store: Store, shared: Record, owner: str) -> Record:
    """Give `owner` an analysis of their own, made from the .alto file that a visitor downloads."""
    check_quota(store, owner)
    visited = as_visited(store, shared)
    with tempfile.TemporaryDirectory(dir=store.root / "cache") as folder:
        path = Path(folder) / "shared.alto"
        save_analysis(as_taken(store, visited, store.open(visited)), path)
        check_quota(store, owner, path.stat().st_size)
        analysis = read_analysis(path, store.memory_limit)
    plan = replace(analysis.plan, name=f"{analysis.plan.name} (copy)"[:MAX_NAME])
    record = store.create(owner)
    try:
        return adopt(store, record, replace(analysis, plan=plan))
    except BaseException:
        store.delete(record.id)
        raise
