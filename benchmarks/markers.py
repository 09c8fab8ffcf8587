"""False discoveries, power and speed of `alto.markers`.

python benchmarks/markers.py [--seeds 5] [--cells FILE]

FILE is a table of single cells, such as pbmc_facs of the R package fastTopics.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

import alto_core as alto

GENES, TOPICS, MARKERS = 1000, 3, 40
CASES = {
    "Poisson counts, true memberships": {"dispersion": 0, "k": None},
    "Overdispersed, true memberships": {"k": None},
    "Overdispersed, fitted": {},
    "Overdispersed, fitted with two topics too many": {"k": 5},
    "No topics at all, fitted": {"effect": 1},
    "No topics at all, Poisson counts, fitted": {"effect": 1, "dispersion": 0},
    "12 subjects, fitted": {"subjects": 12},
    "6 subjects, fitted": {"subjects": 6},
    "4 subjects, fitted": {"subjects": 4},
    "8 subjects who differ greatly, true memberships": {"subjects": 8, "spread": 1.5, "k": None},
    "12 subjects and no topics, fitted": {"subjects": 12, "effect": 1},
    "6 subjects that are ignored, fitted": {"subjects": 6, "subject": ""},
}


def draw(seed, dispersion=0.5, subjects=0, spread=0.25, effect=6.0, cells=600):
    """A table, its true model, and which genes have the same share of every topic."""
    rng = np.random.default_rng(seed)
    base = rng.lognormal(0, 1.5, GENES)
    beta = np.tile(base, (TOPICS, 1))
    # The topics' markers have the same sizes, so that the other genes' shares stay equal.
    beta[:, : TOPICS * MARKERS] = np.tile(base[:MARKERS], TOPICS)
    for k in range(TOPICS):
        beta[k, k * MARKERS : (k + 1) * MARKERS] *= effect
    beta /= beta.sum(axis=1, keepdims=True)
    owner = np.arange(cells) % (subjects or cells)
    tastes = rng.dirichlet([2] * TOPICS, subjects) if subjects else np.ones((cells, TOPICS)) / 3
    gamma = np.array([rng.dirichlet(taste + 0.02) for taste in tastes[owner]])
    means = gamma @ beta * rng.lognormal(np.log(1500), 0.5, (cells, 1))
    if subjects:
        means *= rng.lognormal(0, spread, (subjects, GENES))[owner]
    if dispersion:
        means *= rng.gamma(1 / dispersion, dispersion, means.shape)
    table = alto.as_table(rng.poisson(means))
    table = replace(table, metadata=pd.DataFrame({"Donor": owner.astype(str)}, table.samples))
    return table, alto.TopicModel("Truth", gamma, beta), np.ptp(beta, axis=0) < 1e-12


def simulated(seed, k=TOPICS, subject="Donor", **settings):
    table, model, is_null = draw(seed, **settings)
    if k:
        model = alto.fit_models(table, [k], starts=1, seed=seed)[0]
    found = alto.markers(table, model, subject=subject)
    return rates(found, table.features[is_null])


def rates(found, null_ids):
    is_null, is_found = found["id"].isin(null_ids), found["q"] <= 0.05
    false, all_found = (flags.groupby(found["k"]).sum() for flags in (is_null & is_found, is_found))
    return {
        "false discoveries": (false / all_found.clip(lower=1)).mean(),
        "null p < 0.05": (found["p"][is_null] < 0.05).mean(),
        "changed genes found": is_found[~is_null].groupby(found["id"]).any().mean(),
    }


def redrawn(table, columns, rng):
    """The table with these genes' shares shuffled among all cells, and counts drawn from them."""
    counts = table.counts.tolil()
    shares = table.counts[:, columns].toarray() / table.depths[:, None]
    counts[:, columns] = rng.poisson(rng.permuted(shares, axis=0) * table.depths[:, None])
    return replace(table, counts=sparse.csr_array(counts.tocsr()))


def real(path, seeds):
    table = alto.read_counts(path)
    model = alto.fit_models(table, [6], starts=1)[0]
    alto.markers(table, model, subject="")
    start = time.process_time()
    found = alto.markers(table, model, subject="")
    print(f"{table.size}, K = 6: {time.process_time() - start:.2f} s of CPU")
    print(found.groupby("k")["feature"].agg(lambda names: " ".join(names[:8])).to_string())
    rows = {}
    for seed in seeds:
        rng = np.random.default_rng(seed)
        random = replace(model, gamma=rng.permutation(model.gamma))
        part = rng.choice(len(table.features), len(table.features) // 4, replace=False)
        mixed = redrawn(table, part, rng)
        refit = alto.fit_models(mixed, [6], starts=1, seed=seed)[0]
        rows["Memberships shuffled", seed] = rates(
            alto.markers(table, random, subject=""), table.features
        )
        rows["A quarter of genes shuffled, fitted", seed] = rates(
            alto.markers(mixed, refit, subject=""), table.features[part]
        )
    print(pd.DataFrame(rows).T.groupby(level=0).mean().round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cells")
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)
    if arguments.cells:
        real(arguments.cells, seeds)
    else:
        means = {
            name: pd.DataFrame(simulated(seed, **case) for seed in seeds).mean()
            for name, case in CASES.items()
        }
        print(pd.DataFrame(means).T.round(3).to_string())
