"""Lines of descent, which the flow draws in colour and along which topics are said to split."""

import numpy as np

# A link that carries this share of either of its topics is a line of descent.
_LARGE = 0.35


def is_descent(weight: np.ndarray) -> np.ndarray:
    """Which weights between two models are lines of descent.

    These are each topic's closest link in each direction, and any that carries a large share of a
    topic. Links are compared after allowing for the topics' sizes, because even unrelated topics
    have a product weight in proportion to those.
    """
    before, after = weight.sum(axis=1, keepdims=True), weight.sum(axis=0)
    by_chance = before * after
    closeness = (weight - by_chance) / np.sqrt(np.maximum(by_chance, 1e-300))
    is_closest = (closeness == closeness.max(axis=0)) | (
        closeness == closeness.max(axis=1, keepdims=True)
    )
    return is_closest | ((weight > _LARGE * np.minimum(before, after)) & (weight > by_chance))


def main_sources(weight: np.ndarray) -> np.ndarray:
    """For each topic of the later model, the source of its heaviest line of descent, or -1."""
    return np.where(weight.any(axis=0), np.where(is_descent(weight), weight, -1).argmax(axis=0), -1)
