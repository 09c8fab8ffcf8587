"""NMF against scikit-learn's, in CPU time on one thread: python benchmarks/nmf.py [COUNT_FILE ...].

Each row sums over the Ks. Mean and worst loss are Alto's over scikit-learn's: under 1 is better.
scikit-learn runs at its defaults, on the same sparse table and on a dense copy. Under squared
error, RcppML follows if it is installed: its wall time, and Alto's mean and worst loss over its.
"""

import argparse
import time
import warnings

import numpy as np
from peers import FITTERS, loss_of
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

import alto_core as alto
from alto_core.models.settings import LOSSES

OPTIONS = {"poisson": {"solver": "mu", "beta_loss": "kullback-leibler"}, "squared": {}}


def report(label: str, counts: sparse.csr_array, ks: list[int], loss: str) -> None:
    x = counts.astype(np.float64)
    alto.fit_models(np.eye(max(ks) + 1), ks, model="nmf", loss=loss, starts=1)  # Compiles.
    began = time.process_time()
    models = alto.fit_models(x, ks, model="nmf", loss=loss, threads=1)
    ours = time.process_time() - began
    cells, ratios = [label, loss, f"{ours:.2f} s"], []
    for given in (x, x.toarray()):
        theirs = 0.0
        for model in models:
            began, other = time.process_time(), NMF(model.n_topics, random_state=0, **OPTIONS[loss])
            w = other.fit_transform(given)
            theirs += time.process_time() - began
            own = loss_of(x, model.gamma, model.beta, loss)
            ratios.append(own / loss_of(x, w, other.components_, loss))
        cells.append(f"{theirs:.2f} s ({theirs / ours:.1f}×)")
    cells += [f"{np.mean(ratios):.4f}", f"{max(ratios):.4f}"]
    if loss == "squared" and FITTERS["rcppml"].can_fit(x):
        others, theirs = FITTERS["rcppml"].fit(x, ks, 1, 1)
        owns = [loss_of(x, one.gamma, one.beta, loss) for one in models if one.n_topics > 1]
        ratios = np.divide(owns, [loss_of(x, w, h, loss) for w, h in others])
        cells.append(
            f"{theirs:.2f} s ({theirs / ours:.1f}×), {ratios.mean():.4f}, {max(ratios):.4f}"
        )
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--k", type=int, nargs="+", default=list(range(2, 13)))
    parser.add_argument("--loss", choices=LOSSES, nargs="+", default=LOSSES)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    rates = rng.dirichlet(np.full(5, 0.5), 250) @ rng.dirichlet(np.full(1000, 0.1), 5)
    tables = {"Five topics": sparse.csr_array(rng.poisson(10_000 * rates))}
    tables |= {name: alto.read_counts(name).counts for name in options.files}
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(
        "| Table | Loss | Alto | scikit-learn, sparse | dense | Mean loss | Worst loss | RcppML |"
    )
    print("|---" * 8 + "|")
    with threadpool_limits(1):
        for label, counts in tables.items():
            for loss in options.loss:
                report(label, counts, options.k, loss)


if __name__ == "__main__":
    main()
