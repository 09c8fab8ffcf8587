"""Fit two sets of samples apart, and see which topics both of them give."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..alignment.align import Alignment, align_topics
from ..alignment.choice import commonest_path_count, supported_ks
from ..alignment.divergence import jensen_shannon
from ..arguments import OneOf, public
from ..display import Details, Printable
from ..errors import InputError
from ..models.batches import check_batches
from ..models.ensemble import check_ks, fit_models
from ..models.heldout import HeldOut, score_table
from ..models.model import TopicModel
from ..models.settings import LOSSES, MODELS, FitSettings, as_hold
from ..readers.objects import Names, TableLike, as_table
from ..tables.prepare import as_fitted
from ..tables.wording import counted, joined
from .cohorts import (
    Cohort,
    CohortPair,
    cohort_settings,
    halve_table,
    pair_tables,
    prepared_like,
    split_table,
    without_held,
)
from .names import automatic_names
from .recurrence import Finding, distances, findings
from .subject import subject_or_likely

VERDICTS = ("recurs", "partly", "one side", "not comparable")
SUFFIXES = ("_a", "_b")
# Bits. Further apart than this, two topics have under about half their counts in common.
SAME_TOPIC = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Replication(Printable):
    """Two sides, their alignments, the K at which each is judged, and what was found.

    `paths` has a row for each topic at those Ks, or for each pair of them: number, verdict (one of
    `VERDICTS`), up_to_k, divergence and chance (bits), and name, m, k and prop for side _a
    and side _b, missing where that side has nothing like it. `flows` align each side's
    models up to its K alone, so that their paths end at the topics that were judged. `topics` holds
    those flows' topics with their name and the `number` of the row that their path ends in.
    """

    cohorts: CohortPair
    alignments: tuple[Alignment, ...]
    ks: tuple[int, ...]
    paths: pd.DataFrame
    flows: tuple[Alignment, ...]
    topics: tuple[pd.DataFrame, ...]
    # The column whose subjects `replicate` kept whole, or "".
    subject: str = ""

    @property
    def summary(self) -> str:
        """The finding, in a sentence."""
        verdict, (a, b) = self.paths["verdict"], (cohort.name for cohort in self.cohorts)
        reach = self.paths["up_to_k"].dropna()
        first = f"No topic recurs in both {a} and {b}"
        if len(reach):
            furthest = (reach == reach.max()).sum()
            how_many = f"{furthest} of them " if furthest < len(reach) else ""
            how_far = f"{how_many}up to K = {reach.max()}"
            verb = "recurs" if len(reach) == 1 else "recur"
            first = f"{counted(len(reach), 'topic')} {verb} in both {a} and {b}, {how_far}"
        own = verdict == "one side"
        rest = {
            "only partly matched": (verdict == "partly").sum(),
            f"found only in {a}": (own & self.paths["k_a"].notna()).sum(),
            f"found only in {b}": (own & self.paths["k_b"].notna()).sum(),
            "not comparable": (verdict == "not comparable").sum(),
        }
        others = [f"{n} {'is' if n == 1 else 'are'} {words}" for words, n in rest.items() if n]
        return f"{first}; {joined(others)}." if others else f"{first}."

    def verdict(self, row: Any) -> str:
        """A row of `paths`, as from `itertuples`, in a few words."""
        return {
            "recurs": f"Recurs up to K = {row.up_to_k}",
            "partly": "Partly matched",
            "one side": f"Only in {self.cohorts[int(pd.isna(row.k_a))].name}",
            "not comparable": "Not comparable",
        }[row.verdict]

    def counterparts(self, whole: Alignment) -> dict[int, int]:
        """By row number, the path of `whole` with the most alike topic. No two rows share one.

        `whole` aligns models of the table that was split, or of the first of two.
        """
        from scipy.optimize import linear_sum_assignment

        apart = pd.DataFrame(self.divergences(whole))
        cost = apart.groupby(whole.topics["path"].to_numpy()).min().clip(upper=SAME_TOPIC)
        pairs = zip(*linear_sum_assignment(cost), strict=True)
        return {int(j) + 1: cost.index[i] for i, j in pairs if cost.iloc[i, j] < SAME_TOPIC}

    def divergences(self, whole: Alignment) -> np.ndarray:
        """The bits between each topic of `whole` (rows) and each row of `paths` (columns)."""
        own = []
        for row in self.paths.to_dict("records"):
            i = int(pd.isna(row["k_a"]))
            m, k = row["m" + SUFFIXES[i]], row["k" + SUFFIXES[i]]
            beta = next(one.beta for one in self.alignments[i].models if one.name == m)
            own.append(self.cohorts[i].common(beta[k - 1 : k]))
        theirs = [self.cohorts[0].common(model.beta) for model in whole.models]
        return jensen_shannon([*own, *theirs])[len(own) :, : len(own)]

    def _headline(self) -> str:
        return self.summary

    def _details(self) -> Details:
        return Details(table=self.paths[["number", "name_a", "name_b", "verdict", "divergence"]])


@public
def replicate(
    table: TableLike,
    other: TableLike | None = None,
    *,
    by: str | None = None,
    level: object = None,
    subject: str | None = None,
    ks: Iterable[int] | int | None = None,
    k: int | None = None,
    names: Names = ("A", "B"),
    model: Annotated[str, OneOf(MODELS)] = FitSettings.model,
    gamma_prior: float = FitSettings.gamma_prior,
    beta_prior: float = FitSettings.beta_prior,
    loss: Annotated[str, OneOf(LOSSES)] = FitSettings.loss,
    starts: int | None = FitSettings.starts,
    seed: int = FitSettings.seed,
    hold: Iterable[str] | str = FitSettings.hold,
    batch: str = FitSettings.batch,
    threads: int | None = None,
) -> Replication:
    """Fit two cohorts separately, and find which topics recur in both.

    The two sides are `table` and `other`, or one `level` of the column `by` and the rest. With
    neither, they are random halves of `table` that keep each subject whole.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The first cohort, or the table to divide.
    other : CountTable, array, sparse matrix, DataFrame or AnnData, optional
        A second cohort, which shares features with the first.
    by : str, optional
        The metadata column that divides `table`.
    level : object, optional
        The value of `by` that makes the first side.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used, and ""
        treats samples as independent.
    ks : list of int or int, optional
        The numbers of topics. Each side is fitted at those that its size allows.
    k : int, optional
        The K at which to judge. By default, the largest that each side supports.
    names : list of str, default ("A", "B")
        What to call `table` and `other`.
    model : {"lda", "nmf"}, default "lda"
        The type of model. NMF also accepts fractional values.
    gamma_prior : float, default 0.1
        LDA's Dirichlet prior on each sample's memberships.
    beta_prior : float, default 0.01
        LDA's Dirichlet prior on each topic's composition.
    loss : {"poisson", "squared"}, default "poisson"
        What NMF minimises.
    starts : int, optional
        The number of random starts for each K. By default as many as are needed.
    seed : int, default 0
        The seed of the random starts.
    hold : list of str, optional
        Features, or taxa at any rank, to hold as topics of their own. Only the topics fitted
        to the rest are compared.
    batch : str, optional
        The metadata column of the batches to fit around, in each cohort that has it.
    threads : int, optional
        The number of threads. By default one for each core.

    Returns
    -------
    Replication
        A `summary`, and a verdict on each topic in `paths`.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alto.replicate(table, ks=range(1, 4), k=3).ks
    (3, 3)
    """
    if other is not None and by is not None:
        raise InputError("Give either a second table or a metadata column (by=...), not both.")
    table = as_fitted(as_table(table))
    fit = FitSettings(
        model=model,
        gamma_prior=gamma_prior,
        beta_prior=beta_prior,
        loss=loss,
        starts=starts,
        seed=seed,
        hold=as_hold(hold),
        batch=batch,
    )
    if batch:
        check_batches(table, batch)
    subject = subject_or_likely(table.metadata, subject)
    if other is not None:
        cohorts = pair_tables(table, prepared_like(table, as_table(other)), names)
    elif by is not None:
        cohorts = split_table(table, by, level)
    else:
        cohorts = halve_table(table, subject)
    cohorts = without_held(cohorts, table, fit.hold)
    wanted = check_ks(table, ks)
    models = [
        fit_models(
            cohort.table,
            cohort.ks(wanted),
            threads=threads,
            **asdict(cohort_settings(fit, cohort, i)),
        )
        for i, cohort in enumerate(cohorts)
    ]
    scores = [
        None
        if k
        else score_table(
            cohort.table, cohort_settings(fit, cohort, i), cohort_subject(cohort, subject), threads
        )
        for i, cohort in enumerate(cohorts)
    ]
    return replace(Comparison(cohorts, models, scores).at(k), subject=subject)


def cohort_subject(cohort: Cohort, subject: str) -> str:
    """The first table's subject column if this side has it, as the second of two may not."""
    metadata = cohort.table.metadata
    is_missing = subject and (metadata is None or subject not in metadata)
    return subject_or_likely(metadata, None) if is_missing else subject


class Comparison:
    """What a replication needs of the sides' models, by rising K, at whichever K it is judged.

    `scores` are each side's held-out scores, where it has any.
    """

    def __init__(
        self,
        cohorts: CohortPair,
        models: Sequence[Sequence[TopicModel]],
        scores: Sequence[HeldOut | None] = (None, None),
    ) -> None:
        self.cohorts, self.distances = cohorts, distances(cohorts, models)
        self.alignments = tuple(align_topics(own) for own in models)
        self.suggested = tuple(map(_suggested, self.alignments, scores))
        self.topics = [
            one.topics.assign(
                name=[name for model in one.models for name in automatic_names(model)],
                n_topics=one.topics.groupby("m")["k"].transform("size"),
            )
            for one in self.alignments
        ]

    def at(self, k: int | None = None) -> Replication:
        """Judge each side at its fitted K nearest to `k`, or to the largest that it supports."""
        if k is not None and k < 2:
            raise InputError("One topic is only a table's average. Judge at K = 2 or more.")
        sizes = (own["n_topics"][own["n_topics"] > 1] for own in self.topics)
        ks = tuple(
            int(size[(size - (k or suggested)).abs().idxmin()])
            for size, suggested in zip(sizes, self.suggested, strict=True)
        )
        judged = [(own["n_topics"] == n).to_numpy() for own, n in zip(self.topics, ks, strict=True)]
        paths = [own["path"].to_numpy() for own in self.topics]
        found = findings(self.distances, judged, paths)
        found.sort(key=lambda one: (VERDICTS.index(one.verdict), -self._size(one)))
        rows = [{"number": i, **self._row(one, paths)} for i, one in enumerate(found, 1)]
        table = pd.DataFrame(rows).astype(dict.fromkeys(["up_to_k", "k_a", "k_b"], "Int64"))
        flows, topics = [], []
        for side, own in enumerate(self.topics):
            models = self.alignments[side].models
            flows.append(flow := align_topics(m for m in models if m.n_topics <= ks[side]))
            number = {own["k"][t]: i for i, one in enumerate(found, 1) for t in one.judged[side]}
            named = flow.topics.merge(own[["m", "k", "name", "n_topics"]])
            topics.append(named.assign(number=named["path"].map(number)))
        return Replication(self.cohorts, self.alignments, ks, table, tuple(flows), tuple(topics))

    def _size(self, one: Finding) -> float:
        return sum(
            own["prop"].to_numpy()[rows].sum()
            for own, rows in zip(self.topics, one.judged, strict=True)
        )

    def _row(self, one: Finding, paths: list[np.ndarray]) -> dict[str, Any]:
        along = (p == (0 if t is None else p[t]) for p, t in zip(paths, one.pair, strict=True))
        links = self.distances.recurs & np.outer(*along) & (one.verdict == "recurs")
        reach = np.minimum.outer(*(own["n_topics"].to_numpy() for own in self.topics))[links]
        row = {
            "verdict": one.verdict,
            "up_to_k": reach.max() if len(reach) else None,
            "divergence": self.distances.divergence[one.nearest] if one.nearest else np.nan,
            "chance": self.distances.chance[one.nearest] if one.nearest else np.nan,
        }
        for own, t, suffix in zip(self.topics, one.pair, SUFFIXES, strict=True):
            for name in ("name", "m", "k", "prop"):
                row[name + suffix] = None if t is None else own[name].iloc[t]
        return row


def _suggested(alignment: Alignment, scores: HeldOut | None) -> int:
    """The largest supported K: too coarse a model blends shared topics with a side's own."""
    return max(supported_ks(scores), default=commonest_path_count(alignment))
