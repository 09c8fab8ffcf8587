"""Open uploaded model files as an analysis in the store."""

from dataclasses import replace

from ..analysis.analysis import Analysis
from ..analysis.file_names import named_apart, numbered_names
from ..analysis.imports import import_models
from ..analysis.plan import MAX_NAME
from ..models.imported.read import Imported
from ..tables.preparation import Preparation
from .drafts import draft_plan
from .record import Record
from .runs import adopt, take_over
from .store import Store
from .uploads import checked


def read_uploaded(store: Store, record: Record) -> tuple[Analysis, list[Imported]]:
    """The analysis of the model files in a draft whose table has been read."""
    files = record.draft.model_files
    names = tuple(numbered_names(file.name for file in files))
    plan = replace(draft_plan(record), preparation=Preparation(), model_files=names)
    source = store.table(str(record.draft.source))
    paths = checked(store, record.id, files)
    with named_apart(paths) as named:
        return import_models(source, named, plan, read=store.read_uploads)


def open_uploaded(
    store: Store, record: Record, *, name: str = "", method: str | None = None
) -> Record:
    """Turn the uploaded models into an analysis. If this record has models, a new one is made."""
    analysis, _ = read_uploaded(store, record)
    plan = analysis.plan
    plan = replace(plan, name=name.strip()[:MAX_NAME] or plan.name, method=method or plan.method)
    target = take_over(store, record, record.draft) if record.has_run else record
    return adopt(store, target, replace(analysis, plan=plan), record.draft)
