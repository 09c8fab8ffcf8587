"""Optimal transport plans between two vectors of topic proportions."""

import numpy as np

_TOLERANCE = 1e-12  # on each column sum of the plan
_RIDGE = 1e-13  # the Hessian is singular: adding a constant to the potentials changes nothing
_MAX_STEPS = 1000


def exact_plan(a: np.ndarray, b: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The cheapest plan with row sums `a` and column sums `b`, which each sum to 1."""
    return _simplex(a, b, cost)[0]


def entropic_plan(
    a: np.ndarray, b: np.ndarray, cost: np.ndarray, regularization: float
) -> np.ndarray:
    """The plan that Sinkhorn's iteration tends to, with row sums `a` and column sums `b`.

    Sinkhorn can need 100,000 steps on well-separated topics. Newton's method on the dual, started
    from the unregularised solution, needs about ten.
    """
    plan = np.zeros(cost.shape)
    live = np.ix_(a > 0, b > 0)
    a, b, cost = a[a > 0], b[b > 0], cost[live]
    # With the exact solution's potentials subtracted, the cost is zero wherever the exact plan
    # moves mass, so the exponents that matter stay small at any regularisation.
    slack = cost - _simplex(a, b, cost)[1]
    logits = (slack.min(axis=1, keepdims=True) - slack) / regularization + np.log(b)
    logits = _newton(a, b, logits)
    # Newton's tolerance is absolute, so a topic with less mass than that may have the wrong column
    # sum. One Sinkhorn step rescales such topics.
    log_plan = _log_normalise(logits, axis=1) + np.log(a)[:, None]
    logits = _log_normalise(log_plan, axis=0) + np.log(b)
    plan[live] = a[:, None] * np.exp(_log_normalise(logits, axis=1))
    return plan


def _simplex(a: np.ndarray, b: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unregularised plan and its column potentials."""
    import ot

    plan, log = ot.emd(
        a, b, cost, numItermax=10**9, log=True, center_dual=False, check_marginals=False
    )
    return plan, log["v"]


def _newton(a: np.ndarray, b: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Shift the columns of `logits` until `a @ softmax(logits)` is `b`."""
    for _ in range(_MAX_STEPS):
        shares = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        column_sums = a @ shares
        shortfall = b - column_sums
        if np.abs(shortfall).max() < _TOLERANCE:
            return logits
        hessian = np.diag(column_sums + _RIDGE) - (shares.T * a) @ shares
        step = np.linalg.solve(hessian, shortfall)
        # Along a step of spread s, curvature grows by at most exp(s). Damping by log(1 + s) / s
        # therefore always improves the dual, with no line search.
        spread = step.max() - step.min()
        logits = logits + step * (np.log1p(spread) / spread)
    raise ArithmeticError("The transport plan did not converge.")


def _log_normalise(logs: np.ndarray, axis: int) -> np.ndarray:
    # This is scipy.special.log_softmax without its argument checks, which take most of the time on
    # a small matrix.
    logs = logs - logs.max(axis=axis, keepdims=True)
    return logs - np.log(np.exp(logs).sum(axis=axis, keepdims=True))
