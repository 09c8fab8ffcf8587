"""Whether the features that a new table lacks were not measured, or only not seen."""

import numpy as np
from scipy import sparse

from .inference import infer_gamma

# The lacking features must have this many times the odds that chance gives, and exceed that by this
# many standard deviations.
_ODDS, _DEVIATIONS = 2, 4
# For features of no known kind, each topic must keep this much of what the best covered one keeps.
_EVEN = 0.5
# A topic of which less is measured, against the best covered one, is scaled up no further.
_LEAST_COVER = 0.01


def are_unmeasured(totals: np.ndarray, beta: np.ndarray, lacking: np.ndarray, noun: str) -> bool:
    """Whether sampling cannot explain why a table has none of the `lacking` features of `beta`.

    `totals` are its counts of each feature. A community can lack a common taxon altogether, so a
    taxon's absence is always a zero. `noun` is the `feature_noun`.
    """
    if noun not in ("genes", "mutation channels", "features"):
        return False
    cover = beta @ ~lacking
    # Features that come and go with a topic, as taxa do, leave the other topics whole.
    if not totals.any() or (noun == "features" and cover.min() < _EVEN * cover.max()):
        return False
    shares = infer_gamma(sparse.csr_array(totals[None]), beta, model="nmf")[0] @ beta
    unseen = np.exp(-totals.sum() * shares)
    found, expected = shares[lacking].sum(), shares @ unseen
    deviation = np.sqrt(shares**2 @ (unseen * (1 - unseen)))
    return bool(
        found * (1 - expected) > _ODDS * expected * (1 - found)
        and found > expected + _DEVIATIONS * deviation
    )


def measured_topics(beta: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Each topic's composition among the `measured` features."""
    return beta * measured / np.maximum(beta @ measured, 1e-300)[:, None]


def whole_memberships(gamma: np.ndarray, beta: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Shares of all features' counts, from `gamma`, the shares of the `measured` ones' counts."""
    cover = beta @ measured
    whole = gamma / np.maximum(cover, _LEAST_COVER * cover.max())
    return whole / whole.sum(axis=1, keepdims=True)
