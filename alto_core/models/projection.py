"""New samples in a fitted model: features matched by name, prepared as the model's table was."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import public
from ..display import Details, Printable
from ..errors import InputError
from ..readers.objects import TableLike, as_table
from ..readers.other_tables import find_ids, ids_clash, summed
from ..tables.holding import most_specific
from ..tables.ids import numbered
from ..tables.labels import feature_noun, taxon_names
from ..tables.logarithms import LOGARITHMS
from ..tables.matrices import sums
from ..tables.prepare import group_by_rank, scale_to_depth
from ..tables.table import CountTable
from ..tables.wording import counted, listed
from .batches import Batches
from .held import fitted_part
from .inference import infer_gamma, infer_in_batches
from .model import TopicModel
from .parallel import Checkpoint, carry_on
from .scale import NOMINAL_DEPTH
from .unmeasured import are_unmeasured, measured_topics, whole_memberships


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Printable):
    """`gamma` (samples × K) has a row for every new sample: NaN for one with no usable counts.

    `depths` are the samples' totals, and `used` the part of each that lies on the model's features.
    The table lacks `n_lacking` of those. They count as zeros, unless they are `unmeasured`.
    """

    gamma: np.ndarray
    samples: pd.Index
    depths: np.ndarray
    used: np.ndarray
    coverage: np.ndarray | None = None
    is_text: bool = False
    n_lacking: int = 0
    unmeasured: bool = False

    @property
    def shares(self) -> np.ndarray:
        """Each topic's share of each whole sample, as in `TopicModel.shares`."""
        return self.gamma if self.coverage is None else self.gamma * self.coverage[:, None]

    @property
    def placed(self) -> np.ndarray:
        """Whether each sample has memberships."""
        return self.used > 0

    @property
    def unused(self) -> np.ndarray:
        """The share of each sample's counts that could not be used: 1 for an empty sample."""
        return np.maximum(1 - self.used / np.where(self.placed, self.depths, 1), 0)

    @property
    def unused_share(self) -> float:
        """The share of all counts that could not be used."""
        return max(float(1 - self.used.sum() / self.depths.sum()), 0.0)

    @property
    def summary(self) -> str:
        share = "Under 0.1%" if 0 < self.unused_share < 0.001 else f"{self.unused_share:.1%}"
        noun = "new document" if self.is_text else "new sample"
        words = f"Placed {counted(int(self.placed.sum()), noun)}. "
        unused = f"{share} of their counts could not be used: the model lacks those features."
        if self.is_text:
            unused = (
                f"{share} of their words are not in the model, such as stop words or rare ones."
            )
        words += unused if self.unused_share else "All of their counts were used."
        if self.n_lacking and not self.is_text:
            words += f" The table lacks {self.n_lacking:,} of the model's features, taken as "
            words += "not measured." if self.unmeasured else "zero."
        if len(lost := self.samples[~self.placed]):
            words += f" No usable counts, and so no memberships: {listed(lost)}."
        return words

    def _headline(self) -> str:
        return self.summary

    def _details(self) -> Details:
        gamma = pd.DataFrame(self.gamma, self.samples.rename("sample")).rename(
            columns=lambda k: k + 1
        )
        return Details(table=gamma.assign(unused=self.unused).reset_index())


@public
def project(model: TopicModel, table: TableLike) -> np.ndarray:
    """Find the memberships of new samples, without refitting.

    Parameters
    ----------
    model : TopicModel
        The fitted model.
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The new samples, as read. See `place_samples`, which also says what was not used.

    Returns
    -------
    ndarray
        Memberships, new samples × K. A sample with no usable counts has NaN.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> alto.project(drawn.truth, drawn.table).shape
    (40, 3)
    """
    return place_samples(model, table).gamma


@public
def place_samples(
    model: TopicModel, table: TableLike, *, checkpoint: Checkpoint = carry_on
) -> Projection:
    """Find the memberships of new samples, and how much of each could be used.

    What `prepare` did to the model's table is done to the new one: the same features are left out,
    collapsed and scaled. No sample is filtered out. Features that the new table lacks count as
    zeros, unless it lacks more genes or channels than chance explains, as a gene panel does. The
    samples are then placed by the features that were measured.

    Parameters
    ----------
    model : TopicModel
        The fitted model, whose topics and settings are used.
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The new samples, as read.
    checkpoint : callable, optional
        Called as the work goes on. It may raise to stop it.

    Returns
    -------
    Projection
        The memberships in `gamma`, and each sample's `unused` share of counts.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> alto.place_samples(drawn.truth, drawn.table).gamma.shape
    (40, 3)
    """
    table = as_table(table)
    places = feature_places(model, table)
    counts = summed(table.counts, places, model.beta.shape[1])
    counts.sort_indices()
    used = sums(counts, axis=1)
    rows = used > 0
    if not rows.any():
        raise InputError(
            f"No count is on a feature of the model. The new table has {listed(table.features[:3])}"
            f", and the model {listed(model_features(model)[:3])}. Name the features alike"
            + (f", or add a taxonomy down to {model.recipe.rank}." if model.recipe.rank else ".")
        )
    usable = CountTable(
        counts if rows.all() else counts[rows], table.samples[rows], model_features(model)
    )
    # As counts, proportions would be outweighed by LDA's prior.
    needs_counts = model.settings.model_type.needs_counts and not usable.is_counts
    if depth := model.recipe.depth or (needs_counts and NOMINAL_DEPTH):
        if table.is_logged:
            raise InputError(f"The new samples cannot be placed. {LOGARITHMS}")
        usable = scale_to_depth(usable, depth)
    gamma = np.full((len(rows), model.n_topics), np.nan)
    lacking, unmeasured = lacking_features(model, table, places)
    fitted = fitted_part(model)
    beta = measured_topics(fitted.beta, ~lacking) if unmeasured else fitted.beta
    settings: dict[str, Any] = {"checkpoint": checkpoint, **asdict(fitted.settings)}
    if model.batches is None:
        found = infer_gamma(usable.counts, beta, **settings)
    else:
        new = _new_batches(model, table).take(rows)
        found, _ = infer_in_batches(usable.counts, beta, new, model.batches, **settings)
    gamma[rows, : model.n_fitted] = found
    if model.held:
        # Features that the model lacks are part of the sample, so they count as not held.
        kept = _kept_depths(model, table)
        held = (counts @ np.sign(model.beta[model.n_fitted :]).T)[rows] / kept[rows, None]
        gamma[rows, model.n_fitted :] = held
        gamma[rows, : model.n_fitted] *= np.maximum(1 - held.sum(axis=1, keepdims=True), 0)
    if unmeasured:
        gamma = whole_memberships(gamma, model.beta, ~lacking)
    coverage, n_lacking = new_coverage(model, table), int(lacking.sum())
    return Projection(
        gamma, table.samples, table.depths, used, coverage, table.is_text, n_lacking, unmeasured
    )


def lacking_features(
    model: TopicModel, table: CountTable, places: np.ndarray | None = None
) -> tuple[np.ndarray, bool]:
    """A mask of the model's features that the table lacks, and whether they were not measured."""
    places = feature_places(model, table) if places is None else places
    lacking = model.beta.sum(axis=0) > 0
    lacking[places[places >= 0]] = False
    if table.is_text or not lacking.any():
        return lacking, False
    noun = feature_noun(model_features(model), model_taxonomy(model))
    totals = summed(table.totals[None].astype(float), places, len(lacking))[0]
    if not table.is_counts:  # Of fractions, the smallest stands for one count.
        totals /= table.counts.data.min(where=table.counts.data > 0, initial=np.inf)
    return lacking, are_unmeasured(totals, model.beta, lacking, noun)


def _new_batches(model: TopicModel, table: CountTable) -> Batches:
    """The new samples' batches. Without the model's batch column, they are one new batch."""
    if table.metadata is not None and model.settings.batch in table.metadata:
        return Batches.of(table, model.settings.batch)
    return Batches(pd.Index([None]), np.zeros(len(table.samples), int), np.ones((1, 1)))


def new_coverage(model: TopicModel, table: CountTable) -> np.ndarray | None:
    """The share of each new sample that is not left out, if the model's shares allow for that."""
    if model.coverage is None:
        return None
    return table.shares_kept_by(_kept_depths(model, table)).to_numpy()


def _kept_depths(model: TopicModel, table: CountTable) -> np.ndarray:
    return table.counts @ np.where(_left_out(model, table), 0.0, 1.0)


def _left_out(model: TopicModel, table: CountTable) -> np.ndarray:
    """A mask of the new features that the model's table left out, by their ID or their taxon."""
    if not (names := model.recipe.left_out):
        return np.zeros(len(table.features), bool)
    taxa = [column.isin(names) for column in taxon_names(table.features, table.taxonomy)]
    named = np.any([find_ids(table.features, pd.Index(names)) >= 0, *taxa], axis=0)
    return named & (_own_places(model, table) < 0)


def model_features(model: TopicModel) -> pd.Index:
    if model.features is None:
        return numbered("Feature", model.beta.shape[1])
    return pd.Index(model.features).astype(str)


def model_taxonomy(model: TopicModel) -> pd.DataFrame | None:
    return None if model.taxonomy is None else model.taxonomy.reindex(model.features)


def feature_places(model: TopicModel, table: CountTable) -> np.ndarray:
    """The column of `beta` that each of the table's features counts towards, or -1."""
    places = _own_places(model, table)
    if model.held and (taxa := taxon_names(table.features, table.taxonomy)):
        # A feature of a held taxon that the model has not seen joins that topic's largest feature.
        groups = most_specific(taxa, model.held)
        joins = (places < 0) & (groups >= 0) & ~_left_out(model, table)
        places[joins] = model.beta[model.n_fitted :].argmax(axis=1)[groups[joins]]
    return places


def _own_places(model: TopicModel, table: CountTable) -> np.ndarray:
    features, recipe = model_features(model), model.recipe
    if table.features.equals(numbered("Feature", len(table.features))):
        places = _by_position(model, table)
    elif recipe.rank:
        places = _by_taxon(model, table)
    else:
        places = find_ids(table.features, features)
        if ids_clash(table, places, features, model_taxonomy(model)):
            raise InputError(
                f"IDs such as {listed(table.features[places >= 0][:2])} are other taxa in the new "
                "table than in the model. Name features by their sequences in both, or collapse "
                "the model's table to a rank."
            )
    return np.where(model.beta.sum(axis=0)[places] > 0, places, -1)


def _by_position(model: TopicModel, table: CountTable) -> np.ndarray:
    features, width = model_features(model), len(table.features)
    if width == model.recipe.width:
        places = (
            _by_taxon(model, table) if model.recipe.rank else features.get_indexer(table.features)
        )
        if (places >= 0).any():
            return places
    if width != len(features):
        raise InputError(
            f"The new table has {counted(width, 'unnamed column')}, and the model "
            f"{counted(len(features), 'feature')}. Pass a DataFrame with the features' IDs."
        )
    return np.arange(width)


def _by_taxon(model: TopicModel, table: CountTable) -> np.ndarray:
    """A feature of the fitted table goes where it went there, and a new one by its lineage."""
    features, recipe = model_features(model), model.recipe
    known = pd.Series(dict(zip(features, features, strict=True)) | recipe.taxa)
    known = pd.concat([known, pd.Series("", pd.Index(recipe.left_out).difference(known.index))])
    found = find_ids(table.features, known.index)
    by_id = np.where(found >= 0, features.get_indexer(pd.Index(known))[found], -1)
    left_out = np.where(found >= 0, known.index.isin(recipe.left_out)[found], False)
    assert recipe.rank
    if table.taxonomy is None or recipe.rank.casefold() not in map(str.casefold, table.ranks):
        return np.where(left_out, -1, by_id)
    if ids_clash(table, by_id, features, model_taxonomy(model)):
        by_id[:], left_out[:] = -1, False
    members, lineages = group_by_rank(table, recipe.rank)
    by_lineage = features.get_indexer(lineages.index)[members.indices]
    left_out |= table.taxonomy[list(table.ranks)].isin(recipe.left_out).any(axis=1).to_numpy()
    return np.where(left_out, -1, np.where(by_id >= 0, by_id, by_lineage))
