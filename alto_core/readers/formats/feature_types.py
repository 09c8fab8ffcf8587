"""Keeping genes apart from the antibodies, guides and peaks that share their matrix."""

from dataclasses import replace

import pandas as pd

from ...tables.ids import as_ids, pattern
from ...tables.wording import listed, quoted
from ..block import Block, keep, transposed

GENES = pattern(r"Gene.Expression|GEX|RNA")
OTHER_TYPES = pattern(
    r"(Antibody|CRISPR.Guide|Multiplexing|Antigen).Capture|Protein.Expression|Peaks|Custom"
    r"|ADT|HTO|ATAC|CRISPR|protein"
)
# These words name an assay only if every other value in the column does. A column called "type" may
# instead say, for instance, whether a virus is RNA or DNA.
_AMBIGUOUS_TYPES = pattern(r"RNA|protein|Custom")
_COLUMN = pattern(r"(feature.?)?types?(-\d+)?|modality")


def one_feature_type(block: Block, part: str | None) -> Block:
    """The block with the features of one type: `part` if that is one, and otherwise the genes.

    The types are counted on different scales, so antibody tags or peaks would swamp the genes.
    The result's `parts` are the types, the default first.
    """
    if block.samples_in == "rows":
        by_feature = replace(transposed(block), samples_in="columns")
        return replace(transposed(one_feature_type(by_feature, part)), samples_in="rows")
    types = _types(block.row_data)
    kinds = sorted(types.unique(), key=lambda kind: not GENES.fullmatch(kind))
    if len(kinds) < 2:
        return block
    kind = part if part in kinds else kinds[0]
    note = f"Of the feature types {listed(kinds)}, only {quoted(kind)} was read."
    block = keep(block, types == kind)
    return replace(block, part=kind, parts=tuple(kinds), notes=(*block.notes, note))


def _types(features: pd.DataFrame | None) -> pd.Index:
    """Each feature's type, or an empty index if no column gives types.

    CELLxGENE's `feature_type` column does not count: it holds biotypes, which are all genes.
    """
    for name, column in () if features is None else features.items():
        if _COLUMN.fullmatch(str(name)):
            types = as_ids(column)
            kinds = types.unique()
            known = [t for t in kinds if GENES.fullmatch(t) or OTHER_TYPES.fullmatch(t)]
            if known and (
                len(known) == len(kinds) or not all(map(_AMBIGUOUS_TYPES.fullmatch, known))
            ):
                return types.where(types != "", "Unlabelled")
    return pd.Index([])
