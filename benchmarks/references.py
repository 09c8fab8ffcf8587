"""How often topics get the right reference, a wrong one or none: `python benchmarks/references.py`.

Each table has five true topics. The catalogue holds three of them and 40 decoys.
"""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import alto_core as alto

SEEDS = range(1000, 1020)
CASES = {
    "1,000 features": {},
    "96 features, 500 counts a sample": {"n_features": 96, "depth": 500},
    "30 samples": {"n_samples": 30},
    "Half of each sample is background": {"alpha": 0.5},
}


def outcomes(seed: int, relatives: bool = False, **options: float) -> pd.DataFrame:
    made = alto.simulate(seed=seed, **{"n_samples": 150, **options})  # type: ignore[arg-type]
    truth, rng = made.truth.beta, np.random.default_rng([seed, 1])
    decoys = rng.dirichlet(np.full(truth.shape[1], 0.1), 40)
    if relatives:
        decoys = (decoys + np.tile(truth, (8, 1))) / 2
    catalogue = pd.DataFrame(np.vstack([truth[:3], decoys]), columns=made.table.features)
    model = alto.fit_models(made.table, 5, seed=seed)[0]
    _, true = linear_sum_assignment(np.sqrt(model.beta) @ np.sqrt(truth).T, maximize=True)
    topics = alto.match_references(model, catalogue).topics
    return topics.assign(listed=true < 3, right=topics["reference"] == true.astype(str))


def main() -> None:
    print("| Case | Listed: right | Listed: wrong | Unlisted: novel | Similarity |")
    print("|---|---|---|---|---|")
    for case, options in {**CASES, "Each decoy is half a true topic": {"relatives": True}}.items():
        found = pd.concat([outcomes(seed, **options) for seed in SEEDS])
        listed, unlisted = found[found["listed"]], found[~found["listed"]]
        wrong = listed["name"].notna() & ~listed["right"]
        print(
            f"| {case} | {listed['right'].sum()} of {len(listed)} | {wrong.sum()} "
            f"| {unlisted['novel'].sum()} of {len(unlisted)} "
            f"| {listed['similarity'].median():.2f}, {unlisted['similarity'].median():.2f} |"
        )


if __name__ == "__main__":
    main()
