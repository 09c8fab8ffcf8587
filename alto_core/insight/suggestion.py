"""`suggest_k`: gather the evidence for each K, as the dashboard does, and weigh it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from ..alignment.align import align_topics
from ..alignment.choice import COMPARED, Choice, choose
from ..alignment.matching import match_models
from ..errors import InputError
from ..models.heldout import score_table
from ..models.model import TopicModel
from ..readers.objects import as_table
from ..tables.table import CountTable
from .metadata import subject_or_likely


def suggest_k(
    table: Any,
    models: Iterable[TopicModel],
    *,
    subject: str | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Choice:
    """Choose among the Ks of `models`, by how well each K predicts held-out samples of `table`.

    `subject` names the column that says whose sample it is: subjects are held out whole. By default
    the likely one is used; "" treats samples as independent. The held-out fits take the models' own
    `FitSettings`, unless `settings` overrides some.
    """
    table = as_table(table)
    ordered = sorted(match_models(models), key=lambda model: model.n_topics)
    _check_source(table, ordered[0])
    subject = subject_or_likely(table.metadata, subject)
    held_out = score_table(table, replace(ordered[0].settings, **settings), subject, threads)
    return choose([align_topics(ordered, method) for method in COMPARED], held_out)


def _check_source(table: CountTable, model: TopicModel) -> None:
    shape = len(model.gamma), model.beta.shape[1]
    named = model.samples is not None and pd.Index(model.samples).isin(table.samples).all()
    if shape != table.counts.shape and not named:
        raise InputError(
            f"The models have {shape[0]:,} samples and {shape[1]:,} features, and the table has "
            f"{len(table.samples):,} and {len(table.features):,}. Pass the table that they were "
            "fitted to, with samples in rows."
        )
