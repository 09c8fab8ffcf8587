"""Convert a model's logarithms, counts or factor weights to probabilities."""

import numpy as np

from ...errors import InputError
from ..model import SUM_TOLERANCE


def sums_to(rows: np.ndarray, total: float = 1) -> bool:
    return bool(np.allclose(rows.sum(axis=1), total, rtol=SUM_TOLERANCE, atol=0))


def unlogged(rows: np.ndarray) -> np.ndarray | None:
    """The probabilities whose logarithms these rows are, or None."""
    powers = (base**rows for base in (np.e, 2.0, 10.0)) if rows.max() < 1e-6 else ()
    return next(filter(sums_to, powers), None)


def probabilities(
    gamma: np.ndarray, beta: np.ndarray, sources: tuple[str, str]
) -> tuple[np.ndarray, np.ndarray, tuple[int, ...], str]:
    """Convert gamma (samples × K) and beta (K × features) so that their rows sum to 1.

    Also returns the samples that have no weight at all, which are given the average membership, and
    a few words on what was converted.
    """
    steps, plain = [], []
    for part, rows, source in zip(("gamma", "beta"), (gamma, beta), sources, strict=True):
        if (powers := unlogged(rows)) is not None:
            steps.append(f"{part} from logarithms")
        elif rows.min() < 0 or not rows.any():
            raise InputError(
                f"{source} holds neither weights from 0 up nor the logarithms of probabilities "
                "that sum to 1. Write the whole table, as probabilities."
            )
        plain.append(rows if powers is None else powers)
    gamma, beta = plain
    sizes, used = beta.sum(axis=1), gamma.any(axis=1)
    if not sizes.all():
        raise InputError(f"Topic {sizes.argmin() + 1} of {sources[1]} is empty. Fit fewer topics.")
    shares = sums_to(gamma[used]) or sums_to(gamma[used], 100)
    # If both tables count topic assignments, a topic's totals in the two differ only by the priors,
    # and so by the same amount for every topic.
    counts = np.ptp(gamma.sum(axis=0) - sizes) < 1e-4 * sizes.mean()
    if not (shares or counts or sums_to(beta)):
        # In a factorisation only the product is fixed, and a topic's scale can sit in either
        # matrix. Move it into gamma before normalising.
        gamma = gamma * sizes
        steps.append("factors rescaled together")
    elif not (sums_to(gamma[used]) and sums_to(beta)):
        steps.append("weights scaled to sum to 1")
    result = np.empty(gamma.shape)
    result[used] = _normalized(gamma[used])
    result[~used] = result[used].mean(axis=0)
    return result, _normalized(beta), tuple(np.flatnonzero(~used).tolist()), ", ".join(steps)


def _normalized(rows: np.ndarray) -> np.ndarray:
    sums = rows.sum(axis=1, keepdims=True)
    # Rows that already sum to 1 are left untouched, so that an exported model is read back exactly.
    return rows if np.abs(sums - 1).max() < 1e-12 else rows / sums
