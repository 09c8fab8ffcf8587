"""Optimal transport plans between two vectors of topic proportions."""

import numpy as np

from .kernels import scale_to_sums

# Where costs differ by more than this many times the regularisation, the search for a plan starts
# from the unregularised one.
_STEEP = 40
# Smaller proportions are solved for as this, so that no scale underflows.
_LEAST = 1e-60
# The simplex overlooks proportions under its rounding error, and may leave one no way to move. This
# least entry gives it one, so that no scale overflows.
_LEAST_ENTRY = 1e-100


def exact_plan(a: np.ndarray, b: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The cheapest plan with row sums `a` and column sums `b`, which each sum to 1."""
    return _simplex(a, b, cost)[0]


def entropic_plan(
    a: np.ndarray, b: np.ndarray, cost: np.ndarray, regularization: float
) -> np.ndarray:
    """The plan that Sinkhorn's iteration tends to, with row sums `a` and column sums `b`."""
    if len(a) > len(b):  # Newton's method solves for the rows, so they should be the fewer.
        return entropic_plan(b, a, cost.T, regularization).T
    rows, columns = np.maximum(a, _LEAST), np.maximum(b, _LEAST)
    lowest = cost.min()
    if cost.max() - lowest > _STEEP * regularization:
        # With the exact solution's potentials subtracted, the cost is zero wherever the exact plan
        # moves mass, so the exponents that matter stay small at any regularisation.
        cost = cost - _simplex(rows, columns, cost)[1]
        cost -= cost.min(axis=1, keepdims=True)
        lowest = cost.min(axis=0)
    plan = np.exp((lowest - cost) / regularization, order="C")
    np.maximum(plan, _LEAST_ENTRY, out=plan)
    if not scale_to_sums(plan, rows, columns):
        raise ArithmeticError("The transport plan did not converge.")
    return plan * (a / rows)[:, None] * (b / columns)


def _simplex(a: np.ndarray, b: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unregularised plan and its column potentials."""
    import ot

    plan, log = ot.emd(
        a, b, cost, numItermax=10**9, log=True, center_dual=False, check_marginals=False
    )
    return plan, log["v"]
