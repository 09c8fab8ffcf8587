"""The count table that everything else starts from."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ..display import Details, Printable
from .labels import Spellings, feature_noun, feature_spellings
from .lineage import rank_columns
from .logarithms import LOGARITHMS, are_logarithms, sparse_rows
from .matrices import all_whole, sums
from .preparation import Preparation
from .preview import Preview
from .wording import listed

_TOTALS = {"mutation channels": "mutation burden", "words": "length"}
_TEXT_TERMS = {"sample": "document", "feature": "word"}
_TEXT_TERMS |= {old.capitalize(): new.capitalize() for old, new in _TEXT_TERMS.items()}
_TERMS = re.compile(rf"\b({'|'.join(_TEXT_TERMS)})(?=s?\b)")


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
    some of the cells, and is not saved in a .alto file. `text` names the column whose words were
    counted, and `text_columns` those that could be. A table that was attached to an analysis has
    the `files` and the command-line `options` with which the replay reads it again.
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
    text: str | None = None
    text_columns: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """What `prepare` did to a table that must be done to new samples too.

    `width` is the number of features before it. `left_out` holds feature IDs and taxa. `taxa` gives
    the taxon at `rank` that each feature was collapsed into. `in_python` lists, for the methods
    text, the steps that are in no plan: calls of `alto.prepare`, and the filters of the analysis
    that this one was shared from. `words_filtered` says that the filters of words have been chosen,
    even if they removed none.
    """

    width: int | None = None
    left_out: tuple[str, ...] = ()
    rank: str | None = None
    taxa: dict[str, str] = field(default_factory=dict, repr=False)
    depth: int | None = None
    in_python: tuple[Preparation, ...] = ()
    words_filtered: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class CountTable(Printable):
    """Counts, samples × features, with what is known about each axis.

    `counts` is canonical CSR (sorted, no stored zeros), finite and not negative. `samples` and
    `features` hold unique text IDs. `metadata` and `taxonomy` are indexed by them, in the same
    order. `notes` lists what was set aside, merged or repaired, a sentence each. `metadata_text`
    keeps, by sample ID, the cells of metadata columns as they were written, for `set_types`.
    If features were left out by name, `kept_shares` has, by sample ID, the share that was not.
    `embeddings` holds the maps that came with the file, such as "X_umap": each is a frame of
    coordinates by sample ID, with NaN for a sample that has no place. If the features are words
    that Alto counted, `documents` has each sample's text.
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
    documents: pd.Series | None = None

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
    def spellings(self) -> Spellings:
        """The names that stand for single features, besides their IDs."""
        return feature_spellings(self.features, self.taxonomy, self.totals)

    @property
    def labels(self) -> pd.Index:
        """A unique, readable name for each feature."""
        return self.spellings.labels

    @cached_property
    def feature_noun(self) -> str:
        """What the features are: ASVs, OTUs, taxa, genes, mutation channels, words or features."""
        return "words" if self.is_text else feature_noun(self.features, self.taxonomy)

    @property
    def is_text(self) -> bool:
        """Whether the samples are documents, and the features their words."""
        return self.documents is not None

    def worded(self, sentence: str) -> str:
        """One of Alto's own sentences, about documents and words if the table is text."""
        if not self.is_text:
            return sentence
        return _TERMS.sub(lambda found: _TEXT_TERMS[found[0]], sentence)

    @property
    def total_noun(self) -> str:
        """What a sample's total is called."""
        return _TOTALS.get(self.feature_noun, "depth")

    @property
    def size(self) -> str:
        """Such as "2,179 samples × 2,699 ASVs"."""
        samples = self.worded(f"{len(self.samples):,} samples")
        return f"{samples} × {len(self.features):,} {self.feature_noun}"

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
