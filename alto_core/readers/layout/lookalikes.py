"""Recognise tables that people mistake for counts, and refuse them by saying what they are."""

from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError, NoCounts
from ...tables.ids import pattern, share
from ...tables.lineage import lineage_column, rank_columns
from ...tables.matrices import take
from ...tables.wording import listed
from ..vocabulary import (
    FEATURE_ANNOTATION,
    FEATURE_ID,
    SAMPLE_METADATA,
    SHORT_SUMMARY,
    STATISTIC,
    TEST_RESULT,
    is_id_name,
)
from .dialects import KRAKEN, Dialect
from .grid import Grid
from .orientation import describes_samples, feature_name_score
from .roles import Layout

_TEST_COLUMN = pattern(rf"{STATISTIC.pattern}|{SHORT_SUMMARY.pattern}|(?-i:[tzBF]|LR)|pct\.\d")
_METADATA_COLUMN = pattern(rf"{SAMPLE_METADATA.pattern}|{STATISTIC.pattern}|host_.*")
_RANK_CODE = pattern(r"[URDKPCOFGS-]\d*")
_TAXONOMY_COLUMN = pattern(rf"{FEATURE_ANNOTATION.pattern}|{FEATURE_ID.pattern}|size|consensus")


def refuse_reports(grid: Grid, dialect: Dialect) -> None:
    """Refuse reports that are tables of numbers, but whose columns are not samples' counts."""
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
    """Refuse a table that looks like test results, a taxonomy or metadata."""
    names, side = layout.columns.names, layout.columns.having("metadata")
    numeric, others, samples_in = names[layout.columns.counts], names[side], layout.samples_in
    if any(map(TEST_RESULT.fullmatch, names)) and all(map(_TEST_COLUMN.fullmatch, numeric)):
        raise InputError(
            "These are the results of a differential test, such as DESeq2's. Bring the counts that "
            "it was run on."
        )
    if len(numeric) < 200 and samples_in != "columns":
        is_metadata = np.array([bool(_METADATA_COLUMN.fullmatch(name)) for name in numeric], bool)
        if not is_metadata.all():
            numeric, others = numeric[~is_metadata], np.append(others, numeric[is_metadata])
    if not grid.header.names or not len(others):
        return
    if all(map(_TAXONOMY_COLUMN.fullmatch, numeric)):
        some = pd.DataFrame({names[j]: grid.column(j)[layout.rows.counts][:500] for j in side[:20]})
        if lineage_column(some) or len(rank_columns(others)) > 2:
            raise NoCounts("This looks like a taxonomy.")
    if feature_name_score(pd.Index(numeric)) > 0 or (
        samples_in == "columns" and not all(map(is_id_name, numeric))
    ):
        return
    metadata_names = [name for name in numeric if _METADATA_COLUMN.fullmatch(name)]
    is_about_samples = (
        samples_in == "rows"
        or describes_samples(pd.DataFrame(columns=[*others, *metadata_names])) > 0
    )
    is_mostly_metadata = (
        len(others) + len(metadata_names) >= 2 * (len(numeric) - len(metadata_names))
        or len(numeric) == 1
    )
    is_qiime_map = "LinkerPrimerSequence" in others and len(numeric) < 30
    if is_about_samples and (is_mostly_metadata or is_qiime_map):
        raise NoCounts(f"This looks like metadata ({listed([*others, *numeric], 3)}).")


def refuse_distances(values: Any, layout: Layout) -> None:
    """Refuse a symmetric matrix with the same names on both sides, such as a distance matrix."""
    rows, columns = layout.rows, layout.columns
    if rows.ids is None or len(rows.ids) < 3 or not rows.ids.equals(columns.ids):
        return
    values = take(values, np.flatnonzero(rows.counts), np.flatnonzero(columns.counts))
    if abs(values - values.T).max() <= 1e-6 * values.max():
        raise InputError(
            "This is a matrix of distances or correlations, with the same names on both sides. "
            "Bring the counts that it was worked out from."
        )
