"""Each sample's mutations, divided among just the signatures that its counts support."""

import numpy as np
from scipy import sparse

from ..models.inference import infer_gamma
from .sparse_nnls import errors_after_steps

# What a signature must take off a sample's chi-squared: one that the topics use, and any other. The
# second is one of many that are tried, and is seldom there.
EXPECTED_COST, OTHER_COST = 6, 25
# Sampling explains a chi-squared of up to this much for each channel. A real genome's further error
# is not independent between channels, and some signature always fits part of it, so a gain is then
# divided by the dispersion and by `_DEPENDENCE`.
_SAMPLING, _DEPENDENCE = 1.2, 3
# This share of the average channel is added to each variance, lest an unexpected count decide all.
_LEAST_VARIANCE = 0.1


def sparse_activities(
    counts: sparse.csr_array, profiles: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """Samples × profiles: the likeliest shares of the profiles that each sample needs.

    The rows of `profiles` sum to 1. `expected` marks those that the topics use.
    """
    costs = np.where(expected, EXPECTED_COST, OTHER_COST)
    start = infer_gamma(counts, profiles[expected], model="nmf") @ profiles[expected]
    needed = np.tile(expected, (len(start), 1))
    for row, observed, fitted in zip(needed, counts.toarray(), start, strict=True):
        if total := observed.sum():
            spread = np.sqrt(total * (fitted + _LEAST_VARIANCE / len(fitted)))
            row[:] = _needed(profiles / spread, observed / spread, costs, expected)
    shares = np.zeros(needed.shape)
    sets, which = np.unique(needed, axis=0, return_inverse=True)
    for number, members in enumerate(sets):
        rows = np.flatnonzero(which == number)
        shares[np.ix_(rows, members)] = infer_gamma(counts[rows], profiles[members], model="nmf")
    return shares


def _needed(
    profiles: np.ndarray, target: np.ndarray, costs: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """A mask of profiles: from `start`, members are removed, swapped and added while that pays."""
    from scipy.optimize import nnls

    n, channels = profiles.shape
    profiles = profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-300)
    gram, products = profiles @ profiles.T + 1e-9 * np.eye(n), profiles @ target
    best, chosen, members = np.inf, np.flatnonzero(start), np.flatnonzero(start)
    while True:
        amounts, residual = nnls(profiles[members].T, target, maxiter=30 * n)
        members, amounts = members[amounts > 0], amounts[amounts > 0]
        cost = _misfit(np.square(residual), channels) + costs[members].sum()
        if cost > best - 1e-6 or not len(members):
            return np.isin(np.arange(n), chosen)
        best, chosen = cost, members
        removed, added, swapped = errors_after_steps(gram, products, members, amounts, residual**2)
        # A row takes a member out and a column puts a profile in. The last of each does neither.
        errors = np.column_stack([np.vstack([swapped, added]), np.append(removed, residual**2)])
        steps = _misfit(errors, channels) + np.append(costs, 0)
        steps[:-1] -= costs[members, None]
        steps[:, members] = np.inf
        if len(members) == 1:
            steps[0, n] = np.inf
        out, into = np.unravel_index(steps.argmin(), steps.shape)
        members = np.append(members[np.arange(len(members)) != out], into)
        members = members[members < n]


def _misfit(chi_squared: np.ndarray, channels: int) -> np.ndarray:
    limit = _SAMPLING * channels
    dispersion = np.maximum(chi_squared / limit, 1)
    return chi_squared / dispersion + limit * np.log(dispersion) / _DEPENDENCE
