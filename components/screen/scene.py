"""An analysis as one view sees it: what every card draws from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import pandas as pd

# Python 3.11's own cached_property has one lock for all instances, so users would wait in line.
from werkzeug.utils import cached_property

from alto_core.alignment.align import Alignment
from alto_core.alignment.choice import Choice, commonest_path_count
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.memo import Value
from alto_core.analysis.selections import recall_samples
from alto_core.analysis.tasks.crossvalidation import choice_if_ready
from alto_core.analysis.tour import COLUMN
from alto_core.insight.metadata import usable_columns
from alto_core.models.model import TopicModel
from alto_core.tables.column_types import variable

from .view import Options, View, Watched, parse
from .wording import Wording

__all__ = ["COLUMN", "Scene"]


@dataclass(frozen=True)
class Scene:
    analysis: Analysis
    query: Mapping[str, str]
    handle: str = ""
    editable: bool = True
    # The width of a saved chart, which does not depend on the window.
    chart_width: int | None = None
    # The fields of `view` that have been read so far.
    read: set[str] = field(default_factory=set)

    @cached_property
    def view(self) -> View:
        return cast(View, Watched(self.options(View), self.read))

    def options(self, options: type[Options]) -> Options:
        return parse(options, self.query)

    @property
    def is_live(self) -> bool:
        """Whether this is drawn for the dashboard, and not for a saved chart or a report."""
        return bool(self.handle) and not self.chart_width

    @property
    def on_phone(self) -> bool:
        return not self.chart_width and self.view.width < 600

    @property
    def method(self) -> str:
        return self.view.method or self.analysis.plan.method

    @property
    def alignment(self) -> Alignment:
        return self.analysis.alignment(self.method)

    @cached_property
    def key(self) -> pd.DataFrame:
        """Every topic, with its name and colour."""
        return self.analysis.key(self.method)

    @cached_property
    def model(self) -> TopicModel:
        models = self.analysis.models
        named = [model for model in models if model.name == self.view.model]
        if named:
            return named[0]
        if self.choice and (suggested := self.model_of(self.choice.k)):
            return suggested
        guess = max(commonest_path_count(self.analysis.alignment("product")), 2)
        return min(models, key=lambda model: abs(model.n_fitted - guess))

    @cached_property
    def choice(self) -> Choice | None:
        """The suggested K, once the held-out scores exist."""
        return choice_if_ready(self.analysis)

    @property
    def model_names(self) -> list[str]:
        return [model.name for model in self.analysis.models]

    def model_of(self, k: int | None) -> TopicModel | None:
        return next((model for model in self.analysis.models if model.n_fitted == k), None)

    @cached_property
    def topics(self) -> pd.DataFrame:
        """The chosen model's rows of `key`, in order of k."""
        rows = np.flatnonzero(self.key["m"].array == self.model.name)
        return self.key.iloc[rows[0] : rows[-1] + 1]

    @property
    def topic(self) -> int | None:
        return self.view.topic if 1 <= self.view.topic <= self.model.n_topics else None

    @property
    def versus(self) -> tuple[TopicModel, int] | None:
        """The topic that the chosen one is being compared with."""
        name, _, k = self.view.versus.rpartition("/")
        for model in self.analysis.models if self.topic and k.isdecimal() else ():
            if model.name == name and 1 <= int(k) <= model.n_topics:
                return model, int(k)
        return None

    @cached_property
    def samples(self) -> np.ndarray | None:
        """The rows of the samples that the user picked out."""
        return recall_samples(self.analysis, self.view.samples)

    @property
    def columns(self) -> list[str]:
        """The metadata columns worth offering."""
        return self.analysis.cached(usable_columns, self.analysis.table.metadata)

    def variable(self, column: str) -> pd.Series:
        return self.from_column(variable, column)

    def from_column(self, function: Callable[[pd.Series], Value], column: str) -> Value:
        """`function` of one metadata column, kept in memory."""
        metadata = self.analysis.table.metadata
        assert metadata is not None
        return self.analysis.cached(_apply_to_column, function, metadata, column)

    def column_choices(self) -> dict[str, str]:
        return {COLUMN + name: name for name in self.columns}

    @property
    def wording(self) -> Wording | None:
        """What rewords a card about a table of text. Other tables need none."""
        table, names = self.analysis.table, self.analysis.plan.given_names
        return self.analysis.cached(Wording, table, names) if table.is_text else None

    def pixels(self, share: float) -> int:
        """The inner width of a card that takes this share of a wide window, as in style.css."""
        if self.chart_width:
            return self.chart_width
        page = min(self.view.width, 1920) - 32
        return round(page * share if self.view.width >= 900 else page) - 40


def _apply_to_column(
    function: Callable[[pd.Series], Value], metadata: pd.DataFrame, column: str
) -> Value:
    return function(metadata[column])
