"""A table, the choices made about it, and all that has been computed from them."""

from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..alignment.align import Alignment, align_topics
from ..display import Details, Printable
from ..errors import InputError
from ..figures.key import topic_key
from ..insight.metadata import likely_time
from ..insight.subject import likely_subject
from ..models.batches import Batches
from ..models.ensemble import Fitter, check_ks, check_table, draws, model_name
from ..models.held import HeldTopics
from ..models.model import TopicModel
from ..models.parallel import Checkpoint, map_on_cores
from ..models.settings import FitSettings
from ..models.subjects import subject_codes
from ..models.version import FIRST_SOLVER, SOLVER_VERSION, solver_params
from ..tables.holding import held_groups, remainder
from ..tables.prepare import prepare
from ..tables.selections import check_names, with_selections, without_columns
from ..tables.table import CountTable
from .columns import fitting_choices, with_columns
from .files import digest
from .memo import ByIdentity, Memo, Params, Value
from .plan import Plan
from .task import Arrays, Pending, Task, TaskKind, kind_named, register


def model_tasks(plan: Plan) -> list[Task]:
    return list(_model_tasks(tuple(plan.ks), tuple(plan.imported)))


# Every use of `Analysis.models` needs these tasks' names, and each name is a hash to compute.
@lru_cache(64)
def _model_tasks(ks: tuple[int, ...], imported: tuple[str, ...]) -> list[Task]:
    if imported:
        named = zip(ks, imported, strict=True)
        return [IMPORTED.task({"k": k, "name": name}, name) for k, name in named]
    return [MODEL.task({"k": k, "restart": r}, model_name(k, r)) for k, r in draws(ks)]


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Printable):
    """`table` is what the models are fitted to: `source` after the plan's preparation.

    Slow results are kept in `results`. A missing one is computed when it is first needed, unless
    `deferred` is set: then `Pending` is raised, and the caller queues the work. `attached`
    holds the tables that it is compared with, by role. A stored analysis leaves `source` on disk,
    and has `read_source` instead. If it `has_neutral_ids`, its tables are written in their order.
    """

    table: CountTable
    plan: Plan
    source: CountTable | None = None
    results: MutableMapping[str, Arrays] = field(default_factory=dict)
    deferred: bool = False
    attached: Mapping[str, CountTable] = field(default_factory=dict)
    read_source: Callable[[], CountTable] | None = None
    has_neutral_ids: bool = False
    _memo: Memo = field(default_factory=Memo)

    @classmethod
    def create(cls, source: CountTable, plan: Plan) -> "Analysis":
        """Prepare the table and check that the plan can be run on it. Nothing is fitted yet."""
        plan = fitting_choices(source, plan)
        check_names(source, plan.selections)
        prepared = prepare(with_selections(source, plan.selections), plan.preparation)
        table = with_columns(prepared, plan)
        check_table(table, plan.fit)
        ks = tuple(sorted(check_ks(remainder(table, plan.fit.hold), plan.ks or None)))
        return cls(table, replace(plan, ks=ks, imported=(), model_files=()), source)

    @property
    def remainder(self) -> CountTable:
        """What the topics are fitted to: `table` without the counts of any held taxa."""
        return self.cached(remainder, self.table, self.plan.fit.hold)

    @property
    def model_tasks(self) -> list[Task]:
        return model_tasks(self.plan)

    @property
    def models(self) -> tuple[TopicModel, ...]:
        # One card asks for these dozens of times, and their key in the memo is long.
        if "_models" not in (own := vars(self)):
            tasks = self.model_tasks
            names = [task.label for task in tasks]
            own["_models"] = self.from_results(_models, tasks, names, self.table, self.plan.fit)
        return own["_models"]

    @property
    def earlier_fits(self) -> dict[str, tuple[int, int]]:
        """The solver and K of each stored model that today's solver did not fit, by task name.

        Models that the plan's range leaves out are included. None of them can be fitted again.
        """
        return self.cached(_earlier_fits, ByIdentity(self.results))

    @property
    def solvers(self) -> dict[str, int]:
        """The version of the solver that fitted, or will fit, each model. Empty if imported."""
        earlier = {name: solver for name, (solver, _) in self.earlier_fits.items()}
        tasks = [] if self.plan.imported else self.model_tasks
        return {task.label: earlier.get(task.name, SOLVER_VERSION) for task in tasks}

    def model_params(self, name: str | None) -> dict[str, Any]:
        """Return the params for a task that is computed from one model.

        A file keeps such results after their model has left the K range. If another solver later
        fits that K again, these params keep the old results from being used for the new model.
        """
        return {"model": name, **solver_params(self.solvers.get(name or "", FIRST_SOLVER))}

    @property
    def own_metadata(self) -> pd.DataFrame | None:
        """The metadata without the selections' columns, which must not sway any guess."""
        if not self.plan.selections:
            return self.table.metadata
        return self.cached(without_columns, self.table, list(self.plan.selections)).metadata

    @property
    def subject(self) -> str:
        """The column that the user named, or else the likely one. "" if samples are independent."""
        said, frame = self.plan.subject, self.own_metadata
        if said == "" or (frame is not None and said in frame):
            return said or ""
        return self.cached(likely_subject, frame) or ""

    @property
    def time(self) -> str:
        """The column that the user named as the time, or else the likely one. "" if none."""
        said, frame, subject = self.plan.time, self.own_metadata, self.subject
        if said == "" or (frame is not None and said in frame and said != subject):
            return said or ""
        return self.cached(likely_time, frame, subject)

    @property
    def grouping(self) -> dict[str, str]:
        """Return the params for a task that keeps each subject's samples together.

        They describe the grouping, because new metadata may group the samples differently.
        """
        if not (name := self.subject):
            return {}
        return {"subject": name, "subjects": self.cached(_subjects_digest, self.table, name)}

    def model(self, name: str) -> TopicModel:
        models = {model.name: model for model in self.models}
        if name not in models:
            raise InputError(f"No model is named {name!r}. Choose from {', '.join(models)}.")
        return models[name]

    def alignment(self, method: str | None = None) -> Alignment:
        """Align the models with `method`, which defaults to the plan's weight method."""
        chosen, regularization = method or self.plan.method, self.plan.regularization
        return self.cached(align_topics, self.models, chosen, regularization=regularization)

    def key(self, method: str | None = None) -> pd.DataFrame:
        """`topic_key` of an alignment, with the names and colours that the user gave."""
        names, colors = self.plan.topic_names, self.plan.topic_colors
        return self.cached(topic_key, self.alignment(method), names, colors)

    def cached(
        self, function: Callable[Params, Value], /, *args: Params.args, **kwargs: Params.kwargs
    ) -> Value:
        """`function(*args, **kwargs)`, computed once and kept in memory. Do not change the result.

        The key is the function and its arguments. Numbers, text, settings, lists and dicts count
        by value. Tables, models, alignments, frames and arrays count by identity, so pass
        `table.metadata` and a column's name, not `table.metadata[name]`, which is new each time.

        Copies made with `dataclasses.replace` share the memory, so a change to the plan recomputes
        only the calls whose arguments it changes. `function` must not be a lambda or an inner
        function, and must not take the analysis: either could read what the key leaves out.
        """
        _refuse_analysis(getattr(function, "__self__", None), *args, *kwargs.values())
        return self._memo.get(function, (args, kwargs), lambda: function(*args, **kwargs))

    def from_results(self, function: Callable[..., Value], tasks: list[Task], *args: Any) -> Value:
        """Return `function(self.need(tasks), *args)`, and keep it in memory as `cached` does.

        The key holds the tasks instead of their arrays, so a repeated call reads no file.
        """
        _refuse_analysis(getattr(function, "__self__", None), *args)
        arguments = ByIdentity(self.results), tasks, args
        return self._memo.get(function, arguments, lambda: function(self.need(tasks), *args))

    def need(
        self, tasks: list[Task], progress: Callable[[None], object] | None = None
    ) -> list[Arrays]:
        """The tasks' results. Missing ones are computed, or raise `Pending` if `deferred`."""
        if missing := [task for task in tasks if task.name not in self.results]:
            if self.deferred:
                raise Pending(tasks)
            map_on_cores(self.compute, missing, progress=progress)
        try:
            return [self.results[task.name] for task in tasks]
        except KeyError:  # A stored result turned out to be damaged.
            raise Pending(tasks) from None

    def compute(self, task: Task, checkpoint: Checkpoint) -> None:
        self.results[task.name] = kind_named(task.kind).compute(self, task.params, checkpoint)

    def _headline(self) -> str:
        return f"{self.plan.name}, {self.table.size}"

    def _details(self) -> Details:
        return Details({"Ks": ", ".join(map(str, self.plan.ks)), **self.table._details().facts})


def _refuse_analysis(*arguments: object) -> None:
    if any(isinstance(argument, Analysis) for argument in arguments):
        raise TypeError("Pass the parts of the analysis that the function reads, not the analysis.")


def _models(
    results: list[Arrays], names: list[str], table: CountTable, settings: FitSettings
) -> tuple[TopicModel, ...]:
    """A stored model describes the table's remainder, so the held topics are added here."""
    parts = ("samples", "features", "labels", "taxonomy", "recipe", "coverage")
    known: dict[str, Any] = {part: getattr(table, part) for part in parts}
    known["settings"] = settings.without_hold
    batches = Batches.of(table, settings.batch) if settings.batch else None
    models = tuple(
        TopicModel(
            name,
            arrays["gamma"],
            arrays["beta"],
            batches=batches and replace(batches, factors=arrays["factors"]),
            **known,
        )
        for name, arrays in zip(names, results, strict=True)
    )
    if not settings.hold:
        return models
    held = HeldTopics(table, settings.hold, held_groups(table, settings.hold))
    return tuple(map(held.added_to, models))


def _earlier_fits(results: ByIdentity[MutableMapping[str, Arrays]]) -> dict[str, tuple[int, int]]:
    found = {}
    for name in [name for name in results.value if name.startswith(f"{MODEL.name}-")]:
        arrays = results.value.get(name)
        if arrays and (solver := int(arrays.get("solver", FIRST_SOLVER))) != SOLVER_VERSION:
            found[name] = solver, len(arrays["beta"])
    return found


def _subjects_digest(table: CountTable, column: str) -> str:
    return digest(subject_codes(table, column))


def _fit_model(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    fitter = analysis.cached(Fitter, analysis.remainder, analysis.plan.fit.without_hold)
    model = fitter.fit(params["k"], params["restart"], checkpoint)
    factors = {"factors": model.batches.factors} if model.batches else {}
    return {"gamma": model.gamma, "beta": model.beta, "solver": np.array(SOLVER_VERSION), **factors}


def _report_missing(_analysis: Analysis, params: dict[str, Any], _checkpoint: Checkpoint) -> Arrays:
    raise InputError(f"{params['name']} was fitted elsewhere and is missing. Import it again.")


# Models come first, since every screen waits for them. A .alto file holds only its plan's models.
MODEL = register(TaskKind("model", _fit_model, priority=2, may_extend_range=True, is_saved=False))
# A model that was fitted elsewhere. Its arrays come with the analysis and cannot be computed.
IMPORTED = register(TaskKind("imported", _report_missing))
