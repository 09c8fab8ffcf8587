"""Where a fit around batches cannot tell a batch from biology."""

import numpy as np
import pandas as pd

from ..tables.column_names import TECHNICAL, is_id, says
from ..tables.column_types import is_quantity, type_of, variable
from ..tables.table import CountTable
from ..tables.wording import joined, listed, quoted
from .batches import Batches
from .model import TopicModel

# A column lines up with the batches if they explain this share of its variation.
_CONFOUNDED = 0.9
# A topic belongs to one batch if its mean share there is this many times that in any other.
_ONLY_THERE = 10
_MAX_LEVELS = 20


def confounded_columns(table: CountTable, column: str) -> list[str]:
    """A sentence about the metadata columns that the batches determine, if there are any."""
    codes, frame = Batches.of(table, column).codes, table.metadata
    assert frame is not None
    names = [
        str(name)
        for name, values in frame.items()
        if name != column
        and not (says(name, TECHNICAL) or is_id(name) or type_of(values) in ("identifier", "date"))
        and _explained(variable(values), codes) >= _CONFOUNDED
    ]
    if not names:
        return []
    return [
        f"The batches of {quoted(column)} line up with {listed(names)}. A real difference in "
        f"{'that column' if len(names) == 1 else 'those columns'} cannot be told from a batch's "
        "effect, and may be removed with it."
    ]


def one_batch_topics(model: TopicModel) -> list[str]:
    """A sentence about the topics that only one batch has, if there are any."""
    if model.batches is None or len(model.batches.names) < 2:
        return []
    shares = pd.DataFrame(model.gamma[:, : model.n_fitted]).groupby(model.batches.codes).mean()
    second, first = np.sort(shares, axis=0)[-2:]
    found = [
        f"topic {k + 1} in {quoted(model.batches.names[shares[k].idxmax()])}"
        for k in np.flatnonzero(first > _ONLY_THERE * second)
    ]
    if not found:
        return []
    return [
        f"In {model.name}, some topics occur almost only in one batch, and so cannot be told from "
        f"that batch's effect: {joined(found)}."
    ]


def _explained(values: pd.Series, codes: np.ndarray) -> float:
    """The share of a column's variance that lies between batches, over all of its levels."""
    known = values.notna().to_numpy()
    if not is_quantity(values) and values.nunique() > _MAX_LEVELS:
        return 0.0
    numbers = (values.to_frame() if is_quantity(values) else pd.get_dummies(values)).astype(float)
    numbers, codes = numbers[known], codes[known]
    within = numbers - numbers.groupby(codes).transform("mean")
    total = numbers.var(ddof=0).sum()
    return float(1 - within.var(ddof=0).sum() / total) if total > 0 else 0.0
