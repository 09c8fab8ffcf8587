"""Tables that people bring in place of the counts, refused with what they seem to be."""

from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError, NoCounts
from ...tables.ids import pattern, share
from ...tables.lineage import lineage_column, rank_columns
from ...tables.matrices import take
from ...tables.wording import listed
from .dialects import KRAKEN, Dialect
from .grid import Grid
from .orientation import describes_samples, featureness
from .roles import Layout
from .vocabulary import (
    FEATURE_FACT,
    FEATURE_ID,
    SAMPLE_FACT,
    SHORT_SUMMARY,
    STATISTIC,
    TEST_RESULT,
    is_id_name,
)

_BESIDE_TESTS = pattern(rf"{STATISTIC.pattern}|{SHORT_SUMMARY.pattern}|(?-i:[tzBF]|LR)|pct\.\d")
_BESIDE_SAMPLES = pattern(rf"{SAMPLE_FACT.pattern}|{STATISTIC.pattern}|host_.*")
_RANK_CODE = pattern(r"[URDKPCOFGS-]\d*")
_BESIDE_TAXA = pattern(rf"{FEATURE_FACT.pattern}|{FEATURE_ID.pattern}|size|consensus")


def refuse_reports(grid: Grid, dialect: Dialect) -> None:
    """Reports that are tables of numbers, but whose columns are not samples' counts."""
    if dialect.refusal:
        raise InputError(dialect.refusal)
    if any(" ".join(row).startswith("#Compressed Format") for row in grid.header.above):
        raise InputError(
            "This mothur count table is compressed. Run count.seqs with compress=f, or bring the "
            ".shared file."
        )
    # Kraken's reports, alone or combined, end in a rank's code, a taxon's number and its name.
    if (width := len(grid.names)) >= 6:
        top = np.arange(grid.header.start, len(grid.lengths))[:200]
        codes, numbers = grid.window(top, [width - 3, width - 2]).T
        is_coded = share(codes, _RANK_CODE) > 0.9 and "".join(numbers).isdecimal()
        if is_coded and len({"R", "D", "P", "G", "S"} & set(codes)) > 2:
            raise InputError(KRAKEN)


def refuse_descriptions(grid: Grid, layout: Layout) -> None:
    """Test results, taxonomies and metadata."""
    names, side = layout.columns.names, layout.columns.having("metadata")
    numeric, others, lean = names[layout.columns.counts], names[side], layout.samples_in
    if any(map(TEST_RESULT.fullmatch, names)) and all(map(_BESIDE_TESTS.fullmatch, numeric)):
        raise InputError(
            "These are the results of a differential test, such as DESeq2's. Bring the counts that "
            "it was run on."
        )
    if len(numeric) < 200 and lean != "columns":
        is_fact = np.array([bool(_BESIDE_SAMPLES.fullmatch(name)) for name in numeric], bool)
        if not is_fact.all():
            numeric, others = numeric[~is_fact], np.append(others, numeric[is_fact])
    if not grid.header.names or not len(others):
        return
    if all(map(_BESIDE_TAXA.fullmatch, numeric)):
        some = pd.DataFrame({names[j]: grid.column(j)[layout.rows.counts][:500] for j in side[:20]})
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


def refuse_distances(values: Any, layout: Layout) -> None:
    """A symmetric matrix with the same names on both sides compares samples with each other."""
    rows, columns = layout.rows, layout.columns
    if rows.ids is None or len(rows.ids) < 3 or not rows.ids.equals(columns.ids):
        return
    values = take(values, np.flatnonzero(rows.counts), np.flatnonzero(columns.counts))
    if abs(values - values.T).max() <= 1e-6 * values.max():
        raise InputError(
            "This is a matrix of distances or correlations, with the same names on both sides. "
            "Bring the counts that it was worked out from."
        )
