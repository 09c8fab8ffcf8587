"""The tables that an analysis exports. `findings` says which result each belongs to."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pandas as pd

from ..errors import InputError
from ..insight.markers import has_markers
from ..insight.names import held_names
from ..insight.signatures import signature_activities
from ..maps.layout import Layout
from ..maps.settings import MapSettings
from ..models.model import TopicModel
from . import over_time, references
from .analysis import Analysis
from .export import file_stem
from .methods_results import sides_text
from .selection_option import selection_files
from .shown import Shown, maps_made, replications
from .task import Pending
from .tasks import cohort, crossvalidation, markers, misfit, projection, stability
from .tasks.map import layout

# File names, and how to make each table. One that does not apply is None, or raises InputError.
Makers = dict[str, Callable[[], pd.DataFrame | None]]
OfModel = Callable[[Analysis, str], pd.DataFrame | None]


def each_model(analysis: Analysis, stem: str, make: OfModel) -> Makers:
    """A file for each model, such as gamma_K7.csv."""
    return {
        f"{stem}_{file_stem(model.name)}.csv": partial(make, analysis, model.name)
        for model in analysis.models
    }


def all_models(analysis: Analysis, stem: str, make: OfModel) -> Makers:
    """One file with every model's rows, told apart by the column m."""

    def stacked() -> pd.DataFrame | None:
        parts = []
        for model in analysis.models:
            with suppress(InputError):
                if (part := make(analysis, model.name)) is not None and len(part):
                    columns = ["m", *part.columns.drop("m", errors="ignore")]
                    parts.append(part.assign(m=model.name)[columns])
        return pd.concat(parts, ignore_index=True) if parts else None

    return {f"{stem}.csv": stacked}


def model_tables(analysis: Analysis, _: Shown) -> Makers:
    return {
        "topics.csv": analysis.key,
        "weights.csv": lambda: analysis.alignment().weights,
        "samples.csv": partial(_metadata, analysis),
        **{
            file: partial(pd.DataFrame, {"sample": analysis.plan.selections[name]}, dtype=object)
            for name, file in selection_files(analysis.plan.selections).items()
        },
        **each_model(analysis, "gamma", _gamma),
        **each_model(analysis, "shares", _shares),
        **each_model(analysis, "beta", _beta),
        **each_model(analysis, "batch_factors", _batch_factors),
        "perplexity.csv": partial(_perplexity, analysis),
    }


def _metadata(analysis: Analysis) -> pd.DataFrame | None:
    if (metadata := analysis.table.metadata) is None:
        return None
    return metadata.rename_axis("sample").reset_index(allow_duplicates=True)


def _gamma(analysis: Analysis, name: str) -> pd.DataFrame:
    model = analysis.model(name)
    return _by_sample(analysis, pd.DataFrame(model.gamma, columns=_topic_columns(analysis, model)))


def _shares(analysis: Analysis, name: str) -> pd.DataFrame | None:
    if (model := analysis.model(name)).coverage is None:
        return None
    shares = pd.DataFrame(model.shares, columns=_topic_columns(analysis, model))
    return _by_sample(analysis, shares.assign(left_out=1 - model.coverage))


def _beta(analysis: Analysis, name: str) -> pd.DataFrame:
    model = analysis.model(name)
    beta = pd.DataFrame(model.beta.T, columns=_topic_columns(analysis, model))
    return _by_feature(analysis, beta)


def _batch_factors(analysis: Analysis, name: str) -> pd.DataFrame | None:
    if (batches := analysis.model(name).batches) is None:
        return None
    columns = [f"Batch {batch}" if batch else "No batch" for batch in batches.names]
    return _by_feature(analysis, pd.DataFrame(batches.factors.T, columns=columns))


def _perplexity(analysis: Analysis) -> pd.DataFrame | None:
    held = crossvalidation.held_out(analysis)
    return held.scores if held else None


def mutation_tables(analysis: Analysis, _: Shown) -> Makers:
    has_counts = references.has_mutation_counts(analysis)
    return each_model(analysis, "mutations", _mutations) if has_counts else {}


def _mutations(analysis: Analysis, name: str) -> pd.DataFrame:
    model = analysis.model(name)
    counts = signature_activities(model, analysis.table.depths)
    return _by_sample(analysis, pd.DataFrame(counts, columns=_topic_columns(analysis, model)))


def map_tables(analysis: Analysis, shown: Shown) -> Makers:
    """map.csv is always the standard PCA. Another map is named after its method and any model."""

    def places(found: Layout) -> pd.DataFrame:
        return _by_sample(analysis, pd.DataFrame(found.coordinates, columns=found.axes))

    makers: Makers = {"map.csv": lambda: places(layout(analysis, MapSettings()))}
    for settings, model, found in maps_made(analysis, shown):
        if model or settings.relevant() != MapSettings().relevant():
            name = f"map_{settings.method}_{model}" if model else f"map_{settings.method}"
            makers[f"{file_stem(name)}.csv"] = partial(places, found)
    return makers


def misfit_table(analysis: Analysis, model: str) -> pd.DataFrame | None:
    """In the dashboard, a large table's samples are ranked only for the models that were opened."""
    with suppress(Pending):
        return misfit.ranking(analysis, model)
    return None


def switching_table(analysis: Analysis, model: str) -> pd.DataFrame:
    return analysis.alignment().switching_scores(model)


def stability_table(analysis: Analysis) -> pd.DataFrame | None:
    return stability.stability(analysis).topics if stability.is_ready(analysis) else None


def marker_tables(analysis: Analysis, _: Shown) -> Makers:
    if not has_markers(analysis.table):
        return {}
    makers = each_model(analysis, "markers", markers.significant)
    if markers.ROLE in analysis.attached:
        makers |= each_model(analysis, "enrichment", markers.enriched)
    return makers


def visits_table(analysis: Analysis, model: str) -> pd.DataFrame:
    visits = over_time.visits(analysis, model)
    return visits.rename(columns=lambda name: f"Topic {name}" if isinstance(name, int) else name)


def replication_tables(analysis: Analysis, shown: Shown) -> Makers:
    def stacked() -> pd.DataFrame:
        parts = []
        for sides, found in replications(analysis, shown).items():
            (a, b), (k_a, k_b) = found.cohorts, found.ks
            about = {"comparison": sides_text(*sides), "side_a": a.name, "side_b": b.name}
            about |= {"judged_at_a": f"K{k_a}", "judged_at_b": f"K{k_b}"}
            parts.append(found.paths.assign(**about)[[*about, *found.paths]])
        return pd.concat(parts, ignore_index=True)

    return {"replication.csv": stacked} if cohort.fitted_comparisons(analysis) else {}


def reference_tables(
    analysis: Analysis, models: list[str]
) -> dict[str, Callable[[], pd.DataFrame]]:
    """File names, and how to make each table about these models and the attached catalogue."""
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "references.csv": partial(references.topics_table, analysis, models),
        "reference_weights.csv": partial(references.weights_table, analysis, models),
        "reference_unmatched.csv": lambda: references.matches(analysis).unmatched,
    }
    return makers | {
        f"activities_{file_stem(name)}.csv": partial(references.activities_table, analysis, name)
        for name in models
    }


def new_samples_table(analysis: Analysis, model: str) -> pd.DataFrame:
    """Each attached new sample's total, the share of it that was unused, and its memberships."""
    if projection.ROLE not in analysis.attached:
        raise InputError("Add a table of new samples first.")
    found = projection.projection(analysis, model)
    totals = pd.DataFrame({"sample": found.samples, "total": found.depths, "unused": found.unused})
    topics = _topic_columns(analysis, analysis.model(model))
    return totals.join(pd.DataFrame(found.shares, columns=topics))


def _by_sample(analysis: Analysis, frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(0, "sample", analysis.table.samples)
    return frame


def _by_feature(analysis: Analysis, frame: pd.DataFrame) -> pd.DataFrame:
    table = analysis.table
    frame.insert(0, "feature", table.features)
    if not table.labels.equals(table.features):
        frame.insert(1, "name", table.labels)
    return frame


def _topic_columns(analysis: Analysis, model: TopicModel) -> list[str]:
    automatic = [""] * model.n_fitted + held_names(model)
    names = analysis.plan.topic_names
    given = (names.get(f"{model.name}/{k}", own) for k, own in enumerate(automatic, 1))
    return [f"Topic {k}: {name}" if name else f"Topic {k}" for k, name in enumerate(given, 1)]
