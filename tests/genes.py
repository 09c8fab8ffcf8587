"""A small table of cells with known markers, and gene sets for it."""

from dataclasses import replace

import numpy as np
import pandas as pd

import alto_core as alto

N_GENES, EACH = 240, 15


def cells(seed=0, fold=8.0, donors=0, n=240):
    """The table and its true model. Topic k is marked by the k-th run of EACH genes."""
    rng = np.random.default_rng(seed)
    beta = np.tile(rng.lognormal(0, 1, N_GENES), (3, 1))
    beta[:, : 3 * EACH] = np.kron(1 + (fold - 1) * np.eye(3), np.ones(EACH))
    beta /= beta.sum(axis=1, keepdims=True)
    donor = np.arange(n) % (donors or n)
    tastes = rng.dirichlet([2] * 3, donors)[donor] if donors else np.full((n, 3), 0.3)
    gamma = np.array([rng.dirichlet(taste + 0.02) for taste in tastes])
    means = gamma @ beta * rng.lognormal(7, 0.4, (n, 1)) * rng.gamma(3, 1 / 3, (n, N_GENES))
    if donors:
        means *= rng.lognormal(0, 0.3, (donors, N_GENES))[donor]
    ids = pd.Index([f"ENSG{v:011}" for v in range(N_GENES)])
    table = alto.as_table(pd.DataFrame(rng.poisson(means), [f"c{i}" for i in range(n)], ids))
    symbols = pd.DataFrame({"symbol": ["<b>x</b>", *(f"Gene{v}" for v in range(1, N_GENES))]}, ids)
    metadata = pd.DataFrame({"Donor": [f"D{d}" for d in donor]}, table.samples) if donors else None
    table = replace(table, taxonomy=symbols, metadata=metadata)
    return table, alto.TopicModel("Truth", gamma, beta)


SETS = {
    "=First <b>x</b>": [f"GENE{v}" for v in range(1, 12)] + ["GENE200", "ABSENT"],
    "Second": [f"ensg{v:011}.7" for v in range(15, 27)],
    "Third": [f"gene{v}" for v in range(30, 40)],
    "Unrelated": [f"Gene{v}" for v in (3, *range(100, 130))],
    "Elsewhere": ["ABSENT"],
}


def write_gmt(path):
    path.write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in SETS.items()))
    return path
