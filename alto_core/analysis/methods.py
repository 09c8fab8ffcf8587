"""The methods text: an analysis in words for a paper.

This file has the main paragraph and the sentences about the models. `methods_data` has those about
the table, and `findings` lists the paragraphs about further results.
"""

from importlib.metadata import version

from ..models.batch_cautions import confounded_columns
from ..models.batches import Batches
from ..models.gains import BAR, LEAST_SAMPLES_PER_TOPIC, LOW_BAR, MAX_SUGGESTED_K
from ..models.settings import FitSettings
from ..models.version import EARLIER_SOLVERS, FIRST_SOLVER, SOLVER_VERSION
from ..tables.wording import joined
from .analysis import Analysis
from .methods_data import (
    counting_sentences,
    metadata_sentences,
    preparation_sentences,
    reading_sentences,
    share_sentences,
)
from .plan import Plan, k_range
from .solvers import fitted_earlier, ks_by_solver
from .tasks import crossvalidation

# A prompt for the paper's author, added when the reported K is not the suggested one.
ASK_WHY = " [say why you chose it]"
_ALIGNMENT = (
    "Fukuyama J, Sankaran K, Symul L (2023). Multiscale analysis of count data through topic "
    "alignment. Biostatistics 24(4), 1045–1065."
)
_POT = (
    "Flamary R et al. (2021). POT: Python Optimal Transport. Journal of Machine Learning "
    "Research 22(78), 1–8."
)
_WEIGHTS = {
    "product": "product weights, which link topics by the samples that they share",
    "transport": "entropic optimal transport between topics (cost 4 to the power of the "
    "Jensen–Shannon divergence, regularisation {regularization:.10g})",
    "exact": "exact optimal transport between topics (cost: Jensen–Shannon divergence; "
    "Flamary et al., 2021)",
}


def methods_paragraph(analysis: Analysis, model: str | None = None) -> str:
    """A methods paragraph and its references. `model` names the model that the paper reports."""
    plan, table = analysis.plan, analysis.table
    done = "fitted and aligned" if len(plan.ks) > 1 else "fitted"
    if plan.imported or fitted_earlier(analysis):
        done = "analysed"
    sentences = [
        f"Topic models were {done} with Alto {version('alto-dashboard')}.",
        *reading_sentences(plan.reading),
        *counting_sentences(table),
        *preparation_sentences(analysis),
        f"The table analysed had {table.size.replace('×', 'and')}.",
        *metadata_sentences(analysis),
        _imported(plan) if plan.imported else _fit(analysis),
        *share_sentences(analysis),
        *_open_range(plan),
    ]
    if len(plan.ks) > 1:
        weights = _WEIGHTS[plan.method].format(regularization=plan.regularization)
        sentences.append(f"Topics were aligned across models (Fukuyama et al., 2023) by {weights}.")
    sentences += [*_choice(analysis, model), *_topic_names(analysis, model)]
    return "\n\n".join([" ".join(sentences), *citations(plan)])


def citations(plan: Plan) -> list[str]:
    """The references of the main paragraph."""
    cited = [] if plan.imported else [plan.fit.model_type.reference]
    if len(plan.ks) > 1:
        cited += [_ALIGNMENT, *([_POT] if plan.method == "exact" else [])]
    return sorted(cited)


def _open_range(plan: Plan) -> list[str]:
    if plan.imported or not plan.open_range:
        return []
    rule = "to one past the largest K that cross-validation supported"
    if plan.extended_from:
        return [f"The range of K first ended at {plan.extended_from}, and was extended {rule}."]
    return [f"The range of K was left open to extension, up {rule}."]


def _topic_names(analysis: Analysis, model: str | None) -> list[str]:
    """The names that the user gave to the topics of the reported model."""
    names, n_topics = analysis.plan.topic_names, analysis.model(model).n_topics if model else 0
    ids = {k: f"{model}/{k}" for k in range(1, n_topics + 1)}
    named = [f"topic {k} “{names[id]}”" for k, id in ids.items() if id in names]
    return [f"We named {joined(named)}."] if named else []


def _choice(analysis: Analysis, model: str | None) -> list[str]:
    k = analysis.model(model).n_fitted if model else None
    report = f"Results are reported for K = {k}"
    choice = crossvalidation.choice_if_ready(analysis)
    if choice is None or (held := choice.held_out) is None:
        return [f"{report}{ASK_WHY}."] if k else []
    scored = "each K as fitted by the revised solver" if fitted_earlier(analysis) else "each K"
    how = f"To choose K, we scored {'LDA fitted by Alto' if analysis.plan.imported else scored}"
    how += f" by {held.folds}-fold cross-validation"
    if held.deals > 1:
        how += f", repeated {held.deals} times"
    if held.n_samples < held.n_available:
        how += f", on {held.n_samples:,} random samples"
    if held.subject:
        how += f", with samples of the same {held.subject} held out together"
    rule = (
        f"We took the K that maximised E(K) / {1 + BAR:g}^K, where E is the held-out "
        "log-likelihood gained over one topic less the gain expected by chance, so that each topic "
        f"had to add {BAR:.0%} on average. "
        f"Larger Ks that passed at {LOW_BAR:.0%} were considered about as good."
    )
    if held.span.is_capped:
        rule += (
            f" K was limited to {held.max_k} (one topic for every {LEAST_SAMPLES_PER_TOPIC} "
            f"samples, and no more than the features or {MAX_SUGGESTED_K}), although the gains "
            "had not levelled off."
        )
    if not (supported := choice.supported):
        found = choice.reason.replace("There is no clear K:", "This singled out no K, since")
    elif len(supported) > 1:
        found = f"This supported K = {k_range(supported)}."
    else:
        found = f"This gave K = {supported[0]}."
    ending = [f"{report}{'' if k == choice.k else ASK_WHY}."] if k else []
    return [f"{how}.", rule, found, *ending]


def _imported(plan: Plan) -> str:
    return (
        f"Models with K = {k_range(plan.ks)} were fitted elsewhere [state the software and its "
        "settings] and imported without refitting."
    )


def _fit(analysis: Analysis) -> str:
    fit, ks = analysis.plan.fit, k_range(analysis.plan.ks)
    sentences, groups = (
        [fit.model_type.methods_text(ks), *_batches(analysis)],
        ks_by_solver(analysis),
    )
    for solver, own in groups.items():
        if solver in EARLIER_SOLVERS:
            sentences.append(f"{EARLIER_SOLVERS[solver]} was used for K = {k_range(own)}.")
        elif len(groups) > 1:
            sentences.append(f"A later, revised solver was used for K = {k_range(own)}.")
        sentences.append(_SEARCHES[solver](fit))
    return " ".join(sentences)


def _batches(analysis: Analysis) -> list[str]:
    if not (column := analysis.plan.fit.batch):
        return []
    n = len(Batches.of(analysis.table, column).names)
    return [
        f"Each of the {n} batches given by {column} multiplied every feature by a factor, which "
        "was fitted together with the topics, so that topics and memberships are those of the "
        "average batch.",
        *confounded_columns(analysis.table, column),
    ]


def _first_search(fit: FitSettings) -> str:
    """The search of Alto 0.1.0. It describes stored models, so do not update it."""
    starts = f"the best of {fit.starts} random starts" if fit.starts != 1 else "a random start"
    return f"Each model was fitted independently, from {starts} (seed {fit.seed})."


def _todays_search(fit: FitSettings) -> str:
    if fit.starts == 1:
        return f"Each model was fitted independently, from a random start (seed {fit.seed})."
    starts = f"{fit.starts} random starts" if fit.starts else "repeated random starts"
    anneals = fit.model_type.anneals and not fit.starts
    more = ", with simulated annealing where the table was small and the starts disagreed" * anneals
    return (
        f"Each model was fitted independently, as the best fit found from {starts} and from "
        f"recombining their topics{more} (seed {fit.seed})."
    )


# How each solver looks for the best fit.
_SEARCHES = {FIRST_SOLVER: _first_search, SOLVER_VERSION: _todays_search}
