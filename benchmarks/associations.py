"""Error rates, power and speed of the association tests.

    python benchmarks/associations.py [RUNS]             simulated studies, and speed
    python benchmarks/associations.py RUNS VAGINAL.alto  the vaginal study, with its labels shuffled

Each simulated run draws a study of repeated samples and tests its ten topics against one column.
"""

import sys
import time
import timeit
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal, sparse, special, stats

import alto_core as alto
from alto_core.insight.association import q_values
from alto_core.insight.effects import ColumnFit, fit_column
from alto_core.tables.column_types import variable

TOPICS = 10


@dataclass(frozen=True)
class Design:
    """`cases` is the share of subjects in one arm, and `skew` the spread of log shares.

    If `confounded`, a second column goes with the first and shifts every topic.
    """

    column: str
    subjects: int = 40
    cases: float = 0.5
    skew: float = 1.0
    short_cases: bool = False
    missing: float = 0.0
    confounded: bool = False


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
    "Four arms of 20, 10, 5 and 5": Design("arms"),
    "Four arms, very skewed": Design("arms", skew=3),
    "Three phases within each subject": Design("phase"),
    "Two arms, confounded by site": Design("arm", confounded=True),
    "Four arms, confounded by site": Design("arms", confounded=True),
    "Week, confounded by a drug taken later on": Design("week", confounded=True),
}


def draw(design: Design, rng: np.random.Generator, effect: float = 0) -> tuple:
    """Shares, the column, the subjects and a list of the columns to adjust for.

    `effect` shifts the first topic, in standard deviations. Log shares are half a subject's own
    level and half an AR(1) series with correlation 0.8.
    """
    n = design.subjects
    case = np.arange(n) < design.cases * n
    sizes = np.where(case & design.short_cases, 2, rng.integers(2, 31, n))
    owner, week = np.nonzero(np.arange(30) < sizes[:, None])
    series = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(n, 50, TOPICS)), axis=1)
    latent = (rng.normal(size=(n, TOPICS))[owner] + series[owner, week + 20]) / 2**0.5
    run = rng.geometric(0.4, n).clip(max=7)[owner] + (rng.random(n) < 0.3)[owner] * (week > 12)
    arms = np.digitize(owner / n, [0.5, 0.75, 0.875])
    values, driver = {
        "arm": (case[owner], case[owner]),
        "dose": ((dose := rng.lognormal(size=n)[owner]), dose / 4),
        "week": (week + 0.5, week / 30),
        "last": ((last := week == sizes[owner] - 1), last),
        "run": (run.astype(str), run == 2),
        "arms": (arms.astype(str), arms == 1),
        "phase": ((phase := 3 * week // sizes[owner]).astype(str), phase == 2),
    }[design.column]
    latent[:, 0] += effect * driver
    adjust = []
    if design.confounded:
        other = (rng.random(n) < np.where(case, 0.8, 0.2))[owner]
        if design.column == "week":
            other = week > rng.integers(20, size=n)[owner]
        latent += np.outer(other, np.linspace(-1, 1, TOPICS))
        adjust.append(variable(pd.Series(other)))
    column = pd.Series(values)
    column = column if column.dtype.kind == "f" else variable(column)
    column = column.mask(rng.random(len(owner)) < design.missing)
    return special.softmax(design.skew * latent, axis=1), column, pd.Series(owner), adjust


def naive(shares: np.ndarray, column: pd.Series) -> np.ndarray:
    """The usual p-values, from a correlation or an analysis of variance over samples."""
    if column.dtype.kind == "f":
        return stats.pearsonr(column.to_numpy()[:, None], shares).pvalue
    return stats.f_oneway(*(shares[column == level] for level in column.dropna().unique())).pvalue


def p_values(
    shares: np.ndarray, column: pd.Series, subjects: pd.Series, adjust: list[pd.Series]
) -> tuple[np.ndarray, float]:
    """Each topic's p-value, and that of the whole composition."""

    def fit(responses: np.ndarray) -> ColumnFit:
        found = fit_column(responses, column, subjects=subjects, adjust=adjust)
        assert found is not None
        return found

    roots = fit(np.sqrt(shares))
    assert roots.hypothesis is not None
    return fit(shares).p_values(), roots.regression.joint_test(roots.hypothesis)[1]


def rates(design: Design, runs: int, seed: int = 0) -> dict[str, float]:
    """The share of null tests under 0.05, of null tables with a discovery, and of effects found."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        study = draw(design, rng)
        (p, whole), (shifted, whole_shifted) = p_values(*study), p_values(*draw(design, rng, 1))
        rows.append(
            {
                "naive": np.mean(naive(*study[:2]) < 0.05),
                "alto": np.mean(p < 0.05),
                "discovery": stats.false_discovery_control(p).min() < 0.05,
                "power": shifted[0] < 0.05,
                "composition": whole < 0.05,
                "composition power": whole_shifted < 0.05,
            }
        )
    return pd.DataFrame(rows).mean().to_dict()


def print_shuffled(path: str, runs: int) -> None:
    """Error rates on the vaginal study's largest model, with labels that can have no effect.

    A subject's label goes to another subject in the same stratum of what is adjusted for. A time is
    reversed in a random half of the subjects, which keeps the correlation between visits.
    """
    analysis, rng = alto.open_analysis(path), np.random.default_rng(0)
    frame, shares = analysis.table.metadata, analysis.models[-1].gamma
    assert frame is not None
    subjects = pd.Series(pd.factorize(frame["SubjectID"])[0], frame.index)
    print(
        "| Shuffled column | Naive | A topic | Any q < 0.05 | Composition |\n|---|--:|--:|--:|--:|"
    )
    questions = [("Outcome", []), ("Outcome", ["Cohort"]), ("Race", []), ("Race", ["Cohort"])]
    for name, adjust in [*questions, ("BMI", []), ("GWcoll", []), ("TrimColl", [])]:
        rows, own = [], frame.groupby(subjects).first()
        for _ in range(runs):
            if name in ("GWcoll", "TrimColl"):
                flipped = (rng.random(len(own)) < 0.5)[subjects]
                in_order = frame.sort_values("GDcoll").groupby(subjects)[name]
                backwards = in_order.transform(lambda values: values.to_numpy()[::-1])
                column = frame[name].mask(flipped, backwards)
            else:
                strata = own.groupby(adjust or np.zeros(len(own)))[name]
                column = subjects.map(strata.transform(lambda v: rng.permutation(v.to_numpy())))
            column, known = variable(column), column.notna().to_numpy()
            p, whole = p_values(shares, column, subjects, [variable(frame[it]) for it in adjust])
            usual = np.mean(naive(shares[known], column[known]) < 0.05)
            rows.append([usual, np.mean(p < 0.05), q_values(p).min() < 0.05, whole < 0.05])
        title = ", adjusted for ".join([name, *adjust])
        print(f"| {title} |", " | ".join(f"{rate:.1%}" for rate in np.mean(rows, axis=0)), "|")


def seconds(n: int) -> list[float]:
    """For 20 topics: a scan of six columns, and one adjusted question with its composition test."""
    rng, owner = np.random.default_rng(0), np.arange(n) // 16
    columns = {"subject": owner, "week": np.arange(n) % 16, "ph": rng.normal(size=n)}
    columns |= {"arm": owner % 2, "site": owner % 5, "run": (owner % 12).astype(str)}
    samples = pd.Index(np.arange(n).astype(str))
    metadata = pd.DataFrame(columns | {"kit": rng.integers(4, size=n)}, samples)
    table = alto.CountTable(sparse.csr_array(np.ones((n, 1))), samples, pd.Index(["a"]), metadata)
    model = alto.TopicModel("K20", rng.dirichlet(np.ones(20), n), np.ones((20, 1)))

    def ask() -> None:
        alto.associations(table, model, columns=["arm"], adjust=["site", "ph"])
        alto.composition_test(table, model, "arm", adjust=["site", "ph"])

    calls = (lambda: alto.associations(table, model)), ask
    return [min(timeit.repeat(call, timer=time.process_time, number=1, repeat=3)) for call in calls]


def print_simulated(runs: int) -> None:
    print("| Design | Naive | A topic | Any q < 0.05 | Its power | Composition | Its power |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        found = rates(design, runs)
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in found.values()), "|", flush=True)
    for n in (2_179, 100_000):
        print("{:,} samples: scan {:.3f} s, question {:.3f} s of CPU".format(n, *seconds(n)))


if __name__ == "__main__":
    if sys.argv[2:]:
        print_shuffled(sys.argv[2], int(sys.argv[1]))
    else:
        print_simulated(int(sys.argv[1]) if sys.argv[1:] else 1000)
