"""The models of a replication: one task for each of the two cohorts at each K."""

from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from ...errors import InputError
from ...insight.cohorts import (
    CohortPair,
    cohort_settings,
    halve_table,
    pair_tables,
    prepared_like,
    split_columns,
    split_table,
    without_held,
)
from ...insight.replication import Comparison, Replication, cohort_subject
from ...models.batches import Batches
from ...models.crossvalidation import cross_validate
from ...models.ensemble import Fitter, check_table, model_name
from ...models.heldout import summarize
from ...models.model import TopicModel
from ...models.parallel import Checkpoint
from ...models.settings import FitSettings
from ...models.version import EARLIER_SOLVERS, FIRST_SOLVER, SOLVER_VERSION, solver_params
from ...tables.preparation import WORD_FILTERS
from ...tables.prepare import prepare
from ...tables.table import CountTable
from ..analysis import Analysis
from ..files import counts_digest, digest
from ..memo import ByIdentity
from ..plan import Plan
from ..solvers import fitted_earlier
from ..task import Arrays, Task, TaskKind, register
from . import crossvalidation

ROLE = "second"
# Pass this instead of a column's name to compare random halves of the table.
HALVES = ""


def check_refit(analysis: Analysis) -> None:
    if analysis.plan.imported:
        raise InputError(
            "These models were fitted elsewhere, so Alto cannot fit each side in the same way. "
            "Fit the table in Alto to see what replicates."
        )


def with_second(
    analysis: Analysis, second: CountTable, title: str = "the second", *, leave_out: bool = True
) -> CohortPair:
    """Return the analysis's table and `second` as two cohorts, prepared alike."""
    check_refit(analysis)
    plan = analysis.plan
    first, steps = analysis.table, (*analysis.table.recipe.in_python, plan.preparation)[0]
    words = {name: getattr(steps, name) for name in WORD_FILTERS}
    return analysis.cached(_pair, first, second, (plan.name, title), plan.fit, words, leave_out)


def _pair(
    first: CountTable,
    second: CountTable,
    names: tuple[str, str],
    settings: FitSettings,
    words: dict[str, Any],
    leave_out: bool,
) -> CohortPair:
    table = prepare(prepared_like(first, second, leave_out=leave_out), **words)
    check_table(table, replace(settings, batch=""))
    return pair_tables(first, table, names)


def cohorts(analysis: Analysis, column: str | None, level: str | None) -> CohortPair:
    """Return the two cohorts to compare.

    They are one level of `column` and the other samples. If `column` is None, they are this study
    and the attached one.
    """
    both = _whole_cohorts(analysis, column, level)
    return analysis.cached(without_held, both, analysis.table, analysis.plan.fit.hold)


def _whole_cohorts(analysis: Analysis, column: str | None, level: str | None) -> CohortPair:
    check_refit(analysis)
    if column == HALVES:
        return analysis.cached(halve_table, analysis.table, analysis.subject)
    if column is not None:
        return analysis.cached(split_table, analysis.table, column, level)
    if (second := analysis.attached.get(ROLE)) is None:
        raise InputError("The second study has been removed. Add it again.")
    title = analysis.plan.attached[ROLE]
    return _as_first_fitted(analysis, second, title) or with_second(analysis, second, title)


def _as_first_fitted(analysis: Analysis, second: CountTable, title: str) -> CohortPair | None:
    """The cohorts of a stored comparison in which Alto 0.1.0 left nothing out of `second`."""
    if analysis.earlier_fits and analysis.plan.preparation.exclude:
        with suppress(InputError):
            both = with_second(analysis, second, title, leave_out=False)
            _, fits = _tasks_of(analysis, both, None, None, FIRST_SOLVER)
            if all(task.name in analysis.results for task in fits):
                return both
    return None


def tasks(analysis: Analysis, column: str | None, level: str | None) -> list[list[Task]]:
    """Return each cohort's model tasks, in order of K.

    In a comparison with a second study, the first cohort's tasks are the analysis's own.
    """
    return _tasks(analysis, column, level, _solver(analysis, column, level))


def solver_note(analysis: Analysis, column: str | None, level: str | None) -> str:
    """Say which solver fitted what, or return "" if the current solver fitted everything."""
    if (solver := _solver(analysis, column, level)) != SOLVER_VERSION:
        release = EARLIER_SOLVERS[solver]
        words = f"{release} fitted the second study, but not every model of this one."
        if set(analysis.solvers.values()) == {solver} or column is not None:
            words = f"{release} fitted both sides."
        if column is None and analysis.plan.preparation.exclude:
            words += " It did not apply “Leave out” to the second study."
        return words
    if not (earlier := fitted_earlier(analysis)):
        return ""
    fitted = "the second study" if column is None else "both sides"
    return f"{earlier} of this analysis, and today's solver fitted {fitted}."


def _solver(analysis: Analysis, column: str | None, level: str | None) -> int:
    """Choose the solver version whose fits the comparison uses.

    An earlier solver's fits are used only if all of them are stored. No fit is ever added to them.
    """
    for solver in EARLIER_SOLVERS:
        first, second = _tasks(analysis, column, level, solver)
        if all(task.name in analysis.results for task in first + second if task.kind == KIND.name):
            return solver
    return SOLVER_VERSION


def _tasks(
    analysis: Analysis, column: str | None, level: str | None, solver: int
) -> list[list[Task]]:
    return _tasks_of(analysis, cohorts(analysis, column, level), column, level, solver)


def _tasks_of(
    analysis: Analysis, both: CohortPair, column: str | None, level: str | None, solver: int
) -> list[list[Task]]:
    found = []
    for i, cohort in enumerate(both):
        params = {"column": column, "level": level, "side": i, "table": _content(analysis, both)[i]}
        params |= solver_params(solver)
        own = {task.label: task for task in analysis.model_tasks if column is None and i == 0}
        found.append(
            [
                own.get(model_name(k)) or KIND.task(params | {"k": k}, f"{cohort.name}, K{k}")
                for k in cohort.ks(analysis.plan.ks)
            ]
        )
    return found


def _scoring_tasks(analysis: Analysis, column: str | None, level: str | None) -> list[Task]:
    """Return the tasks for each cohort's held-out scores, from which its K is chosen.

    A comparison that an earlier solver fitted has none.
    """
    if _solver(analysis, column, level) != SOLVER_VERSION:
        return []
    both, own = cohorts(analysis, column, level), crossvalidation.task(analysis)
    found = [
        KIND.task(
            {"column": column, "level": level, "side": i, "table": table, **own.params},
            f"{cohort.name}, held-out scores",
        )
        for i, (cohort, table) in enumerate(zip(both, _content(analysis, both), strict=True))
    ]
    return [own, found[1]] if column is None else found


class _Begun(NamedTuple):
    """A comparison with stored results. It `is_fitted` if all its models are among them."""

    sides: tuple[str | None, str | None]
    tasks: list[Task]
    is_fitted: bool


def fitted_comparisons(analysis: Analysis) -> list[tuple[str | None, str | None]]:
    """Return the column and level of each comparison whose models are all stored."""
    return [one.sides for one in _begun(analysis) if one.is_fitted]


def _own_tasks(analysis: Analysis) -> list[Task]:
    return [task for one in _begun(analysis) for task in one.tasks]


def _begun(analysis: Analysis) -> list[_Begun]:
    stored = [name for name in analysis.results if name.startswith(f"{KIND.name}-")]
    if not stored:
        return []
    # Only the choices that the tasks depend on, so that naming a topic repeats no search.
    kept = ("preparation", "fit", "ks", "imported", "attached")
    plan = Plan(subject=analysis.subject, **{name: getattr(analysis.plan, name) for name in kept})
    parts = analysis.table, plan, dict(analysis.attached), ByIdentity(analysis.results)
    return analysis.cached(_find_begun, *parts, stored)


def _find_begun(
    table: CountTable,
    plan: Plan,
    attached: dict[str, CountTable],
    results: ByIdentity[MutableMapping[str, Arrays]],
    stored: list[str],
) -> list[_Begun]:
    """Try each comparison that the table offers, until all of `stored` are accounted for."""
    found, unclaimed = [], set(stored)
    for sides in _comparisons(table):
        # Each split copies the table, so it gets an analysis of its own, which is then dropped.
        trial = Analysis(table, plan, results=results.value, deferred=True, attached=attached)
        with suppress(InputError):
            own = _scoring_tasks(trial, *sides)
            for solver in (SOLVER_VERSION, *EARLIER_SOLVERS):
                own += chain(*_tasks(trial, *sides, solver))
            if claimed := {task.name for task in own}.intersection(stored):
                is_fitted = all(task.name in results.value for task in chain(*tasks(trial, *sides)))
                found.append(_Begun(sides, own, is_fitted))
                unclaimed -= claimed
        if not unclaimed:
            break
    return found


def _comparisons(table: CountTable) -> Iterator[tuple[str | None, str | None]]:
    yield from ((None, None), (HALVES, None))
    columns = split_columns(table.metadata)
    for column in sorted(columns, key=lambda name: len(columns[name])):
        yield from ((column, level) for level in columns[column])


def replication(
    analysis: Analysis, column: str | None, level: str | None = None, k: int | None = None
) -> Replication:
    both, (first, second) = cohorts(analysis, column, level), tasks(analysis, column, level)
    scoring = _scoring_tasks(analysis, column, level)
    wanted = [*scoring, *first, *second]
    comparison = analysis.from_results(_compare, wanted, both, len(scoring), len(first))
    return analysis.cached(comparison.at, k)


def _compare(results: list[Arrays], both: CohortPair, n_scores: int, n_first: int) -> Comparison:
    """`results` holds the held-out scores, the first cohort's models, and then the second's."""
    held_out, fits = results[:n_scores], results[n_scores:]
    models = [
        [_model(cohort.table, arrays) for arrays in own]
        for cohort, own in zip(both, (fits[:n_first], fits[n_first:]), strict=True)
    ]
    scores = list(map(summarize, (cohort.table for cohort in both), held_out))
    return Comparison(both, models, scores or [None, None])


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    if params.get("solver", FIRST_SOLVER) != SOLVER_VERSION:
        raise InputError("Alto was upgraded while these sides were waiting. Fit them again.")
    both, i = cohorts(analysis, params["column"], params["level"]), params["side"]
    if _content(analysis, both)[i] != params["table"]:
        raise InputError("The samples being compared have changed. Reload the page.")
    settings = cohort_settings(analysis.plan.fit, both[i], i)
    if "k" not in params:
        subject = cohort_subject(both[i], params.get("subject", ""))
        return cross_validate(both[i].table, settings, subject, checkpoint=checkpoint)
    fitter = analysis.cached(Fitter, both[i].table, settings)
    model = fitter.fit(params["k"], 0, checkpoint)
    return {"gamma": model.gamma, "beta": model.beta}


def _content(analysis: Analysis, both: CohortPair) -> list[str]:
    """What each cohort's fits depend on, besides the settings: its counts and its batches."""
    batches = (cohort_settings(analysis.plan.fit, cohort, 0).batch for cohort in both)
    return [
        analysis.cached(_digest, c.table, batch) for c, batch in zip(both, batches, strict=True)
    ]


def _digest(table: CountTable, batch: str) -> str:
    counts = counts_digest(table)
    return digest(counts, Batches.of(table, batch).codes) if batch else counts


def _model(table: CountTable, arrays: Arrays) -> TopicModel:
    parts = ("samples", "features", "labels", "taxonomy", "coverage")
    known: dict[str, Any] = {part: getattr(table, part) for part in parts}
    return TopicModel(model_name(len(arrays["beta"])), arrays["gamma"], arrays["beta"], **known)


# "side" is the stored name of a cohort's tasks, and the param that says which of the two it is.
KIND = register(TaskKind("side", compute, is_saved=False, own_tasks=_own_tasks))
