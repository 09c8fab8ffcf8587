"""One fitted topic model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..display import Details, Printable
from ..errors import InputError
from ..tables.table import Recipe
from ..tables.wording import counted
from .batches import Batches
from .settings import FitSettings

# Wide enough for tables that were rounded when they were saved.
SUM_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel(Printable):
    """Memberships `gamma` (samples × K) and compositions `beta` (K × features).

    The rows of both sum to 1. A topic's number, `k`, is its row of `beta`, from 1. `samples` and
    `features` are the axes' IDs where they are known, and `labels` the features' readable names.
    `set_aside` lists the rows of `gamma` whose samples have no counts: they hold the average
    membership, and alignment ignores them. The features' `taxonomy`, the table's `recipe` and the
    fit's `settings` let other tables be compared with the model. `fitted_to` is a fingerprint of
    the counts and the solver if Alto has just fitted the model, and otherwise empty.

    The last topics are the `held` ones, if there are any. If features were left out, `gamma`
    divides what is left of each sample, `coverage` is how much that is, and `shares` is their
    product. A model that was fitted around `batches` keeps their factors.
    """

    name: str
    gamma: np.ndarray
    beta: np.ndarray
    samples: pd.Index | None = None
    features: pd.Index | None = None
    set_aside: tuple[int, ...] = ()
    labels: pd.Index | None = None
    taxonomy: pd.DataFrame | None = None
    recipe: Recipe = field(default_factory=Recipe)
    settings: FitSettings = field(default_factory=FitSettings)
    fitted_to: tuple[int, ...] = ()
    coverage: np.ndarray | None = None
    batches: Batches | None = None

    def __post_init__(self) -> None:
        for part in ("gamma", "beta"):
            rows = _probabilities(getattr(self, part), f"{part} of model {self.name!r}")
            object.__setattr__(self, part, rows)
        if self.gamma.shape[1] != len(self.beta):
            raise InputError(
                f"Model {self.name!r} has {self.gamma.shape[1]} topics in gamma and "
                f"{len(self.beta)} in beta. gamma is samples × K, and beta is K × features."
            )
        if self.n_fitted < 1:
            raise InputError(f"Model {self.name!r} must have a topic besides its held ones.")
        if self.coverage is not None and np.shape(self.coverage) != (len(self.gamma),):
            raise InputError(f"coverage of model {self.name!r} needs a value for each sample.")

    @property
    def n_topics(self) -> int:
        """The number of topics, held ones included."""
        return len(self.beta)

    @property
    def held(self) -> tuple[str, ...]:
        """The names of the held topics."""
        return self.settings.hold

    @property
    def n_fitted(self) -> int:
        """The model's K: the number of topics that are not held."""
        return self.n_topics - len(self.held)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each topic's share of each whole sample (samples × topics). Tests and charts read this.

        A sample with almost nothing left after features were left out has almost none of any
        topic, however `gamma` divides that little.
        """
        return self.gamma if self.coverage is None else self.gamma * self.coverage[:, None]

    @cached_property
    def mean_shares(self) -> np.ndarray:
        """Each topic's share of the average sample."""
        return self.shares.mean(axis=0)

    @cached_property
    def mean_gamma(self) -> np.ndarray:
        """Each topic's mean membership. It differs from `mean_shares` if features were left out."""
        return self.mean_shares if self.coverage is None else self.gamma.mean(axis=0)

    @property
    def feature_names(self) -> pd.Index:
        """The most readable names that the features have."""
        for names in (self.labels, self.features):
            if names is not None:
                return pd.Index(names)
        return pd.Index([f"Feature {v + 1}" for v in range(self.beta.shape[1])])

    def _headline(self) -> str:
        k, v = self.beta.shape
        held = f" ({len(self.held)} held)" if self.held else ""
        topics = counted(k, "topic")
        return f"{self.name}, {len(self.gamma):,} samples × {topics}{held} × {v:,} features"

    def _details(self) -> Details:
        leading = np.argsort(-self.beta, axis=1, kind="stable")[:, :3]
        topics = {
            "k": range(1, self.n_topics + 1),
            "mean membership": self.mean_shares,
            "leading features": [", ".join(map(str, self.feature_names[row])) for row in leading],
        }
        return Details(table=pd.DataFrame(topics))


def _probabilities(values: Any, what: str) -> np.ndarray:
    rows = np.asarray(values, dtype=np.float64)
    if rows.ndim != 2 or rows.size == 0:
        raise InputError(f"{what} must be a matrix, but its shape is {rows.shape}.")
    if not np.isfinite(rows).all() or rows.min() < 0:
        raise InputError(
            f"{what} holds negative or missing values. If they are logarithms, pass their exp()."
        )
    sums = rows.sum(axis=1, keepdims=True)
    errors = np.abs(sums - 1)
    if errors.max() > SUM_TOLERANCE:
        worst = int(errors.argmax())
        raise InputError(
            f"Each row of {what} must sum to 1, but row {worst + 1} sums to {sums[worst, 0]:.4g}. "
            "Divide each row by its sum, or transpose the matrix."
        )
    # Rows that are already exact keep their bits, so a saved model reopens identical.
    return rows if errors.max() < 1e-12 else rows / sums
