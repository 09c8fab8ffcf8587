"""Tables that people bring in place of the counts, refused with what they seem to be."""

import numpy as np
import pandas as pd

from ...errors import InputError, NoCounts
from ..annotations.lineage import lineage_column, rank_columns
from ..block import Block
from ..ids import pattern
from ..wording import listed
from .dialects import Dialect
from .grid import Grid
from .orientation import describes_samples, featureness
from .vocabulary import (
    FEATURE_FACT,
    SAMPLE_FACT,
    SHORT_SUMMARY,
    STATISTIC,
    TEST_RESULT,
    is_id_name,
)

_BESIDE_TESTS = pattern(rf"{STATISTIC.pattern}|{SHORT_SUMMARY.pattern}|(?-i:[tzBF]|LR)|pct\.\d")
_BESIDE_SAMPLES = pattern(rf"{SAMPLE_FACT.pattern}|{STATISTIC.pattern}|host_.*")
_BESIDE_TAXA = pattern(rf"{FEATURE_FACT.pattern}|size|consensus")


def refuse_reports(grid: Grid, dialect: Dialect) -> None:
    """Reports that are tables of numbers, but whose columns are not samples' counts."""
    if dialect.refusal:
        raise InputError(dialect.refusal)
    if any(line.startswith("#Compressed Format") for line in grid.header.skipped):
        raise InputError(
            "This mothur count table is compressed. Run count.seqs with compress=f, or bring the "
            ".shared file."
        )
    if len(grid.names) in (6, 8) and {"D", "P", "G"} <= set(grid.column(len(grid.names) - 3)[:200]):
        raise InputError(
            "This is a Kraken report, which counts each read at every rank. Combine the reports "
            "with kraken-biom or Bracken, and bring that table."
        )


def refuse_descriptions(grid: Grid, counts: np.ndarray, side: np.ndarray, lean: str) -> None:
    """Test results, taxonomies and metadata, given masks of the numeric and the other columns.

    `lean` is where the samples seem to be.
    """
    names = np.array(grid.names, dtype=object)
    numeric, others = names[counts], names[side]
    if any(map(TEST_RESULT.fullmatch, names)) and all(map(_BESIDE_TESTS.fullmatch, numeric)):
        raise InputError(
            "These are the results of a differential test, such as DESeq2's. Bring the counts that "
            "it was run on."
        )
    if not grid.header.names or not len(others):
        return
    if all(map(_BESIDE_TAXA.fullmatch, numeric)):
        places = np.flatnonzero(side)[:20].tolist()
        some = pd.DataFrame({names[j]: grid.column(j)[:500] for j in places})
        if lineage_column(some) or len(rank_columns(others)) > 2:
            raise NoCounts("This looks like a taxonomy.")
    if featureness(pd.Index(numeric)) > 0 or (
        lean == "columns" and not all(map(is_id_name, numeric))
    ):
        return
    facts = [name for name in numeric if _BESIDE_SAMPLES.fullmatch(name)]
    is_about_samples = (
        lean == "rows" or describes_samples(pd.DataFrame(columns=[*others, *facts])) > 0
    )
    is_mostly_facts = (
        len(others) + len(facts) >= 2 * (len(numeric) - len(facts)) or len(numeric) == 1
    )
    is_qiime_map = "LinkerPrimerSequence" in others and len(numeric) < 30
    if is_about_samples and (is_mostly_facts or is_qiime_map):
        raise NoCounts(f"This looks like metadata ({listed([*others, *numeric], 3)}).")


def refuse_distances(block: Block) -> None:
    """A symmetric matrix with the same names on both sides compares samples with each other."""
    if block.rows is None or len(block.rows) < 3 or not block.rows.equals(block.columns):
        return
    if abs(block.values - block.values.T).max() <= 1e-6 * block.values.max():
        raise InputError(
            "This is a matrix of distances or correlations, with the same names on both sides. "
            "Bring the counts that it was worked out from."
        )
