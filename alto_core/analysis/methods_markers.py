"""The methods text about markers and gene sets."""

import numpy as np

from ..insight.association import FALSE_DISCOVERY_RATE
from ..insight.markers import MIN_LOG2_FOLD_CHANGE, has_markers, part_note
from ..tables.wording import counted
from .analysis import Analysis
from .methods_statistics import FDR_REFERENCE
from .tasks import markers


def markers_paragraph(analysis: Analysis, model: str) -> str:
    """How the model's markers and enriched sets are found, or "" if it has none."""
    table, fitted = analysis.table, analysis.model(model)
    if fitted.n_topics == 1 or not has_markers(table):
        return ""
    units = (
        f"Each gene also had to pass a jackknife that left out one {analysis.subject} at a time."
        if analysis.subject
        else "Samples were treated as independent."
    )
    sentences = [
        f"At K = {fitted.n_fitted}, each gene's share of a sample was regressed on the topic "
        "memberships, by least squares weighted by the sample's total. Its share of each topic was "
        "compared with its share of the other topics together, by t-tests with robust (HC3) errors "
        "and Fieller intervals.",
        *(["Counts were first divided by their batch's factors."] if fitted.batches else []),
        *filter(None, [part_note(table), units]),
        "Because memberships were fitted to the same counts, each half of the genes was also "
        "tested on memberships refitted to the other half, and the larger p-value was kept.",
        f"Markers were genes with a log2 fold change of at least {MIN_LOG2_FOLD_CHANGE:g}, at a "
        f"false-discovery rate of {FALSE_DISCOVERY_RATE:.0%} within each topic (Benjamini and "
        "Hochberg, 1995).",
    ]
    if markers.ROLE in analysis.attached:
        tested = int(np.count_nonzero(np.diff(markers.members(analysis).indptr)))
        sentences.append(
            f"Each topic's markers were tested for over-representation in {counted(tested, 'set')} "
            f"of “{analysis.plan.attached[markers.ROLE]}”, by one-sided hypergeometric tests with "
            f"the {len(table.features):,} fitted genes as background, at the same rate."
        )
    return f"{' '.join(sentences)}\n\n{FDR_REFERENCE}"
