"""Fit a model for each K, every one from its own random draw."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any
from zlib import crc32

import numpy as np
from scipy import sparse

from ..arguments import OneOf, public
from ..errors import InputError, number
from ..readers.objects import TableLike, as_table
from ..tables.holding import emptied, held_groups, remainder
from ..tables.logarithms import LOGARITHMS
from ..tables.prepare import as_fitted
from ..tables.table import CountTable
from .batch_cautions import confounded_columns, one_batch_topics
from .batches import Batches, check_batches
from .held import HeldTopics
from .model import TopicModel
from .parallel import Checkpoint, carry_on, map_on_cores
from .scale import NOMINAL_DEPTH, rescaled
from .settings import DEFAULT_MAX_K, LOSSES, MAX_K, MODELS, FitSettings, as_hold
from .version import SOLVER_VERSION


class NotCounts(InputError):
    """LDA was given fractions. `fact` says so without naming the options that fix it."""

    fact = "LDA needs whole counts, and this table holds fractions."


@public
def fit_models(
    table: TableLike,
    ks: Iterable[int] | int | None = None,
    *,
    model: Annotated[str, OneOf(MODELS)] = FitSettings.model,
    gamma_prior: float = FitSettings.gamma_prior,
    beta_prior: float = FitSettings.beta_prior,
    loss: Annotated[str, OneOf(LOSSES)] = FitSettings.loss,
    starts: int | None = FitSettings.starts,
    seed: int = FitSettings.seed,
    hold: Iterable[str] | str = FitSettings.hold,
    batch: str = FitSettings.batch,
    threads: int | None = None,
    progress: Callable[[TopicModel], object] | None = None,
) -> list[TopicModel]:
    """Fit a topic model for each number of topics.

    A model depends only on the table, the settings and its own K, so the same seed gives the same
    model whichever other Ks are fitted. Empty samples and features take no part in the fit, and
    keep their places in `gamma` and `beta`. Documents that have not been through `prepare` get its
    default filters, which remove stop words and rare words.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The counts, with samples in rows.
    ks : list of int or int, optional
        The numbers of topics. By default 1 to 12, or as many as the table allows.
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
        Features, or taxa at any rank, to hold as topics of their own. Each keeps its observed
        share of every sample, and K topics are fitted to the rest. A more specific name takes its
        features first. The held topics follow the K fitted ones in `gamma` and `beta`.
    batch : str, optional
        The metadata column that names each sample's batch. Each batch then multiplies every
        feature by a factor of its own, so that the topics need not describe the batches.
    threads : int, optional
        The number of threads. By default one for each core.
    progress : callable, optional
        Called with each model as it is finished.

    Returns
    -------
    list of TopicModel
        A model for each of `ks`, named "K1", "K2" and so on. A repeated K gives "K3", "K3b".

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4), seed=0)
    >>> models[2].name, models[2].gamma.shape, models[2].beta.shape
    ('K3', (40, 3), (3, 30))
    """
    settings = FitSettings(
        model=model,
        gamma_prior=gamma_prior,
        beta_prior=beta_prior,
        loss=loss,
        starts=starts,
        seed=seed,
        hold=as_hold(hold),
        batch=batch,
    )
    fitter = Fitter(as_fitted(as_table(table)), settings)
    sizes = check_ks(fitter.remainder, ks)
    models = map_on_cores(
        lambda draw, checkpoint: fitter.fit(*draw, checkpoint),
        draws(sizes),
        threads=threads,
        progress=progress,
    )
    if batch:
        topics = (words for one in models for words in one_batch_topics(one))
        if cautions := [*confounded_columns(fitter.table, batch), *islice(topics, 1)]:
            warnings.warn(" ".join(cautions), stacklevel=3)
    return models


def draws(ks: Sequence[int]) -> list[tuple[int, int]]:
    """Each K with its restart number, which is how often that K has come earlier in `ks`."""
    return [(k, ks[:i].count(k)) for i, k in enumerate(ks)]


def largest_k(table: CountTable) -> int:
    return min(int(np.count_nonzero(table.depths)), int(np.count_nonzero(table.totals)), MAX_K)


def default_ks(table: CountTable) -> range:
    """K = 1 to 12, or fewer on a small table: one topic for each sample would say nothing."""
    useful = max(4, 2 * int(np.count_nonzero(table.depths)) // 3)
    return range(1, min(DEFAULT_MAX_K, useful, largest_k(table)) + 1)


def check_ks(table: CountTable, ks: Any) -> list[int]:
    """`ks` as a list of numbers of topics that can be fitted to the table."""
    ks = default_ks(table) if ks is None else ks if isinstance(ks, Iterable) else [ks]
    checked = []
    for k in ks:
        checked.append(number(k, "K", int, 1))
        if k > largest_k(table):
            n, v = np.count_nonzero(table.depths), np.count_nonzero(table.totals)
            cause = (
                "that is the most topics that Alto fits"
                if min(n, v) > MAX_K
                else f"a model cannot have more topics than the table has samples ({n:,}) "
                f"or features ({v:,}) with counts"
            )
            raise InputError(f"Lower the largest K to {largest_k(table)} or less: {cause}.")
    if not checked:
        raise InputError("The K range is empty. The smallest K must not be above the largest.")
    return checked


def check_table(table: CountTable, settings: FitSettings) -> None:
    """Refuse a table that these settings cannot fit."""
    rest = remainder(table, settings.hold)
    for noun, sums in (("sample", rest.depths), ("feature", rest.totals)):
        if (found := np.count_nonzero(sums)) < 2:
            raise InputError(
                f"The table has {'only one' if found else 'no'} {noun} with counts"
                f"{' that are not held' if settings.hold else ''}. "
                f"A topic model needs at least two {noun}s."
            )
    if settings.batch:
        check_batches(table, settings.batch)
    if table.depths.sum() > (limit := settings.model_type.max_total):
        raise InputError(f"The table sums to more than {limit:g}. Are its values counts?")
    if settings.model_type.needs_counts and not table.is_counts:
        if table.is_logged:
            raise InputError(f"LDA needs whole counts. {LOGARITHMS}")
        raise NotCounts(
            f'{NotCounts.fact} Use NMF, which takes them as they are: model="nmf", or --model nmf. '
            "Or scale samples to a total, such as the study's typical number of counts: "
            f"prepare(table, depth={NOMINAL_DEPTH}), or --depth {NOMINAL_DEPTH}."
        )


class Fitter:
    """A table made ready for the kernels once, from which threads fit single models.

    `effort` scales what the search may spend on each, unless the settings fix the starts.
    `remainder` is what the solver sees: the table without its held counts.
    """

    def __init__(
        self, table: CountTable, settings: FitSettings, effort: float = 1.0, *, check: bool = True
    ) -> None:
        if check:
            check_table(table, settings)
        self.table, self.settings, self._effort = table, settings, effort
        groups = held_groups(table, settings.hold)
        self._held = HeldTopics(table, settings.hold, groups) if settings.hold else None
        self.remainder = emptied(table, groups >= 0)
        self._rows, self._columns = self.remainder.depths > 0, self.remainder.totals > 0
        counts = self.remainder.counts
        # numba compiles a kernel for each set of dtypes, so the arrays always get the same ones.
        indices = counts.indices.astype(np.int32, copy=False)
        if not self._columns.all():
            indices = (self._columns.cumsum(dtype=np.int32) - 1)[indices]
        indptr = counts.indptr[np.r_[True, self._rows]].astype(np.int32)
        values = counts.data if settings.model_type.needs_counts else rescaled(counts)
        self.counts = sparse.csr_array(
            (values.astype(np.float32, copy=False), indices, indptr),
            shape=(self._rows.sum(), self._columns.sum()),
        )
        self._batches = Batches.of(table, settings.batch) if settings.batch else None
        codes = [] if self._batches is None else [self._batches.codes]
        parts = map(np.ascontiguousarray, (self.counts.data, indices, indptr, *codes))
        self.fingerprint = (SOLVER_VERSION, *(crc32(part.data) for part in parts))

    def fit(self, k: int, restart: int = 0, checkpoint: Checkpoint = carry_on) -> TopicModel:
        from .solve import solve  # numba takes a third of a second to import.

        # Alignment tells real topics from spurious ones because only the real ones recur. A start
        # shared between models would make both recur.
        rng = np.random.default_rng([self.settings.seed, k, restart])
        codes = None if self._batches is None else self._batches.codes[self._rows]
        shares, topics, factors = solve(
            self.counts, k, self.settings, rng, checkpoint, self._effort, codes
        )
        order = np.argsort(-shares.sum(axis=0), kind="stable")
        gamma = shares = shares.take(order, axis=1)
        if not self._rows.all():
            gamma = np.tile(shares.mean(axis=0), (len(self._rows), 1))
            gamma[self._rows] = shares
        beta = np.zeros((k, len(self._columns)))
        beta[:, self._columns] = topics[order]
        model = TopicModel(
            model_name(k, restart),
            gamma,
            beta,
            self.table.samples,
            self.table.features,
            # With a coverage, a sample that has nothing left still counts, with shares of zero.
            tuple(np.flatnonzero(~self._rows).tolist()) if self.remainder.coverage is None else (),
            self.table.labels,
            self.table.taxonomy,
            self.table.recipe,
            self.settings.without_hold,
            self.fingerprint,
            self.remainder.coverage,
            self._with_factors(factors),
        )
        return self._held.added_to(model) if self._held else model

    def _with_factors(self, found: np.ndarray | None) -> Batches | None:
        """The batches with these factors. Empty batches and features keep a factor of 1."""
        if self._batches is None or found is None:
            return None
        factors = np.array(self._batches.factors, np.float32)
        factors[: len(found), self._columns] = found
        return replace(self._batches, factors=factors)


def model_name(k: int, restart: int = 0) -> str:
    suffix = chr(ord("a") + restart) if restart < 26 else f".{restart + 1}"
    return f"K{k}{suffix if restart else ''}"
