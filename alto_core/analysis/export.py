"""An analysis's results as CSV tables."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..errors import InputError
from ..insight.markers import has_markers
from ..insight.names import held_names
from ..maps.settings import MapSettings
from ..models.model import TopicModel
from ..tables.column_types import value_text
from . import over_time, references
from .analysis import Analysis
from .answers import association_table, composition_table, topic_answers
from .task import Pending
from .tasks import crossvalidation, markers, stability
from .tasks.map import layout
from .tasks.projection import ROLE, projection

# Spreadsheets run a cell that starts like this as a formula, even inside quotes.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d*)?$)\s*[=+\-@]")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    columns = [
        pa.array(column if column.dtype.kind in "biuf" else _as_text(column), from_pandas=True)
        for _, column in frame.items()
    ]
    file = io.BytesIO()
    csv.write_csv(pa.table(columns, names=[_inert(str(name)) for name in frame.columns]), file)
    return file.getvalue()


def result_tables(
    analysis: Analysis, method: str | None = None
) -> Iterator[tuple[str, pd.DataFrame]]:
    """File names and their tables: topics, weights, paths, findings, and each gamma and beta."""
    alignment, table = analysis.alignment(method), analysis.table
    yield "topics.csv", analysis.key(method)
    yield "weights.csv", alignment.weights
    yield "paths.csv", alignment.n_paths()
    if table.metadata is not None:
        yield "samples.csv", table.metadata.rename_axis("sample").reset_index(allow_duplicates=True)
    yield from _findings(analysis, method)
    for model in analysis.models:
        topics = _topic_columns(analysis, model)
        gamma = pd.DataFrame(model.gamma, columns=topics)
        gamma.insert(0, "sample", table.samples)
        yield f"gamma_{file_stem(model.name)}.csv", gamma
        if model.coverage is not None:
            shares = pd.DataFrame(model.shares, columns=topics)
            shares.insert(0, "sample", table.samples)
            yield f"shares_{file_stem(model.name)}.csv", shares.assign(left_out=1 - model.coverage)
        beta = pd.DataFrame(model.beta.T, columns=topics)
        beta.insert(0, "feature", table.features)
        if not table.labels.equals(table.features):
            beta.insert(1, "name", table.labels)
        yield f"beta_{file_stem(model.name)}.csv", beta


def _findings(analysis: Analysis, method: str | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Return the tables of findings that apply to this analysis.

    Any that are still being computed are listed in not_ready.csv.
    """
    alignment = analysis.alignment(method)

    def stacked(make: Callable[[str], pd.DataFrame]) -> pd.DataFrame | None:
        parts = []
        for model in analysis.models:
            with suppress(InputError):
                if len(part := make(model.name)):
                    parts.append(
                        part.assign(m=model.name)[["m", *part.columns.drop("m", errors="ignore")]]
                    )
        return pd.concat(parts, ignore_index=True) if parts else None

    def perplexity() -> pd.DataFrame | None:
        held = crossvalidation.held_out(analysis)
        return held.scores if held else None

    def places() -> pd.DataFrame:
        found = layout(analysis, MapSettings())
        samples = analysis.table.samples.rename("sample")
        return pd.DataFrame(found.coordinates, samples, found.axes).reset_index()

    def recurrence() -> pd.DataFrame | None:
        return stability.stability(analysis).topics if stability.is_ready(analysis) else None

    makers: dict[str, Callable[[], pd.DataFrame | None]] = {
        "composition_test.csv": lambda: stacked(lambda m: composition_table(analysis, m)),
        "effects.csv": lambda: stacked(lambda m: topic_answers(analysis, m)),
        "associations.csv": lambda: stacked(lambda m: association_table(analysis, m)),
        "visits.csv": lambda: stacked(partial(_visits_table, analysis)),
        "transitions.csv": lambda: stacked(partial(over_time.transition_table, analysis)),
        "switching.csv": lambda: stacked(alignment.switching_scores),
        "perplexity.csv": perplexity,
        "map.csv": places,
        "stability.csv": recurrence,
    }
    for model in analysis.models if ROLE in analysis.attached else ():
        makers[f"new_{file_stem(model.name)}.csv"] = partial(
            new_samples_table, analysis, model.name
        )
    if references.ROLE in analysis.attached:
        makers |= reference_tables(analysis, [model.name for model in analysis.models])
    for model in analysis.models if has_markers(analysis.table) else ():
        stem = file_stem(model.name)
        makers[f"markers_{stem}.csv"] = partial(markers.significant, analysis, model.name)
        if markers.ROLE in analysis.attached:
            makers[f"enrichment_{stem}.csv"] = partial(markers.enriched, analysis, model.name)
    waiting = []
    for name, make in makers.items():
        try:
            frame = make()
        except Pending:
            waiting.append(name)
        except InputError:
            continue
        else:
            if frame is not None:
                yield name, frame
    if waiting:
        advice = "Not computed yet. Export again once the dashboard shows it."
        yield "not_ready.csv", pd.DataFrame({"file": waiting, "reason": advice})


def reference_tables(
    analysis: Analysis, models: list[str]
) -> dict[str, Callable[[], pd.DataFrame]]:
    """File names, and how to make each table about these models and the attached catalogue."""
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "references.csv": partial(references.topics_table, analysis, models),
        "reference_weights.csv": partial(references.weights_table, analysis, models),
        "reference_unmatched.csv": lambda: references.matches(analysis).unmatched,
    }
    return makers | {
        f"activities_{file_stem(name)}.csv": partial(references.activities_table, analysis, name)
        for name in models
    }


def new_samples_table(analysis: Analysis, model: str) -> pd.DataFrame:
    """Each attached new sample's total, the share of it that was unused, and its memberships."""
    found = projection(analysis, model)
    totals = pd.DataFrame({"sample": found.samples, "total": found.depths, "unused": found.unused})
    topics = _topic_columns(analysis, analysis.model(model))
    return totals.join(pd.DataFrame(found.shares, columns=topics))


def _visits_table(analysis: Analysis, model: str) -> pd.DataFrame:
    visits = over_time.visits(analysis, model)
    return visits.rename(columns=lambda name: f"Topic {name}" if isinstance(name, int) else name)


def _topic_columns(analysis: Analysis, model: TopicModel) -> list[str]:
    automatic = [""] * model.n_fitted + held_names(model)
    names = analysis.plan.topic_names
    given = (names.get(f"{model.name}/{k}", own) for k, own in enumerate(automatic, 1))
    return [f"Topic {k}: {name}" if name else f"Topic {k}" for k, name in enumerate(given, 1)]


def write_tables(analysis: Analysis, file: IO[bytes], method: str | None = None) -> None:
    """All the tables in one zip archive."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, frame in result_tables(analysis, method):
            archive.writestr(name, csv_bytes(frame))


def file_stem(name: str) -> str:
    """Make a user's text safe to use in a file name on any operating system."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80] or "alto"


def _as_text(column: pd.Series) -> pd.Series:
    texts = {value: _inert(value_text(value)) for value in column.dropna().unique()}
    return column.astype(object).map(texts).astype("string")


def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text
