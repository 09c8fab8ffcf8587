"""The samples, subjects and adjustments that all tests of one question share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import is_list
from ..errors import InputError
from ..models.model import TopicModel
from ..tables.column_types import is_quantity, type_of, value_text, variable
from ..tables.prepare import has_value
from ..tables.ranges import range_ends
from ..tables.retype import check_column
from ..tables.table import CountTable
from ..tables.wording import joined, quoted
from .effects import ColumnFit, fit_column, is_known
from .subject import subject_or_likely

# Each level of an adjusting column is a predictor, and the fit's cost rises with their square.
MAX_ADJUSTING_LEVELS = 100


@dataclass(frozen=True, eq=False)
class StudyDesign:
    """`rows` are the samples of `metadata` to use, and `subject` is "" if they are independent."""

    metadata: pd.DataFrame
    rows: np.ndarray
    subject: str
    adjust: tuple[str, ...]
    _variables: dict[str, pd.Series] = field(default_factory=dict, repr=False)

    def variable(self, name: str) -> pd.Series:
        """A column in the chosen samples, with the type that it has in the whole table."""
        if name not in self._variables:
            self._variables[name] = variable(self.metadata[name]).iloc[self.rows]
        return self._variables[name]

    @property
    def subjects(self) -> pd.Series | None:
        return self.variable(self.subject) if self.subject else None

    def is_complete(self) -> np.ndarray:
        """Which of the chosen samples have a value in every column that is adjusted for."""
        known = [is_known(self.variable(name)) for name in self.adjust]
        return np.all([np.ones(len(self.rows), bool), *known], axis=0)

    def fit(self, responses: np.ndarray, name: str, *also: str) -> ColumnFit | None:
        """Regress `responses`, a row for each of `rows`, on a column. `also` adds to `adjust`."""
        adjust = [self.variable(other) for other in (*self.adjust, *also)]
        return fit_column(responses, self.variable(name), subjects=self.subjects, adjust=adjust)

    def fit_or_refuse(self, responses: np.ndarray, name: str) -> ColumnFit:
        """As `fit`, for a column that the user named. Raises InputError if it cannot be fitted."""
        if name in self.adjust:
            raise InputError(f"{quoted(name)} cannot be both tested and adjusted for.")
        self.check(name, "tested")
        if fit := self.fit(responses, name):
            return fit
        if self.variable(name).nunique() < 2 or not self.adjust:
            raise InputError(
                f"{quoted(name)} does not vary among these samples. Choose another column, or more "
                "samples."
            )
        others = joined([quoted(other) for other in self.adjust])
        raise InputError(
            f"{quoted(name)} cannot be told apart from {others}: it does not vary among samples "
            "that agree in what is adjusted for. Remove an adjustment."
        )

    def check(self, name: str, use: str) -> None:
        if name == self.subject:
            raise InputError(
                f"{quoted(name)} names the subjects, which every test allows for, so it cannot be "
                f"{use}. Choose another column, or another subject."
            )
        if type_of(self.metadata[name]) == "identifier":
            raise InputError(
                f"{quoted(name)} is an identifier, so it cannot be {use}. Change its type."
            )


def study_design(
    table: CountTable,
    subject: str | None = None,
    adjust: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    set_aside: Sequence[int] = (),
) -> StudyDesign:
    """Check the parts of a question against the table. `set_aside` are rows to leave out."""
    if table.metadata is None:
        raise InputError("There is no metadata to compare topics with. Add a metadata file.")
    subject = subject_or_likely(table.metadata, subject)
    for name in (*filter(None, [subject]), *adjust, *(where or {})):
        check_column(table, name)
    chosen = np.ones(len(table.samples), bool)
    chosen[list(set_aside)] = False
    for name, values in (where or {}).items():
        texts = [value_text(value) for value in (values if is_list(values) else [values])]
        chosen &= meets(table, name, texts)
    if not chosen.any():
        raise InputError("No sample meets all of these conditions. Remove one of them.")
    adjust = tuple(dict.fromkeys(adjust))
    design = StudyDesign(table.metadata, np.flatnonzero(chosen), subject, adjust)
    for name in adjust:
        design.check(name, "adjusted for")
        column = design.variable(name)
        if not is_quantity(column) and column.nunique() > MAX_ADJUSTING_LEVELS:
            raise InputError(
                f"{quoted(name)} has {column.nunique():,} levels, and a test can be adjusted for "
                f"{MAX_ADJUSTING_LEVELS} at most. If it names subjects, set it as the subject."
            )
    return design


def meets(table: CountTable, name: str, values: Sequence[str]) -> np.ndarray:
    """Which samples have one of these values. For a numeric column, a value may be a range."""
    check_column(table, name)
    assert table.metadata is not None
    column = table.metadata[name]
    ranges = {it: ends for it in values if column.dtype.kind in "iuf" and (ends := range_ends(it))}
    found = has_value(table, name, [it for it in values if it not in ranges])
    for low, high in ranges.values():
        found = found | column.astype(float).between(float(low or "-inf"), float(high or "inf"))
    return np.asarray(found)


def check_samples(model: TopicModel, samples: pd.Index) -> None:
    """Raise InputError unless the model was fitted to these samples, in this order."""
    if len(model.gamma) != len(samples) or not (
        model.samples is None or samples.equals(pd.Index(model.samples))
    ):
        raise InputError(f"Model {model.name} was fitted to other samples. Pass its own table.")


def tested_shares(design: StudyDesign, model: TopicModel) -> np.ndarray:
    """The topics' shares of the chosen samples."""
    check_samples(model, design.metadata.index)
    if model.n_topics == 1:
        raise InputError("With one topic, every sample is the same. Choose a larger K.")
    return model.shares[design.rows]
