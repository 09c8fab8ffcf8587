"""An analysis in words for a paper."""

from contextlib import suppress
from importlib.metadata import version

from ..errors import InputError
from ..insight.association import FALSE_DISCOVERY_RATE
from ..maps.layout import Layout
from ..maps.settings import METHODS, TRANSFORMS, MapSettings
from ..models.gains import BAR, LOW_BAR
from ..models.model import TopicModel
from ..models.refits import REFITS
from ..models.settings import FitSettings
from ..models.version import EARLIER_SOLVERS, FIRST_SOLVER, SOLVER_VERSION
from ..tables.column_types import type_of
from ..tables.metadata.parsing import unparsed_cells
from ..tables.preparation import Preparation
from ..tables.retype import written
from ..tables.wording import counted, joined
from .analysis import Analysis
from .export import association_table
from .plan import Plan, k_range
from .solvers import fitted_earlier, ks_by_solver
from .tasks import crossvalidation, stability

# For the author of a paper, where the reported K is not the suggested one.
ASK_WHY = " [say why you chose it]"
_ALIGNMENT = (
    "Fukuyama J, Sankaran K, Symul L (2023). Multiscale analysis of count data through topic "
    "alignment. Biostatistics 24(4), 1045–1065."
)
_FDR = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57(1), "
    "289–300."
)
_POT = (
    "Flamary R et al. (2021). POT: Python Optimal Transport. Journal of Machine Learning "
    "Research 22(78), 1–8."
)
_WEIGHTS = {
    "product": "product weights, which link topics by the samples that they share",
    "transport": "entropic optimal transport between topics (cost 4 to the power of the "
    "Jensen–Shannon divergence, regularisation {regularization:g}; Flamary et al., 2021)",
    "exact": "exact optimal transport between topics (cost: Jensen–Shannon divergence; "
    "Flamary et al., 2021)",
}
_CODINGS = {
    ("number",): "A linear trend was fitted for {}.",
    ("date",): "A linear trend in days was fitted for {}.",
    ("category", "ordered"): "The values of {} were treated as categories.",
}
_DESIGNS = {
    "independent samples": "For {}, samples were treated as independent.",
    "between subjects": "For {}, the regression was on subjects' means.",
    "within subjects": "For {}, the regression had an intercept for each subject, and robust "
    "errors were clustered by subject.",
}
_LEVELS = (
    "Where a variable had more than two levels, each was compared with the rest, under a "
    "Bonferroni correction."
)


def methods_paragraph(analysis: Analysis, model: str | None = None) -> str:
    """A methods paragraph and its references. `model` names the model that the paper reports."""
    plan, table = analysis.plan, analysis.table
    done = "fitted and aligned" if len(plan.ks) > 1 else "fitted"
    if plan.imported or fitted_earlier(analysis):
        done = "analysed"
    sentences = [
        f"Topic models were {done} with Alto {version('alto-dashboard')}.",
        *_preparation(plan.preparation, table.feature_noun, bool(plan.imported)),
        f"The table analysed had {len(table.samples):,} samples and {len(table.features):,} "
        f"{table.feature_noun}.",
        _imported(plan) if plan.imported else _fit(analysis),
    ]
    references = [] if plan.imported else [plan.fit.model_type.reference]
    if len(plan.ks) > 1:
        weights = _WEIGHTS[plan.method].format(regularization=plan.regularization)
        sentences.append(f"Topics were aligned across models (Fukuyama et al., 2023) by {weights}.")
        references += [_ALIGNMENT, *[_POT] * (plan.method != "product")]
    return "\n\n".join([" ".join([*sentences, *_choice(analysis, model)]), *sorted(references)])


def map_paragraph(settings: MapSettings, layout: Layout, model: TopicModel | None) -> str:
    """How the samples were mapped: by their counts, or their memberships in `model`."""
    fields = settings.relevant()
    if "components" in fields:
        fields["components"] = len(layout.axes)
    what = f"topic memberships at K = {model.n_topics}" if model else "counts"
    words = f"Samples were mapped by {METHODS[fields.pop('method')]} of their {what}"
    if transform := fields.pop("transform", None):
        words += f", after the {TRANSFORMS[transform]} transform"
    if fields.pop("scale", False):
        words += ", with features scaled to unit variance"
    rest = ", ".join(f"{name} = {value}" for name, value in fields.items() if value is not None)
    # The notes say which settings had to shrink.
    return " ".join([f"{words} ({rest}).", *layout.notes])


def stability_paragraph(analysis: Analysis) -> str:
    """How stability was measured, or "" if it was not."""
    with suppress(InputError):
        if stability.is_ready(analysis):
            halved = f"subjects ({analysis.subject})" if analysis.subject else "samples"
            return (
                f"Every model was refitted to {REFITS} random halves of the {halved}. A topic's "
                "stability is the share of refits in which its one-to-one match was less than half "
                "as far from it, in Hellinger distance, as the nearest larger topic of its model."
            )
    return ""


def _preparation(plan: Preparation, noun: str, imported: bool) -> list[str]:
    steps = [f"kept samples whose {c} was {' or '.join(values)}" for c, values in plan.keep.items()]
    chosen = [
        (plan.exclude, f"left out {', '.join(plan.exclude)}"),
        (plan.rank, f"summed features by {str(plan.rank).lower()}"),
        (plan.min_depth, f"removed samples with a total under {plan.min_depth:,.10g}"),
        (
            plan.min_prevalence,
            f"removed {noun} found in under {plan.min_prevalence * 100:g}% of samples",
        ),
        (plan.top, f"kept the {plan.top or 0:,} most {plan.top_by} {noun}"),
        (plan.depth, f"scaled each sample to {plan.depth or 0:,} counts"),
    ]
    steps += [words for wanted, words in chosen if wanted]
    when = "To match the models" if imported else "Before fitting"
    return [f"{when}, we {joined(steps)}."] if steps else []


def _choice(analysis: Analysis, model: str | None) -> list[str]:
    k = analysis.model(model).n_topics if model else None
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
    if not (supported := choice.supported):
        found = choice.reason.replace("There is no clear K:", "This singled out no K, since")
    elif len(supported) > 1:
        found = f"This supported K = {k_range(supported)}."
    else:
        found = f"This gave K = {supported[0]}."
    ending = [f"{report}{'' if k == choice.k else ASK_WHY}."] if k else []
    return [f"{how}.", rule, found, *ending]


def _n_subjects(analysis: Analysis) -> int:
    frame, name = analysis.table.metadata, analysis.subject
    return frame[name].nunique() if frame is not None and name else 0


def _column_sentences(analysis: Analysis, names: list[str]) -> list[str]:
    """How the tested columns were coded, where a reader could not tell from their names."""
    table = analysis.table
    assert table.metadata is not None
    columns = {name: table.metadata[name] for name in names}
    numbered = [n for n, c in columns.items() if n in analysis.plan.types or c.dtype.kind != "O"]
    sentences = []
    for kinds, words in _CODINGS.items():
        if chosen := [name for name in numbered if type_of(columns[name]) in kinds]:
            sentences.append(words.format(joined(chosen)))
    for name, column in columns.items():
        if lost := unparsed_cells(written(table, name), column):
            cells = counted(len(lost), "unreadable value")
            sentences.append(f"Analyses of {name} left out {cells}, such as “{lost[0]}”.")
    return sentences


def associations_paragraph(analysis: Analysis, model: str) -> str:
    """How the model's `associations` were tested, with the reference, or "" if none were."""
    try:
        described = association_table(analysis, model)
    except InputError:
        return ""
    if (found := described.dropna(subset="p")).empty:
        return ""
    sentences = [
        f"At K = {analysis.model(model).n_topics}, each topic's share of a sample was regressed "
        f"on each metadata variable in turn ({', '.join(sorted(set(found['column'])))})."
    ]
    if analysis.subject:
        sentences.append(
            f"The {_n_subjects(analysis):,} subjects were identified by {analysis.subject}."
        )
    sentences += _column_sentences(analysis, sorted(set(found["column"])))
    for design, rows in found.groupby("design"):
        sentences.append(_DESIGNS[str(design)].format(joined(sorted(set(rows["column"])))))
    levels = found["contrast"].str.endswith(" vs the rest").any()
    sentences += [
        "Each slope was given the larger p-value of two t-tests, one with classical errors and one "
        "with robust errors (HC2, or CR2 if clustered) and Bell–McCaffrey degrees of freedom.",
        *[_LEVELS] * bool(levels),
        f"The false-discovery rate over the {counted(len(found), 'test')} was controlled at "
        f"{FALSE_DISCOVERY_RATE:.0%} (Benjamini and Hochberg, 1995).",
    ]
    if untested := sorted(set(described["column"]) - set(found["column"])):
        units = "subjects" if analysis.subject else "samples"
        sentences.append(f"Too few {units} differed in {joined(untested)} for a test.")
    return f"{' '.join(sentences)}\n\n{_FDR}"


def _imported(plan: Plan) -> str:
    return (
        f"Models with K = {k_range(plan.ks)} were fitted elsewhere [state the software and its "
        "settings] and imported without refitting."
    )


def _fit(analysis: Analysis) -> str:
    fit, ks = analysis.plan.fit, k_range(analysis.plan.ks)
    sentences, groups = [fit.model_type.methods_text(ks)], ks_by_solver(analysis)
    for solver, own in groups.items():
        if solver in EARLIER_SOLVERS:
            sentences.append(f"{EARLIER_SOLVERS[solver]} was used for K = {k_range(own)}.")
        elif len(groups) > 1:
            sentences.append(f"A later, revised solver was used for K = {k_range(own)}.")
        sentences.append(_SEARCHES[solver](fit))
    return " ".join(sentences)


def _first_search(fit: FitSettings) -> str:
    """Describes stored models, so it stays as it is when the solver changes."""
    starts = f"the best of {fit.starts} random starts" if fit.starts != 1 else "a random start"
    return f"Each model was fitted independently, from {starts} (seed {fit.seed})."


def _todays_search(fit: FitSettings) -> str:
    if fit.starts == 1:
        return f"Each model was fitted independently, from a random start (seed {fit.seed})."
    starts = f"{fit.starts} random starts" if fit.starts else "repeated random starts"
    return (
        f"Each model was fitted independently, as the best fit found from {starts} and from "
        f"recombining their topics (seed {fit.seed})."
    )


# How each solver looks for the best fit.
_SEARCHES = {FIRST_SOLVER: _first_search, SOLVER_VERSION: _todays_search}
