"""Topics as mutational signatures, where the features are SBS96, DBS78 or ID83 channels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..models.model import TopicModel
from ..tables.channels import SBS96, scheme_of
from ..tables.table import CountTable

CHANNELS = SBS96.channels


def has_signatures(table: CountTable) -> bool:
    """Whether every feature is a channel of one scheme. Some channels may be missing."""
    return scheme_of(table.features) is not None


def signature_profiles(model: TopicModel, ks: Sequence[int] | None = None) -> pd.DataFrame:
    """m, k, channel, share: a row for every channel, for each of topics `ks`, by default all.

    A channel that the model lacks has a share of 0.
    """
    if model.features is None or (scheme := scheme_of(model.features)) is None:
        raise InputError("Signatures need features that are mutation channels, such as A[C>T]G.")
    numbers = np.arange(1, model.n_topics + 1) if ks is None else np.asarray(ks)
    shares = pd.DataFrame(model.beta[numbers - 1], columns=model.features)
    return pd.DataFrame(
        {
            "m": model.name,
            "k": np.repeat(numbers, len(scheme.channels)),
            "channel": np.tile(scheme.channels, len(numbers)),
            "share": shares.reindex(columns=scheme.channels, fill_value=0.0).to_numpy().ravel(),
        }
    )


def signature_activities(model: TopicModel, depths: np.ndarray) -> np.ndarray:
    """N × K: each sample's total of mutations, `depths`, divided among the signatures."""
    return model.gamma * depths[:, None]
