"""Which topics go with which metadata."""

import numpy as np
import pandas as pd

from ..arguments import public
from ..errors import InputError
from ..models.model import TopicModel
from ..readers.objects import TableLike, as_table
from ..tables.column_types import variable
from ..tables.wording import listed
from .effects import column_effects
from .metadata import grouping_columns, subject_or_likely

FALSE_DISCOVERY_RATE = 0.05


@public
def associations(
    table: TableLike, model: TopicModel, *, subject: str | None = None
) -> pd.DataFrame:
    """Test every topic against every metadata column.

    A column in which too few subjects differ is described but not tested, and comes last.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The model's table, with metadata.
    model : TopicModel
        The model whose topics to test.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used, and ""
        treats samples as independent.

    Returns
    -------
    DataFrame
        A row for each topic and column, by rising p: m, k, column, contrast, effect, low, high,
        explained, p, q, design, n and the subject column that was used. Effects are in percentage
        points of a sample. q is Benjamini and Hochberg's adjustment of p over the whole table.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> alto.associations(drawn.table, drawn.truth, subject="")["column"][0]
    'Main community'
    """
    table = as_table(table)
    if table.metadata is None:
        raise InputError("There is no metadata to compare topics with. Add a metadata file.")
    if len(model.gamma) != len(table.samples) or not (
        model.samples is None or table.samples.equals(pd.Index(model.samples))
    ):
        raise InputError(f"Model {model.name} was fitted to other samples. Pass its own table.")
    if model.n_topics == 1:
        raise InputError("With one topic, every sample is the same. Choose a larger K.")
    metadata, gamma = table.metadata, 100 * model.gamma
    if model.set_aside:
        kept = np.delete(np.arange(len(gamma)), model.set_aside)
        metadata, gamma = metadata.iloc[kept], gamma[kept]
    subject = subject_or_likely(metadata, subject)
    if subject and subject not in metadata:
        raise InputError(
            f"The metadata has no column {subject!r}. It has {listed(list(metadata))}."
        )
    subjects = metadata[subject].astype("category") if subject else None
    parts = [
        effects.assign(m=model.name, k=effects.index + 1, column=name)
        for name in grouping_columns(metadata, subject)
        if len(effects := column_effects(gamma, variable(metadata[name]), subjects=subjects))
    ]
    if not parts:
        raise InputError("No metadata column tells these samples apart. Add a metadata file.")
    # Where p decides nothing, the columns keep their order: the likelier questions come first.
    ranked = (part.sort_values("explained", ascending=False, kind="stable") for part in parts)
    found = pd.concat(ranked).sort_values("p", kind="stable", ignore_index=True)
    # scipy.stats has this too, but takes longer to import than a click may.
    scaled = found["p"] * found["p"].count() / (found.index + 1)
    found = found.assign(q=scaled[::-1].cummin(), subject=subject)
    first = ["m", "k", "column", "contrast", "effect", "low", "high", "explained", "p", "q"]
    return found[[*first, "design", "n", "subject"]]
