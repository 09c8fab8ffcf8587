"""`suggest_k`: gather the evidence for each K, as the dashboard does, and weigh it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

import pandas as pd

from ..alignment.align import align_topics
from ..alignment.choice import COMPARED, Choice, choose
from ..alignment.matching import match_models, wrong_table
from ..arguments import OneOf, public
from ..models.heldout import score_table
from ..models.model import TopicModel
from ..models.settings import LOSSES, MODELS, FitSettings
from ..readers.objects import TableLike, as_table
from ..tables.prepare import as_fitted
from ..tables.table import CountTable
from .subject import subject_or_likely


@public
def suggest_k(
    table: TableLike,
    models: Iterable[TopicModel],
    *,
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
) -> Choice:
    """Suggest a number of topics, by how well each K predicts held-out samples.

    The held-out fits take the models' own settings, except for those that are given here.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The table that was fitted.
    models : list of TopicModel
        The fitted models, among whose Ks to choose.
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
    Choice
        The suggested `k`, its `reason`, and the `supported` Ks that are as good.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> alto.suggest_k(table, models).k
    3
    """
    ordered = sorted(match_models(models), key=lambda model: model.n_fitted)
    table = as_fitted(as_table(table), ordered[0].recipe)
    _check_source(table, ordered[0])
    subject = subject_or_likely(table.metadata, subject)
    settings = overridden(
        ordered[0].settings,
        model=model,
        gamma_prior=gamma_prior,
        beta_prior=beta_prior,
        loss=loss,
        starts=starts,
        seed=seed,
        hold=hold,
        batch=batch,
    )
    held_out = score_table(table, settings, subject, threads)
    alignments = {method: align_topics(ordered, method) for method in COMPARED}
    return choose(alignments.__getitem__, held_out)


def overridden(settings: FitSettings, **changes: Any) -> FitSettings:
    """The settings with those of `changes` that are not None."""
    return replace(settings, **{name: new for name, new in changes.items() if new is not None})


def _check_source(table: CountTable, model: TopicModel) -> None:
    shape = len(model.gamma), model.beta.shape[1]
    named = model.samples is not None and pd.Index(model.samples).isin(table.samples).all()
    # K is scored on the table, so one from before a filter would give the K of other data.
    is_larger = (table.depths > 0).sum() > shape[0] or (table.totals > 0).sum() > shape[1]
    if shape != table.counts.shape and (not named or (model.fitted_to and is_larger)):
        raise wrong_table(model, table.counts.shape)
