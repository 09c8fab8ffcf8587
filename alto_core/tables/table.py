"""The count table that everything else starts from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ..display import Details, Printable
from .labels import feature_labels, feature_noun
from .lineage import rank_columns
from .logarithms import LOGARITHMS, are_logarithms, sparse_rows
from .matrices import all_whole, sums
from .preparation import Preparation
from .preview import Preview
from .wording import listed


@dataclass(frozen=True)
class Match:
    """How a metadata or taxonomy file's `column` of IDs met the table's."""

    column: str
    matched: int
    only_in_table: tuple[str, ...] = ()
    only_in_file: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """How a table's files were read.

    `roles` pairs each file's name with what it held. `parts` lists every value that the `part`
    option could take, if there is a choice. `moved` names the numeric columns of the count file
    that were taken as metadata; `as_features` moves them back. `sheet` shows the set-up screen
    some of the cells, and is not saved in a .alto file.
    """

    format: str
    roles: tuple[tuple[str, str], ...] = ()
    samples_in: str = "rows"
    can_flip: bool = False
    part: str | None = None
    parts: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    metadata_match: Match | None = None
    taxonomy_match: Match | None = None
    sheet: Preview | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Recipe:
    """What `prepare` did to a table that must be done to new samples too.

    `width` is the number of features before it. `left_out` holds feature IDs and taxa. `taxa` gives
    the taxon at `rank` that each feature was collapsed into. `in_python` lists the calls of
    `alto.prepare`, which are in no plan, for the methods text.
    """

    width: int | None = None
    left_out: tuple[str, ...] = ()
    rank: str | None = None
    taxa: dict[str, str] = field(default_factory=dict, repr=False)
    depth: int | None = None
    in_python: tuple[Preparation, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class CountTable(Printable):
    """Counts, samples × features, with what is known about each axis.

    `counts` is canonical CSR (sorted, no stored zeros), finite and not negative. `samples` and
    `features` hold unique text IDs. `metadata` and `taxonomy` are indexed by them, in the same
    order. `notes` lists what was set aside, merged or repaired, a sentence each. `metadata_text`
    keeps, by sample ID, the cells of metadata columns as they were written, for `set_types`.
    If features were left out by name, `kept_shares` has, by sample ID, the share that was not.
    `embeddings` holds the maps that came with the file, such as "X_umap": each is a frame of
    coordinates by sample ID, with NaN for a sample that has no place.
    """

    counts: sparse.csr_array
    samples: pd.Index
    features: pd.Index
    metadata: pd.DataFrame | None = None
    taxonomy: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    reading: Reading | None = None
    recipe: Recipe = field(default_factory=Recipe)
    metadata_text: pd.DataFrame | None = None
    kept_shares: pd.Series | None = None
    embeddings: dict[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def coverage(self) -> np.ndarray | None:
        """The share of each whole sample that is in the table, or None if all of it is."""
        if self.kept_shares is None:
            return None
        return self.kept_shares.reindex(self.samples, fill_value=1.0).to_numpy(float)

    def shares_kept_by(self, depths: np.ndarray) -> pd.Series:
        """The `kept_shares` of a part of this table, whose samples have these totals."""
        shares = np.minimum(depths / np.where(self.depths > 0, self.depths, 1), 1)
        return pd.Series(shares if self.coverage is None else shares * self.coverage, self.samples)

    @cached_property
    def depths(self) -> np.ndarray:
        """Each sample's total."""
        return sums(self.counts, axis=1)

    @cached_property
    def totals(self) -> np.ndarray:
        """Each feature's total."""
        return sums(self.counts, axis=0)

    @cached_property
    def labels(self) -> pd.Index:
        """A unique, readable name for each feature."""
        return feature_labels(self.features, self.taxonomy, self.totals)

    @cached_property
    def feature_noun(self) -> str:
        """What the features are: ASVs, OTUs, taxa, genes, mutation channels or features."""
        return feature_noun(self.features, self.taxonomy)

    @property
    def total_noun(self) -> str:
        """What a sample's total is called."""
        return "mutation burden" if self.feature_noun == "mutation channels" else "depth"

    @property
    def size(self) -> str:
        """Such as "2,179 samples × 2,699 ASVs"."""
        return f"{len(self.samples):,} samples × {len(self.features):,} {self.feature_noun}"

    @cached_property
    def ranks(self) -> tuple[str, ...]:
        """The taxonomy's columns that are taxonomic ranks, coarse to fine."""
        return () if self.taxonomy is None else rank_columns(self.taxonomy.columns)

    @cached_property
    def is_counts(self) -> bool:
        """Whether every value is a whole number."""
        return all_whole(self.counts.data)

    @cached_property
    def is_logged(self) -> bool:
        """Whether the values are logarithms, as they or their file show."""
        rows = sparse_rows(self.counts.data, self.counts.indptr)
        return LOGARITHMS in self.notes or are_logarithms(rows)

    def _headline(self) -> str:
        return self.size

    def _details(self) -> Details:
        facts = {
            "Samples": listed(self.samples),
            "Features": listed(self.labels),
            "Metadata": "" if self.metadata is None else listed(self.metadata.columns),
            "Taxonomy": "" if self.taxonomy is None else listed(self.taxonomy.columns),
            "Embeddings": listed(self.embeddings),
            "Notes": " ".join(self.notes),
        }
        return Details(facts)
