"""Check that models describe the same table, and put their samples and features in one order."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..models.model import TopicModel


def match_models(models: Iterable[TopicModel]) -> tuple[TopicModel, ...]:
    """The models, with samples and features in the order of the first model that names them.

    A model without names is taken to be in that order already.
    """
    given = tuple(models) if isinstance(models, Iterable) else ()
    if not given or not all(isinstance(model, TopicModel) for model in given):
        raise InputError("Pass a list of at least one TopicModel, such as fit_models returns.")
    name, uses = Counter(model.name for model in given).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} models are named {name!r}. Give each its own name.")
    for model in given:
        _check_shape(model, given[0])
    return _match_axis(_match_axis(given, "samples"), "features")


def rows_in_use(models: tuple[TopicModel, ...]) -> np.ndarray:
    """A mask of the samples that no model sets aside."""
    used = np.ones(len(models[0].gamma), dtype=bool)
    for model in models:
        used[list(model.set_aside)] = False
    if not used.any():
        raise InputError("Every sample is set aside. Fit the models to samples that have counts.")
    return used


def wrong_table(model: TopicModel, shape: tuple[int, int]) -> InputError:
    """The error for a table whose `shape` shows that the model was not fitted to it."""
    return InputError(
        f"The models have {len(model.gamma):,} samples and {model.beta.shape[1]:,} features, and "
        f"the table has {shape[0]:,} and {shape[1]:,}. Pass the table that they were fitted to, "
        "after any filters and with samples in rows."
    )


def _sizes(model: TopicModel) -> dict[str, int]:
    return {"samples": len(model.gamma), "features": model.beta.shape[1]}


def _check_shape(model: TopicModel, first: TopicModel) -> None:
    for axis, size in _sizes(model).items():
        if size != _sizes(first)[axis]:
            raise InputError(
                f"Model {model.name!r} has {size:,} {axis}, but {first.name!r} has "
                f"{_sizes(first)[axis]:,}. Fit every model to the same table."
            )
        names = getattr(model, axis)
        if names is not None and len(names) != size:
            raise InputError(
                f"Model {model.name!r} has {size:,} {axis} but {len(names):,} names for them. "
                "Give one name to each."
            )
    if not all(0 <= row < len(model.gamma) for row in model.set_aside):
        raise InputError(
            f"set_aside of model {model.name!r} must list rows from 0 to {len(model.gamma) - 1}."
        )


def _match_axis(models: tuple[TopicModel, ...], axis: str) -> tuple[TopicModel, ...]:
    named = [model for model in models if getattr(model, axis) is not None]
    return tuple(_reorder(model, named[0], axis) if model in named else model for model in models)


def _reorder(model: TopicModel, first: TopicModel, axis: str) -> TopicModel:
    names, wanted = pd.Index(getattr(model, axis)), pd.Index(getattr(first, axis))
    if names.equals(wanted):
        return model
    if names.has_duplicates or wanted.has_duplicates:
        raise InputError(
            f"Models {first.name!r} and {model.name!r} list their {axis} differently, and some "
            "names repeat. Make the names unique, or use one order."
        )
    source = names.get_indexer(wanted)
    if source.min() < 0:
        raise InputError(
            f"Model {model.name!r} lacks '{wanted[source.argmin()]}', one of the {axis} of "
            f"{first.name!r}. Fit every model to the same table."
        )
    batches = model.batches
    if axis == "features":
        batches = batches and replace(batches, factors=batches.factors[:, source])
        return replace(model, beta=model.beta[:, source], features=wanted, batches=batches)
    set_aside = tuple(np.flatnonzero(np.isin(source, model.set_aside)).tolist())
    coverage = None if model.coverage is None else model.coverage[source]
    return replace(
        model,
        gamma=model.gamma[source],
        samples=wanted,
        set_aside=set_aside,
        coverage=coverage,
        batches=batches and batches.take(source),
    )
