"""The methods text about further results. Each function returns "" if its result was not made."""

from ..insight.forks import LEVEL, MIN_EXPLAINED, PRESENT
from ..insight.recurrence import RECURS
from ..insight.replication import Replication
from ..insight.signatures import has_signatures
from ..insight.variants import MIN_ALIKE
from ..maps.layout import Layout
from ..maps.settings import METHODS, TRANSFORMS, MapSettings
from ..models.model import TopicModel
from ..models.projection import lacking_features
from ..models.refits import REFITS
from ..tables.wording import counted
from .analysis import Analysis
from .references import has_mutation_counts
from .shown import Shown, maps_made, replications
from .splits import forks_into
from .tasks import cohort, projection, stability


def diagnostics_paragraph(analysis: Analysis) -> str:
    if len(set(analysis.plan.ks)) < 2:
        return ""
    return (
        "From the alignment we computed the number of paths at each K, and each topic's coherence "
        "and refinement scores (Fukuyama et al., 2023)."
    )


def stability_paragraph(analysis: Analysis) -> str:
    if not stability.is_ready(analysis):
        return ""
    halved = f"subjects ({analysis.subject})" if analysis.subject else "samples"
    return (
        f"Every model was refitted to {REFITS} random halves of the {halved}. A topic's "
        "stability is the share of refits in which its one-to-one match was less than half "
        "as far from it, in Hellinger distance, as the nearest larger topic of its model."
    )


def forks_paragraph(analysis: Analysis, model: str) -> str:
    if not forks_into(analysis, analysis.alignment(), model):
        return ""
    total = "the logarithm of the sample's total"
    tested = total if analysis.table.metadata is None else f"each metadata variable and {total}"
    subjects = f", allowing for subjects ({analysis.subject})" if analysis.subject else ""
    return (
        "A topic was said to split if it was the main source of two or more topics of the next "
        f"model. Among the samples in which its two main children made up {PRESENT:.0%}, or more "
        "than they did on average, one child's part of their joint share was regressed on "
        f"{tested}, one at a time{subjects}. A variable was said to explain the split if its "
        f"Bonferroni-corrected p-value was at most {LEVEL:g} and its adjusted R² at least "
        f"{MIN_EXPLAINED:g}."
    )


def switching_paragraph(analysis: Analysis, model: str) -> str:
    fitted = analysis.model(model)
    if has_signatures(analysis.table) or fitted is analysis.models[0] or fitted.n_fitted < 2:
        return ""
    return (
        f"At K = {fitted.n_fitted}, pairs of topics were ranked by their switching score (Fukuyama "
        "et al., 2023). Two topics were considered possible variants of each other if they "
        f"overlapped by at least {MIN_ALIKE:.0%} in their excess over twice the median share of "
        "each feature in the other topics."
    )


def signatures_paragraph(analysis: Analysis) -> str:
    if not has_mutation_counts(analysis):
        return ""
    return (
        "Each topic was taken as a mutational signature. Its activity in a sample was the sample's "
        "number of mutations multiplied by its membership in that topic."
    )


def misfit_paragraph(analysis: Analysis, model: str) -> str:
    allowance = ", less the distance expected from sampling that many counts"
    return (
        f"At K = {analysis.model(model).n_fitted}, a sample's misfit was the total variation "
        "distance between its observed and fitted compositions"
        f"{allowance if analysis.table.is_counts else ''}. Samples were ranked by how far it "
        "exceeded what was usual at their total and diversity."
    )


def maps_paragraph(analysis: Analysis, shown: Shown) -> str:
    sentences = [
        map_paragraph(settings, layout, analysis.model(model) if model else None)
        for settings, model, layout in maps_made(analysis, shown)
    ]
    if shown.given_axes:
        across, up = shown.given_axes
        sentences.insert(
            0,
            f"Samples were drawn at the coordinates “{across}” and “{up}”, which came with the "
            "data [state how they were obtained].",
        )
    return " ".join(sentences)


def map_paragraph(settings: MapSettings, layout: Layout, model: TopicModel | None) -> str:
    """How the samples were mapped: by their counts, or their memberships in `model`."""
    fields = settings.relevant()
    if "components" in fields:
        fields["components"] = len(layout.axes)
    what = f"topic memberships at K = {model.n_fitted}" if model else "counts"
    words = f"Samples were mapped by {METHODS[fields.pop('method')]} of their {what}"
    if transform := fields.pop("transform", None):
        words += f", after the {TRANSFORMS[transform]} transform"
    if fields.pop("scale", False):
        words += ", with features scaled to unit variance"
    rest = ", ".join(f"{name} = {value}" for name, value in fields.items() if value is not None)
    # The notes name any setting that was lowered because the table is small.
    return " ".join([f"{words} ({rest}).", *layout.notes])


def sides_text(column: str | None, level: str | None) -> str:
    """What a comparison's two sides are, as a heading."""
    if column is None:
        return "A second study"
    return "Random halves" if column == cohort.HALVES else f"{column}: {level} against the rest"


def replication_paragraph(analysis: Analysis, shown: Shown) -> str:
    if not (found := replications(analysis, shown)):
        return ""
    sentences = [_comparison(analysis, *sides, one) for sides, one in found.items()]
    if not shown.replication_k:
        sentences.append("Each side was judged at the largest K that it supported.")
    sentences.append(
        "Those topics were compared with the topics of every model of the other side by "
        "Jensen–Shannon divergence, with the commonest features given less weight. A pair was "
        f"said to recur if its divergence was under {RECURS:.0%} of the least divergence from "
        "either to another topic of the two models."
    )
    if analysis.plan.fit.hold:
        sentences.append("Held topics were not compared.")
    return " ".join(sentences)


def _comparison(
    analysis: Analysis, column: str | None, level: str | None, found: Replication
) -> str:
    (a, b), subject = found.cohorts, analysis.subject
    sizes = f"{a.n_samples:,} and {b.n_samples:,} samples"
    if column is None:
        sides = f"this study and a second study, “{b.name}” ({sizes}, with "
        sides += f"{counted(a.n_common, 'feature')} in common)"
    elif column == cohort.HALVES:
        whole = f", keeping each {subject} whole" if subject else ""
        sides = f"two random halves of the study{whole} ({sizes})"
    else:
        sides = f"the samples with {column} {a.name} and the others ({sizes})"
    words = (
        f"Models were fitted separately, with the same settings, to {sides}, and judged at "
        f"K = {found.ks[0]} and K = {found.ks[1]}."
    )
    return " ".join(filter(None, [words, cohort.solver_note(analysis, column, level)]))


def new_samples_paragraph(analysis: Analysis, model: str) -> str:
    if (table := analysis.attached.get(projection.ROLE)) is None:
        return ""
    prior = ", under Alto's default LDA prior" if analysis.plan.imported else ""
    lacking, unmeasured = analysis.cached(lacking_features, analysis.model(model), table)
    absent = f" The table lacked {lacking.sum():,} of the features, taken in {model} as "
    absent += (
        "not measured because sampling could not explain their absence: the topics were "
        "restricted to the other features, and each membership was divided by its topic's share on "
        "those before the memberships were scaled to sum to 1."
        if unmeasured
        else "zero."
    )
    return (
        f"The {counted(len(table.samples), 'sample')} of "
        f"“{analysis.plan.attached[projection.ROLE]}” were placed in the models without refitting: "
        f"their memberships were estimated with the topics held fixed{prior}. Counts of features "
        f"that the models lack were not used.{absent if lacking.any() else ''}"
    )
