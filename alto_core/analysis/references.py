"""An analysis's topics against its attached catalogue: results, tables and methods text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from ..insight.activities import EXPECTED_COST, OTHER_COST
from ..insight.decomposition import Decomposition, can_refit, decomposition
from ..insight.mixtures import Fits, fit_references
from ..insight.references import MOSTLY, ReferenceMatches, closeness, matches_of, reference_table
from ..insight.signatures import has_signatures
from ..insight.sparse_nnls import MIN_GAIN
from ..tables.table import CountTable
from ..tables.wording import counted
from .analysis import Analysis

ROLE = "reference"


def read_references(paths: list[Path], analysis: Analysis, **options: Any) -> CountTable:
    return reference_table(paths, analysis.models[0], **options)


def has_mutation_counts(analysis: Analysis) -> bool:
    """Proportions, and samples scaled to one total, no longer say how many mutations there were."""
    table = analysis.table
    is_scaled = table.recipe.depth or analysis.plan.preparation.depth
    return has_signatures(table) and table.is_counts and not is_scaled


def _fits(analysis: Analysis) -> Fits:
    if (catalogue := analysis.attached.get(ROLE)) is None:
        raise InputError("Add a table of references first.")
    return analysis.cached(fit_references, analysis.models, catalogue)


def matches(analysis: Analysis) -> ReferenceMatches:
    first, threshold = analysis.models[0], analysis.plan.least_similarity
    return analysis.cached(matches_of, _fits(analysis), first, threshold)


def decomposed(analysis: Analysis, model: str, *, refit: bool = True) -> Decomposition:
    """Activities are numbers of mutations where the table has them, and otherwise shares.

    A caller that does not read them saves time with `refit=False`.
    """
    table = analysis.table if refit and has_mutation_counts(analysis) else None
    threshold = analysis.plan.least_similarity
    return analysis.cached(decomposition, _fits(analysis), analysis.model(model), table, threshold)


def topics_table(analysis: Analysis, models: list[str]) -> pd.DataFrame:
    topics = matches(analysis).topics
    return topics[topics["m"].isin(models)]


def weights_table(analysis: Analysis, models: list[str]) -> pd.DataFrame:
    """m, k, reference and weight, for each member of each topic's mixture."""
    frames = {name: decomposed(analysis, name, refit=False).weights for name in models}
    wide = pd.concat(frames, names=["m"]).rename_axis(columns="reference")
    long = wide.melt(value_name="weight", ignore_index=False)
    return long[long["weight"] > 0].sort_index(kind="stable").reset_index()


def activities_table(analysis: Analysis, model: str) -> pd.DataFrame:
    return decomposed(analysis, model).activities.reset_index(allow_duplicates=True)


def methods_sentences(analysis: Analysis) -> Iterator[str]:
    if (catalogue := analysis.attached.get(ROLE)) is None:
        return
    title = analysis.plan.attached.get(ROLE, "the catalogue")
    size = counted(len(catalogue.samples), "reference profile")
    taxa = ", with taxa matched at the finest rank that both had" if analysis.table.ranks else ""
    yield (
        f"Each topic was fitted as a mixture of the {size} in “{title}”{taxa}, by non-negative "
        f"least squares in which each profile had to lower the relative error by {MIN_GAIN:g}."
    )
    if analysis.table.feature_noun == "genes":
        yield "Each gene was divided by the square root of its mean share of the references."
    gap = 1 - analysis.plan.least_similarity
    alone, mixed = closeness(has_signatures(analysis.table))
    yield (
        "A topic was considered novel if its cosine similarity to that mixture, lowered for "
        f"features that either lacked, was under {analysis.plan.least_similarity:g}. Other topics "
        f"were identified with the fewest profiles that made up {MOSTLY:.0%} of the mixture, "
        f"unless no single profile reached a similarity of {1 - gap / alone:.3g} and the "
        f"mixture's cosine distance was over {gap:.2g} divided by its number of profiles"
        + (f", or by {mixed} if it had fewer." if mixed > 1 else ".")
    )
    if has_mutation_counts(analysis) and can_refit(analysis.models[0]):
        yield (
            "For activities, each sample's signatures were chosen stepwise. A member of those "
            f"mixtures, or a novel topic, had to lower its Pearson chi-squared by {EXPECTED_COST}, "
            f"and any other signature by {OTHER_COST}, after allowing for overdispersion. Its "
            "mutations were refitted by Poisson maximum likelihood to the chosen signatures."
        )
        return
    amount = "mutations" if has_mutation_counts(analysis) else "share"
    yield (
        f"For activities, each sample's {amount} in each topic that was not novel "
        f"{'were' if amount == 'mutations' else 'was'} divided in the proportions of its mixture."
    )
