"""Copy an analysis that someone has shared."""

import tempfile
from dataclasses import replace
from pathlib import Path

from ..analysis.archive import read_analysis, save_analysis
from ..analysis.exposure import as_file
from ..analysis.plan import MAX_NAME
from .quota import check_quota
from .record import Record
from .runs import adopt
from .sharing import as_visited
from .store import Store


def copy_shared(store: Store, shared: Record, owner: str) -> Record:
    """Give `owner` an analysis of their own, made from the .alto file that a visitor downloads."""
    check_quota(store, owner)
    with tempfile.TemporaryDirectory(dir=store.root / "cache") as folder:
        path = Path(folder) / "shared.alto"
        save_analysis(as_file(store.open(as_visited(store, shared))), path)
        check_quota(store, owner, path.stat().st_size)
        analysis = read_analysis(path, store.memory_limit)
    plan = replace(analysis.plan, name=f"{analysis.plan.name} (copy)"[:MAX_NAME])
    record = store.create(owner)
    try:
        return adopt(store, record, replace(analysis, plan=plan))
    except BaseException:
        store.delete(record.id)
        raise
