"""Which topics come back when the models are refitted. docs/stability.md gives the rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..alignment.matching import match_models
from ..errors import InputError, number
from ..models.ensemble import check_ks
from ..models.gains import explained_by, span
from ..models.model import TopicModel
from ..models.parallel import map_on_cores
from ..models.refits import REFITS, Refit, Refitter, refitted_ks
from ..models.solver import normalised
from ..readers.objects import as_table
from .metadata import subject_or_likely

# A match must lie within this share of the way to the nearest larger topic of the same model.
_NEAR = 0.5

# Of one refit: whether each topic "recurs", its suggested "k" (0 for none), and that "verdict".
Findings = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Stability:
    """`topics` has a row for each topic, by model and then k: m, n_topics, k, stability.

    `stability` is the share of refits in which the topic recurs. `choices` has a row for each
    refit: refit, k (missing where it suggests none) and verdict. `subject` is the column whose
    subjects were kept whole, or "".
    """

    topics: pd.DataFrame = field(repr=False)
    choices: pd.DataFrame = field(repr=False)
    subject: str


def stability(
    table: Any,
    models: Iterable[TopicModel],
    *,
    refits: int = REFITS,
    subject: str | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Stability:
    """Refit every K of `models` to random halves of `table`, and count which topics recur.

    `subject` names the column that says whose sample it is. By default the likely one is used;
    "" treats samples as independent. The refits take the models' own `FitSettings`, unless
    `settings` overrides some.
    """
    table, models = as_table(table), match_models(models)
    refits = number(refits, "refits", int, 1)
    sizes = refitted_ks(check_ks(table, [model.n_topics for model in models]))
    for model in models:
        if model.beta.shape[1] != len(table.features) or not (
            model.features is None or table.features.equals(pd.Index(model.features))
        ):
            raise InputError(f"Model {model.name} has other features. Pass its own table.")
    subject = subject_or_likely(table.metadata, subject)
    refitter = Refitter(table, replace(models[0].settings, **settings), subject)
    findings = map_on_cores(
        lambda r, stop: examine(models, {k: refitter.fit(k, r, stop) for k in sizes}),
        range(refits),
        threads=threads,
    )
    return gather(models, findings, subject)


def recurs(model: TopicModel, other: np.ndarray) -> np.ndarray:
    """Whether each topic of `model` comes back in `other` (K × V), a refit of the same size.

    Topics are paired one to one, so two copies cannot both claim one match. Any part of a real
    topic is near that topic in every refit, so the largest part stands for the whole, and a smaller
    one recurs only if what sets it apart comes back too.
    """
    from scipy.optimize import linear_sum_assignment

    roots = np.sqrt(model.beta)
    # Squared Hellinger distances, from 0 to 1.
    across, within = 1 - roots @ np.sqrt(other).T, 1 - roots @ roots.T
    rank = np.argsort(np.argsort(-model.gamma.sum(axis=0), kind="stable"))
    # The largest topic has none above it, and is measured against the one least like it.
    farthest = within.max(axis=1, keepdims=True) if len(roots) > 1 else 1
    gap = np.where(rank < rank[:, None], within, farthest).min(axis=1)
    return np.maximum(across[linear_sum_assignment(across)], 1e-9) < _NEAR**2 * gap


def examine(models: Sequence[TopicModel], refit: Mapping[int, Refit]) -> Findings:
    """Compare `models` with one refit, which has a fit for each of their `refitted_ks`."""
    again = {k: normalised(fit["roots"].astype(float) ** 2) for k, fit in refit.items()}
    ks, size = np.array(list(refit)), max(refit[1]["size"].sum(), 1)
    levels, chances = (
        np.array([fit[name].sum() for fit in refit.values()]) / size
        for name in ("log_likelihood", "chance")
    )
    k = span(ks, explained_by(ks, levels, chances)).first
    # One half is too little evidence to call a K clear, and the largest may only be the last tried.
    verdict = "no clear K" if k == 1 else "try a wider range" if k == ks[-1] else "likely"
    return {
        "recurs": np.concatenate([recurs(m, again[m.n_topics]) for m in models]),
        "k": np.array(k if verdict == "likely" else 0),
        "verdict": np.array(verdict),
    }


def gather(models: Sequence[TopicModel], findings: Sequence[Findings], subject: str) -> Stability:
    topics = pd.DataFrame(
        [(m.name, m.n_topics, k + 1) for m in models for k in range(m.n_topics)],
        columns=["m", "n_topics", "k"],
    )
    topics["stability"] = np.mean([one["recurs"] for one in findings], axis=0)
    choices = pd.DataFrame(
        {
            "refit": np.arange(len(findings)) + 1,
            "k": pd.array([int(one["k"]) or None for one in findings], "Int64"),
            "verdict": [str(one["verdict"]) for one in findings],
        }
    )
    return Stability(topics, choices, subject)
