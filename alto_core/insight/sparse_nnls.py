"""Non-negative least squares with few members."""

import numpy as np

# A reference belongs in a mixture if it lowers the error by this share of the target's length.
# At lower values, several flat signatures stand in for one, and noise attracts small ones.
MIN_GAIN = 0.03
_TINY = 1e-300


def sparse_mixtures(gram: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Targets × references: non-negative weights that sum to 1, or to 0 if nothing fits at all.

    `gram` holds the references' inner products, and `products` theirs with targets of length 1.
    A mixture's cost is its error plus `MIN_GAIN` for each member. Members are removed, swapped and
    added while that lowers the cost, starting once from all references and once from the nearest.
    """
    lengths = np.sqrt(np.maximum(np.diag(gram), _TINY))
    # The ridge keeps the equations solvable when references repeat or outnumber the features.
    gram = gram / np.outer(lengths, lengths) + 1e-9 * np.eye(len(gram))
    root, products = np.linalg.cholesky(gram), products / lengths
    targets = np.linalg.solve(root, products.T).T
    weights = np.zeros_like(products)
    for row, b, y in zip(weights, products, targets, strict=True):
        if b.max() > 0:
            starts = np.flatnonzero(b > 0), b.argmax(keepdims=True)
            found = [_search(gram, root, b, y, start) for start in starts]
            row[:] = min(found, key=lambda one: one[0])[1]
    weights /= lengths
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), _TINY)


def _search(
    gram: np.ndarray, root: np.ndarray, b: np.ndarray, y: np.ndarray, members: np.ndarray
) -> tuple[float, np.ndarray]:
    """The least cost that steps from `members` reach, and its weights."""
    from scipy.optimize import nnls

    best = np.inf, np.zeros(len(b))
    while True:
        weights = np.zeros(len(b))
        weights[members] = nnls(root[members].T, y, maxiter=30 * len(b))[0]
        members = np.flatnonzero(weights)
        error = max(1 - weights @ b, 0)
        cost = np.sqrt(error) + MIN_GAIN * len(members)
        if cost > best[0] - 1e-6 or not len(members):
            return best
        best = cost, weights
        members = _step(gram, b, members, weights[members], error)


def _step(
    gram: np.ndarray, b: np.ndarray, members: np.ndarray, w: np.ndarray, error: float
) -> np.ndarray:
    """The members after the most promising removal, swap or addition. `error` is squared."""
    removed, added, swapped = map(np.sqrt, errors_after_steps(gram, b, members, w, error))
    if len(members) > 1 and removed.min() - np.sqrt(error) < MIN_GAIN:
        return np.delete(members, removed.argmin())
    if added.min() + MIN_GAIN < swapped.min():
        return np.union1d(members, [added.argmin()])
    out, into = np.unravel_index(swapped.argmin(), swapped.shape)
    return np.union1d(np.delete(members, out), [into])


def errors_after_steps(
    gram: np.ndarray, b: np.ndarray, members: np.ndarray, w: np.ndarray, error: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The squared error after each removal, each addition, and each swap (members × references).

    The references have length 1. `w` are the members' weights, and `error` is the squared error.
    """
    inverse = np.linalg.inv(gram[np.ix_(members, members)])
    pivots = np.diag(inverse)
    without = error + w**2 / pivots
    # Each reference's product with the residual, and its squared distance from the members' span.
    spanned = inverse @ gram[members]
    slopes, apart = b - w @ gram[members], np.diag(gram) - (spanned * gram[members]).sum(axis=0)
    # The same once a member is gone.
    swapped = _error_with(
        without[:, None],
        slopes + spanned * (w / pivots)[:, None],
        apart + spanned**2 / pivots[:, None],
    )
    return without, _error_with(error, slopes, apart), swapped


def _error_with(error: np.ndarray | float, slopes: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The squared error after adding each reference, from the squared `error` before."""
    return np.maximum(error - np.maximum(slopes, 0) ** 2 / np.maximum(apart, 1e-6), 0)
