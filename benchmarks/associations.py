"""Error rates, power and speed of the association tests: python benchmarks/associations.py [RUNS].

Each run draws a study of repeated samples and tests its ten topics against one column.
"""

import sys
import timeit
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal, sparse, special, stats

import alto_core as alto
from alto_core.insight.effects import column_effects
from alto_core.tables.column_types import variable

TOPICS = 10


@dataclass(frozen=True)
class Design:
    """`cases` is the share of subjects in one arm, and `skew` the spread of log shares."""

    column: str
    subjects: int = 40
    cases: float = 0.5
    skew: float = 1.0
    short_cases: bool = False
    missing: float = 0.0


DESIGNS = {
    "Two arms": Design("arm"),
    "Two arms, 8 subjects": Design("arm", 8),
    "Two arms, 6 against 54, very skewed": Design("arm", 60, 0.1, 3),
    "Two arms, the smaller sampled twice each": Design("arm", cases=0.25, short_cases=True),
    "Two arms, 30% missing": Design("arm", missing=0.3),
    "A skewed number for each subject": Design("dose"),
    "Week": Design("week"),
    "Week, 6 subjects": Design("week", 6),
    "Week, very skewed": Design("week", skew=3),
    "Last visit against the others, very skewed": Design("last", skew=3),
    "Run: 8 levels, some rare, changing in some subjects": Design("run", 80),
}


def draw(design: Design, rng: np.random.Generator, effect: float = 0) -> tuple:
    """Shares, the column and the subjects. `effect` shifts the first topic, in standard deviations.

    Log shares are half a subject's own level and half an AR(1) series with correlation 0.8.
    """
    n = design.subjects
    case = np.arange(n) < design.cases * n
    sizes = np.where(case & design.short_cases, 2, rng.integers(2, 31, n))
    owner, week = np.nonzero(np.arange(30) < sizes[:, None])
    series = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(n, 50, TOPICS)), axis=1)
    latent = (rng.normal(size=(n, TOPICS))[owner] + series[owner, week + 20]) / 2**0.5
    run = rng.geometric(0.4, n).clip(max=7)[owner] + (rng.random(n) < 0.3)[owner] * (week > 12)
    values, driver = {
        "arm": (case[owner], case[owner]),
        "dose": ((dose := rng.lognormal(size=n)[owner]), dose / 4),
        "week": (week + 0.5, week / 30),
        "last": ((last := week == sizes[owner] - 1), last),
        "run": (run.astype(str), run == 2),
    }[design.column]
    latent[:, 0] += effect * driver
    column = pd.Series(values)
    column = column if column.dtype.kind == "f" else variable(column)
    column = column.mask(rng.random(len(owner)) < design.missing)
    return special.softmax(design.skew * latent, axis=1), column, pd.Series(owner)


def naive(shares: np.ndarray, column: pd.Series) -> np.ndarray:
    """The usual p-values, from a correlation or an analysis of variance over samples."""
    if column.dtype.kind == "f":
        return stats.pearsonr(column.to_numpy()[:, None], shares).pvalue
    return stats.f_oneway(*(shares[column == level] for level in column.dropna().unique())).pvalue


def rates(design: Design, runs: int, seed: int = 0) -> dict[str, float]:
    """The share of null tests under 0.05, of null tables with a discovery, and of effects found."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        shares, column, subjects = draw(design, rng)
        p = column_effects(shares, column, subjects=subjects)["p"].to_numpy()
        discovery = stats.false_discovery_control(p).min() < 0.05
        row = {"naive": np.mean(naive(shares, column) < 0.05), "alto": np.mean(p < 0.05)}
        shares, column, subjects = draw(design, rng, effect=1)
        power = column_effects(shares, column, subjects=subjects)["p"][0] < 0.05
        rows.append(row | {"discovery": discovery, "power": power})
    return pd.DataFrame(rows).mean().to_dict()


def seconds(n: int) -> float:
    """For 20 topics and six columns."""
    rng, owner = np.random.default_rng(0), np.arange(n) // 16
    columns = {"subject": owner, "week": np.arange(n) % 16, "ph": rng.normal(size=n)}
    columns |= {"arm": owner % 2, "site": owner % 5, "run": (owner % 12).astype(str)}
    samples = pd.Index(np.arange(n).astype(str))
    metadata = pd.DataFrame(columns | {"kit": rng.integers(4, size=n)}, samples)
    table = alto.CountTable(sparse.csr_array(np.ones((n, 1))), samples, pd.Index(["a"]), metadata)
    model = alto.TopicModel("K20", rng.dirichlet(np.ones(20), n), np.ones((20, 1)))
    return min(timeit.repeat(lambda: alto.associations(table, model), number=1, repeat=3))


if __name__ == "__main__":
    print("| Design | Naive, p < 0.05 | Alto, p < 0.05 | Any q < 0.05 | Power |")
    print("|---|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        found = rates(design, int(sys.argv[1]) if sys.argv[1:] else 1000)
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in found.values()), "|", flush=True)
    for n in (2_179, 100_000):
        print(f"{n:,} samples: {seconds(n):.3f} s")
