"""Every kind of result, in the one list that the tables, the methods and the report follow."""

import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO

import pandas as pd

from ..errors import InputError
from ..tables.rewording import Rewording, is_term
from . import answers, over_time, references
from . import methods_results as words
from . import result_frames as frames
from .analysis import Analysis
from .export import as_listed, csv_bytes
from .methods import citations, methods_paragraph
from .methods_markers import markers_paragraph
from .methods_statistics import FDR_REFERENCE, associations_paragraph, question_paragraph
from .result_frames import Makers, all_models, each_model
from .shown import Shown
from .splits import fork_table
from .task import Pending

_DEFAULTS = Shown()


@dataclass(frozen=True)
class Finding:
    """One kind of result. `name` completes "If you report the …".

    `cards` are the ids of the report's cards that show it. `tables` gives its files, and
    `paragraph` its methods text for a named model. If the result was not made, they give nothing,
    or raise InputError.
    """

    name: str
    cards: tuple[str, ...]
    tables: Callable[[Analysis, Shown], Makers]
    paragraph: Callable[[Analysis, str, Shown], str]


FINDINGS = (
    # This one comes first. It includes the held taxa, the batches and the choice of K.
    Finding(
        "models",
        (
            *("flow", "batches", "topic-bars", "dot-plot", "path-composition", "structure"),
            *("k-verdict", "k-gains", "k-perplexity"),
        ),
        frames.model_tables,
        lambda analysis, model, _: methods_paragraph(analysis, model),
    ),
    Finding(
        "signatures' activities",
        ("structure",),
        frames.mutation_tables,
        lambda analysis, *_: words.signatures_paragraph(analysis),
    ),
    Finding(
        "sample map",
        ("sample-map",),
        frames.map_tables,
        lambda analysis, _, shown: words.maps_paragraph(analysis, shown),
    ),
    Finding(
        "paths, coherence and refinement",
        ("k-paths", "k-coherence", "k-refinement"),
        lambda analysis, _: {"paths.csv": analysis.alignment().n_paths},
        lambda analysis, *_: words.diagnostics_paragraph(analysis),
    ),
    Finding(
        "topics' stability",
        ("stability",),
        lambda analysis, _: {"stability.csv": partial(frames.stability_table, analysis)},
        lambda analysis, *_: words.stability_paragraph(analysis),
    ),
    Finding(
        "splits",
        ("fork", "fork-features", "fork-samples"),
        lambda analysis, _: {"forks.csv": partial(fork_table, analysis)},
        lambda analysis, model, _: words.forks_paragraph(analysis, model),
    ),
    Finding(
        "switching pairs",
        ("switching",),
        lambda analysis, _: all_models(analysis, "switching", frames.switching_table),
        lambda analysis, model, _: words.switching_paragraph(analysis, model),
    ),
    Finding(
        "markers",
        ("markers", "gene-sets"),
        frames.marker_tables,
        lambda analysis, model, _: markers_paragraph(analysis, model),
    ),
    Finding(
        "worst-fitted samples",
        ("worst-fitted",),
        lambda analysis, _: all_models(analysis, "misfit", frames.misfit_table),
        lambda analysis, model, _: words.misfit_paragraph(analysis, model),
    ),
    Finding(
        "question under Groups",
        ("question", "effects", "group-shares"),
        lambda analysis, _: (
            all_models(analysis, "composition_test", answers.composition_table)
            | all_models(analysis, "effects", answers.topic_answers)
        ),
        lambda analysis, model, _: question_paragraph(analysis, model),
    ),
    Finding(
        "scan of all columns",
        ("associations",),
        lambda analysis, _: all_models(analysis, "associations", answers.association_table),
        lambda analysis, model, _: associations_paragraph(analysis, model),
    ),
    Finding(
        "transitions",
        ("time-courses", "transitions"),
        lambda analysis, _: (
            all_models(analysis, "visits", frames.visits_table)
            | all_models(analysis, "transitions", over_time.transition_table)
        ),
        lambda analysis, model, _: over_time.transitions_paragraph(analysis, model),
    ),
    Finding(
        "replication",
        ("replication",),
        frames.replication_tables,
        lambda analysis, _, shown: words.replication_paragraph(analysis, shown),
    ),
    Finding(
        "references",
        ("references",),
        lambda analysis, _: {
            **frames.reference_tables(analysis, [model.name for model in analysis.models])
        },
        lambda analysis, *_: " ".join(references.methods_sentences(analysis)),
    ),
    Finding(
        "new samples",
        ("new-samples",),
        lambda analysis, _: each_model(analysis, "new", frames.new_samples_table),
        lambda analysis, model, _: words.new_samples_paragraph(analysis, model),
    ),
)


def result_tables(
    analysis: Analysis, shown: Shown = _DEFAULTS
) -> Iterator[tuple[str, pd.DataFrame]]:
    """File names and their tables. Any that are still being computed are in not_ready.csv."""
    waiting = []
    for finding in FINDINGS:
        for name, make in finding.tables(analysis, shown).items():
            try:
                frame = make()
            except Pending:
                waiting.append(name)
            except InputError:
                continue
            else:
                if frame is not None and len(frame.columns):
                    yield name, as_listed(analysis, frame)
    if waiting:
        advice = "Not computed yet. Export again once the dashboard shows it."
        yield "not_ready.csv", pd.DataFrame({"file": waiting, "reason": advice})


def write_tables(analysis: Analysis, file: IO[bytes], shown: Shown = _DEFAULTS) -> None:
    """All the tables in one zip archive."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, frame in result_tables(analysis, shown):
            archive.writestr(name, csv_bytes(frame))


def paragraphs(
    analysis: Analysis, model: str, shown: Shown = _DEFAULTS, without: Collection[str] = ()
) -> list[tuple[str, str]]:
    """The name and methods text of each result that was made. Each ends with its references.

    The results of the cards `without` are left out.
    """
    found = []
    for finding in (one for one in FINDINGS if set(one.cards).isdisjoint(without)):
        with suppress(Pending, InputError):
            found.append((finding.name, finding.paragraph(analysis, model, shown)))
    return [(analysis.table.worded(name), _worded(analysis, text)) for name, text in found if text]


def _worded(analysis: Analysis, text: str) -> str:
    """A paragraph about documents and words if the table is text. Its references stay as cited."""
    if not analysis.table.is_text:
        return text
    wording = analysis.cached(Rewording, analysis.table, analysis.plan.given_names)
    plan, (own, *cited) = analysis.plan, text.split("\n\n")
    # A word or column that is called just "sample" could not be told from Alto's own word.
    named = [*plan.fit.hold, *plan.preparation.exclude, *plan.topic_names.values()]
    named += [] if analysis.table.metadata is None else list(analysis.table.metadata)
    if any(map(is_term, named)):
        return text
    return "\n\n".join([wording.sentence(own), *cited])


def methods_text(
    analysis: Analysis, model: str, shown: Shown = _DEFAULTS, without: Collection[str] = ()
) -> str:
    """All the `paragraphs`, followed by each of their references once."""
    texts = [text for _, text in paragraphs(analysis, model, shown, without)]
    parts = [part for text in texts for part in text.split("\n\n")]
    cited = {FDR_REFERENCE, *citations(analysis.plan)} & set(parts)
    return "\n\n".join([*(part for part in parts if part not in cited), *sorted(cited)])
