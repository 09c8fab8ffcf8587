"""An analysis's forks: those that lead to a model, their verdicts, and their table."""

import pandas as pd

from ..alignment.align import Alignment
from ..insight.forks import Fork, explain_fork, find_forks
from .analysis import Analysis


def forks_into(analysis: Analysis, alignment: Alignment, model: str) -> list[tuple[str, int]]:
    """The topics of the previous model that split in this one, as (m, k)."""
    names = [one.name for one in alignment.models]
    before = names[: names.index(model)][-1:]
    return [(m, k) for m, k in analysis.cached(find_forks, alignment) if m in before]


def explained_fork(
    analysis: Analysis, alignment: Alignment, m: str, k: int, child: int | None = None
) -> Fork:
    table, subject = analysis.table, analysis.subject
    return analysis.cached(explain_fork, table, alignment, m, k, child=child, subject=subject)


def fork_table(analysis: Analysis) -> pd.DataFrame:
    """A row for each fork: its children, the verdict, and the column that explains most."""
    alignment, rows = analysis.alignment(), []
    for m, k in analysis.cached(find_forks, alignment):
        # These are not kept in memory, where so many would push out the alignment.
        fork = explain_fork(analysis.table, alignment, m, k, subject=analysis.subject)
        rows.append(
            {
                "m": m,
                "k": k,
                "m_next": fork.m_next,
                "child_1": fork.children[0],
                "child_2": fork.children[1],
                "verdict": fork.sentence,
                "technical": fork.technical,
                "n": len(fork.samples),
                **next(iter(fork.columns.head(1).to_dict("records")), {}),
            }
        )
    return pd.DataFrame(rows)
