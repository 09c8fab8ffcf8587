"""Replace an analysis's sample and subject IDs with neutral ones, such as "Sample 001"."""

import random
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import msgspec
import pandas as pd

from ..errors import InputError
from ..insight.study_design import meets
from ..insight.subject import likely_subject
from ..tables.column_names import is_id
from ..tables.column_types import FEW_NUMBERS, type_of, value_texts, with_type
from ..tables.preparation import Preparation
from ..tables.retype import written
from ..tables.selections import selected_ids, without_columns
from ..tables.table import CountTable
from . import tour
from .analysis import Analysis
from .files import counts_digest, digest
from .ids_in_text import WITHHELD, IdsInText, is_short
from .plan import ReadOptions, TourStep
from .question import Question
from .tasks import cohort, projection

# The attached tables whose rows are samples. The others' rows are references or gene sets.
SAMPLE_ROLES = (cohort.ROLE, projection.ROLE)
# The fields of a view that choose a model or topic. "K3" is no ID there, even if a subject has it.
_MODEL_FIELDS = ("tab", "method", "model", "topic", "versus")


class NeutralIds:
    """The neutral IDs of a table and of those attached to it.

    IDs are numbered in a shuffled order, and one that is in two tables gets the same number in
    both. `columns` are the metadata columns whose values are replaced. Each still groups the
    samples as it did, so every stored result holds for the new `table` and `attached`.
    `selections` are the columns that the user named, so their names may hold IDs too.
    `withheld` are the IDs, in lower case, that the owner has and these tables may lack.
    """

    def __init__(
        self,
        table: CountTable,
        attached: Mapping[str, CountTable],
        subject: str,
        batch: str,
        selections: Collection[str] = (),
        withheld: Collection[str] = (),
    ) -> None:
        self._real = table
        tables = [table, *(attached[role] for role in SAMPLE_ROLES if role in attached)]
        noun = table.worded("Sample")
        key = counts_digest(table)
        self._samples = _numbered(noun, (_shuffled(one.samples, key) for one in tables))
        subjects = _numbered("Subject", _cells(tables, subject, key))
        known = dict.fromkeys(withheld, WITHHELD)
        for words, ids in (({"sample", noun}, self._samples), ({"subject", subject}, subjects)):
            for id, new in ids.items():
                # "Subject 7" says whose ID that is, where "7" does not.
                spelled = [f"{word} {id}" for word in words if word and is_short(id)]
                known |= {form.casefold(): new for form in (id, *spelled)}
        self._in_cells = IdsInText(known)
        own = without_columns(table, selections).metadata
        metadata = pd.DataFrame() if own is None else own
        named = (subject, likely_subject(own))
        self.columns = [n for n in metadata if n in named or self._identifies(metadata, n, subject)]
        self._values = {name: _numbered(name, _cells(tables, name, key)) for name in self.columns}
        self._values[subject] = subjects
        if batch in self.columns:  # The models' batches are in alphabetical order.
            self._values[batch] = _numbered(batch, [sorted(chain(*_cells(tables, batch, key)))])
        # A sentence may also quote another column of IDs. Its plain words, such as "none", stay.
        codes = {
            cell.casefold(): new
            for values in self._values.values()
            for cell, new in values.items()
            if len(cell) > 3 and any(map(str.isdigit, cell))
        }
        present = {id: new for id, new in known.items() if new != WITHHELD}
        self.in_text = IdsInText(known | codes | present)
        self._names: dict[str, str] = {}
        for name in selections:
            new = self.sentence(name)
            while new != name and new in (*metadata, *selections, *self._names.values()):
                new += "′"
            self._names[name] = new
        self.table = self._of_samples(table)
        self.attached = {
            role: self._of_samples(one) if role in SAMPLE_ROLES else self._of_references(one)
            for role, one in attached.items()
        }

    def sentence(self, text: str) -> str:
        """Words that the owner typed, with whatever is or may be an ID replaced."""
        return self.in_text.replaced(text, short=True)

    def column(self, name: str) -> str:
        return self._names.get(name, name)

    def view(self, old: Mapping[str, str]) -> dict[str, str]:
        """The fields of a URL that show the same samples under their neutral IDs."""
        view: dict[str, str] = {}
        # Each of these fields holds a level of the column that another field names.
        columns = {"flow_level": old.get("flow_color"), "replicate_level": old.get("replicate_by")}
        for field, value in old.items():
            if not value:  # An empty field leaves the choice to the plan, and "{}" would not.
                continue
            column = (columns.get(field) or "").removeprefix(tour.COLUMN)
            if field == "sample":
                value = self._samples.get(value, "")
            elif field == "among":
                value = msgspec.json.encode(self.filters(tour.among(old))).decode()
            elif field == "adjust":
                value = msgspec.json.encode([*map(self.column, tour.adjusted_for(old))]).decode()
            elif field == "group_by":
                value = self.column(value)
            elif column in self.columns:
                value = "".join(self.filters({column: (value,)})[column][:1])
            elif value.startswith(tour.COLUMN):
                value = tour.COLUMN + self.column(value.removeprefix(tour.COLUMN))
            elif field not in _MODEL_FIELDS:
                value = self.in_text.replaced(value)
            view |= {field: value} if value else {}
        return view

    def filters(self, filters: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """Values by column, as in `Preparation.keep`, naming the same samples by neutral values."""

        def neutral(name: str, values: tuple[str, ...]) -> tuple[str, ...]:
            found: list[str] = []
            for value in values:
                with suppress(InputError):
                    cells = written(self._real, name)[meets(self._real, name, [value])]
                    found += [self._values[name][cell] for cell in cells.dropna().unique()]
            return tuple(found)

        return {
            self.column(name): neutral(name, given) if name in self.columns else given
            for name, given in filters.items()
        }

    def preparation(self, steps: Preparation) -> Preparation:
        return replace(steps, keep=self.filters(steps.keep))

    def _identifies(self, metadata: pd.DataFrame, name: str, subject: str) -> bool:
        """Whether a column is an ID by its name or type, repeats one, or has IDs in its text."""
        column = metadata[name]
        if is_id(name) or type_of(column) == "identifier":
            return True
        cells = value_texts(column)
        owners = value_texts(metadata[subject]) if subject in metadata else None
        if (cells == metadata.index).all() or (owners is not None and cells.equals(owners)):
            return True
        if column.dtype.kind in "biufM":
            return False
        if any(self._in_cells.replaced(cell) != cell for cell in cells.dropna().unique()):
            return True
        # One label for each subject is another name for them, unless there are only a few.
        pairs = pd.concat([cells, owners], axis=1).dropna().drop_duplicates()
        return (
            owners is not None
            and len(pairs) > FEW_NUMBERS
            and (pairs.nunique() == len(pairs)).all()
        )

    def _of_samples(self, table: CountTable) -> CountTable:
        metadata, texts = table.metadata, table.metadata_text
        samples = pd.Index([self._samples[id] for id in table.samples])
        if metadata is not None:
            new = metadata.copy()
            for name in metadata.columns.intersection(self.columns):
                kind = "category" if type_of(new[name]) in ("category", "ordered") else "identifier"
                # The type of the column decides which cells are the same: "7" and "07" may be.
                cells = written(table, name).astype(object)
                if metadata[name].nunique() != cells.nunique():
                    cells = cells.groupby(value_texts(metadata[name])).transform("first")
                new[name] = with_type(cells.map(self._values[name]), kind)
            kept = [] if texts is None else [n for n in texts if n in new and n not in self.columns]
            texts = pd.DataFrame({name: written(table, name) for name in kept}) if kept else None
            metadata = new.rename(columns=self._names)

        steps = tuple(map(self.preparation, table.recipe.in_python))
        return replace(
            table,
            samples=samples,
            metadata=None if metadata is None else metadata.set_axis(samples),
            metadata_text=None if metadata is None or texts is None else texts.set_axis(samples),
            kept_shares=None if table.coverage is None else pd.Series(table.coverage, samples),
            documents=None if table.documents is None else table.documents.set_axis(samples),
            embeddings={
                name: frame.reindex(table.samples).set_axis(samples)
                for name, frame in table.embeddings.items()
            },
            recipe=replace(table.recipe, in_python=steps),
        )

    def _of_references(self, table: CountTable) -> CountTable:
        """A reference may be one of the study's samples, under its ID."""
        names = []
        for number, name in enumerate(table.samples, 1):
            new = self.in_text.replaced(name, short=is_short(name))
            names.append(f"{new} ({number})" if new != name and WITHHELD in new else new)
        return replace(table, samples=pd.Index(names, name=table.samples.name))


def neutral_ids(analysis: Analysis, whole: Analysis) -> NeutralIds:
    """`analysis` is the part of the owner's `whole` analysis that others get."""
    attached, batch = dict(analysis.attached), analysis.plan.fit.batch
    parts = analysis.table, attached, analysis.subject, batch, list(analysis.plan.selections)
    return analysis.cached(NeutralIds, *parts, _known_ids(whole))


def absent_ids(analysis: Analysis, whole: Analysis) -> tuple[str, ...]:
    """The IDs that `analysis` mentions and only `whole` has, such as a filtered-out sample's.

    A copy cannot otherwise know them for IDs, so it would give them away under neutral ones.
    """
    plan, table = analysis.plan, analysis.table
    has = analysis.cached(_all_ids, table, dict(analysis.attached), analysis.subject, ())
    absent = IdsInText(dict.fromkeys(_known_ids(whole) - has, WITHHELD))
    texts = {plan.name, *plan.topic_names.values(), *plan.attached.values(), *plan.selections}
    texts.update(*((step.words, *step.view.values()) for step in plan.tour))
    texts.update(
        *(it.samples for role, it in analysis.attached.items() if role not in SAMPLE_ROLES)
    )
    for _, column in () if table.metadata is None else table.metadata.items():
        if absent.new and column.dtype.kind not in "biufM":
            texts.update(cell for cell in value_texts(column).dropna() if not is_short(cell))
    return tuple(sorted(set().union(*map(absent.found, texts))))


def with_neutral_ids(analysis: Analysis, whole: Analysis) -> Analysis:
    """The analysis under neutral IDs. Its tables must have no notes, which can name samples."""
    ids, plan = neutral_ids(analysis, whole), analysis.plan
    asked, selections = plan.question, [*map(ids.column, plan.selections)]
    plan = replace(
        plan,
        name=ids.sentence(plan.name),
        topic_names={topic: ids.sentence(name) for topic, name in plan.topic_names.items()},
        attached={role: ids.sentence(title) for role, title in plan.attached.items()},
        # Files, corrections to their rows and an example's credit can all be named after samples.
        files=(),
        model_files=(),
        reading=ReadOptions(),
        example="",
        absent_ids=(),
        preparation=ids.preparation(plan.preparation),
        question=Question(
            ids.column(asked.column), tuple(map(ids.column, asked.adjust)), ids.filters(asked.where)
        ),
        selections=analysis.cached(selected_ids, ids.table, selections),
        fit=replace(plan.fit, batch=ids.column(plan.fit.batch)),
        visits_by=plan.visits_by and ids.column(plan.visits_by),
        types={name: kind for name, kind in plan.types.items() if name not in ids.columns},
        orders={name: order for name, order in plan.orders.items() if name not in ids.columns},
        # A guess could come out differently from the new values.
        subject=analysis.subject,
        time=analysis.time,
    )
    shown = replace(analysis, table=ids.table, attached=ids.attached, plan=plan, source=None)
    current = tour.current_steps(analysis)
    steps = tour.stamped(
        shown, (TourStep(ids.sentence(s.words), ids.view(s.view)) for s in current)
    )
    return replace(shown, plan=replace(plan, tour=steps), has_neutral_ids=True)


def _known_ids(whole: Analysis) -> frozenset[str]:
    source = whole.source or (whole.read_source() if whole.read_source else whole.table)
    return whole.cached(
        _all_ids, source, dict(whole.attached), whole.subject, whole.plan.absent_ids
    )


def _all_ids(
    source: CountTable, attached: Mapping[str, CountTable], subject: str, absent: tuple[str, ...]
) -> frozenset[str]:
    return frozenset(NeutralIds(source, attached, subject, "", (), absent).in_text.new)


def _cells(tables: list[CountTable], name: str, key: str) -> list[list[str]]:
    having = (one for one in tables if one.metadata is not None and name in one.metadata)
    return [_shuffled(written(one, name).dropna().unique(), key) for one in having]


def _shuffled(ids: Iterable[str], key: str) -> list[str]:
    """The same order every time. In the order of the rows, "Sample 17" would often be "S17".

    Without `key`, anyone who can guess the IDs, such as S1 to S60, could repeat the shuffle.
    """
    found = list(ids)
    random.Random(digest(found, key)).shuffle(found)
    return found


def _numbered(noun: str, groups: Iterable[Iterable[str]]) -> dict[str, str]:
    distinct = dict.fromkeys(chain(*groups))
    digits = len(str(len(distinct)))
    return {id: f"{noun} {n:0{digits}}" for n, id in enumerate(distinct, 1)}
