"""Which topics come back when the models are refitted. docs/choosing-k.md gives the rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from ..alignment.matching import match_models
from ..arguments import OneOf, public
from ..display import Details, Printable
from ..errors import InputError, number
from ..models.ensemble import check_ks
from ..models.gains import explained_by, largest_supported_k, span
from ..models.held import fitted_part
from ..models.model import TopicModel
from ..models.parallel import map_on_cores
from ..models.refits import REFITS, Refit, Refitter, refitted_ks
from ..models.settings import LOSSES, MODELS
from ..models.solver import normalised
from ..readers.objects import TableLike, as_table
from ..tables.holding import remainder
from ..tables.prepare import as_fitted
from .subject import subject_or_likely
from .suggestion import overridden

# A match must lie within this share of the way to the nearest larger topic of the same model.
_NEAR = 0.5

# Of one refit: whether each topic "recurs", its suggested "k" (0 for none), and that "verdict".
Findings = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Printable):
    """`topics` has a row for each topic, by model and then k: m, n_topics, k, stability.

    `stability` is the share of refits in which the topic recurs. `choices` has a row for each
    refit: refit, k (missing where it suggests none) and verdict. `subject` is the column whose
    subjects were kept whole, or "". Held topics are not refitted: their stability is missing, and
    `n_topics` does not count them.
    """

    topics: pd.DataFrame
    choices: pd.DataFrame
    subject: str

    def _headline(self) -> str:
        return f"{len(self.topics)} topics in {len(self.choices)} refits"

    def _details(self) -> Details:
        by_model = self.topics.groupby("m", sort=False)["stability"].agg(lowest="min", mean="mean")
        return Details({"Subjects": self.subject}, by_model.reset_index())


@public
def stability(
    table: TableLike,
    models: Iterable[TopicModel],
    *,
    refits: int = REFITS,
    subject: str | None = None,
    model: Annotated[str, OneOf(MODELS)] | None = None,
    gamma_prior: float | None = None,
    beta_prior: float | None = None,
    loss: Annotated[str, OneOf(LOSSES)] | None = None,
    starts: int | None = None,
    seed: int | None = None,
    hold: Iterable[str] | str | None = None,
    batch: str | None = None,
    threads: int | None = None,
) -> Stability:
    """Count how often each topic recurs in refits to random halves of the table.

    The refits take the models' own settings, except for those that are given here.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The table that was fitted.
    models : list of TopicModel
        The fitted models. Each of their Ks is refitted.
    refits : int, default 10
        The number of random halves.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used, and ""
        treats samples as independent.
    model : {"lda", "nmf"}, optional
        The type of model. NMF also accepts fractional values.
    gamma_prior : float, optional
        LDA's Dirichlet prior on each sample's memberships.
    beta_prior : float, optional
        LDA's Dirichlet prior on each topic's composition.
    loss : {"poisson", "squared"}, optional
        What NMF minimises.
    starts : int, optional
        The number of random starts for each K.
    seed : int, optional
        The seed of the random starts.
    hold : list of str, optional
        Features, or taxa at any rank, to hold as topics of their own. They are not refitted.
    batch : str, optional
        The metadata column of the batches to fit around.
    threads : int, optional
        The number of threads. By default one for each core.

    Returns
    -------
    Stability
        Each topic's share of refits in `topics`, and each refit's K in `choices`.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> alto.stability(table, models, refits=2).topics.columns.tolist()
    ['m', 'n_topics', 'k', 'stability']
    """
    models = match_models(models)
    table = as_fitted(as_table(table), models[0].recipe)
    refits = number(refits, "refits", int, 1)
    for one in models:
        if one.beta.shape[1] != len(table.features) or not (
            one.features is None or table.features.equals(pd.Index(one.features))
        ):
            raise InputError(f"Model {one.name} has other features. Pass its own table.")
    subject = subject_or_likely(table.metadata, subject)
    settings = overridden(
        models[0].settings,
        model=model,
        gamma_prior=gamma_prior,
        beta_prior=beta_prior,
        loss=loss,
        starts=starts,
        seed=seed,
        hold=hold,
        batch=batch,
    )
    rest = remainder(table, settings.hold)
    sizes = refitted_ks(check_ks(rest, [one.n_fitted for one in models]))
    refitter, max_k = Refitter(table, settings, subject), largest_supported_k(rest)
    findings = map_on_cores(
        lambda r, stop: examine(models, {k: refitter.fit(k, r, stop) for k in sizes}, max_k),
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


def examine(models: Sequence[TopicModel], refit: Mapping[int, Refit], max_k: int) -> Findings:
    """Compare `models` with one refit, which has a fit for each of their `refitted_ks`.

    It suggests no K above `max_k`, the whole table's `largest_supported_k`.
    """
    again = {k: normalised(fit["roots"].astype(float) ** 2) for k, fit in refit.items()}
    ks, size = np.array(list(refit)), max(refit[1]["size"].sum(), 1)
    levels, chances = (
        np.array([fit[name].sum() for fit in refit.values()]) / size
        for name in ("log_likelihood", "chance")
    )
    k = span(ks[ks <= max_k], explained_by(ks, levels, chances)[ks <= max_k]).first
    # One half is too little evidence to call a K clear, and the largest may only be the last tried.
    verdict = "no clear K" if k == 1 else "try a wider range" if k == ks[-1] < max_k else "likely"
    return {
        "recurs": np.concatenate([recurs(fitted_part(m), again[m.n_fitted]) for m in models]),
        "k": np.array(k if verdict == "likely" else 0),
        "verdict": np.array(verdict),
    }


def gather(models: Sequence[TopicModel], findings: Sequence[Findings], subject: str) -> Stability:
    topics = pd.DataFrame(
        [(m.name, m.n_fitted, k + 1) for m in models for k in range(m.n_topics)],
        columns=["m", "n_topics", "k"],
    )
    is_fitted = topics["k"] <= topics["n_topics"]
    topics.loc[is_fitted, "stability"] = np.mean([one["recurs"] for one in findings], axis=0)
    choices = pd.DataFrame(
        {
            "refit": np.arange(len(findings)) + 1,
            "k": pd.array([int(one["k"]) or None for one in findings], "Int64"),
            "verdict": [str(one["verdict"]) for one in findings],
        }
    )
    return Stability(topics, choices, subject)
