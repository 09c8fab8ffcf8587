"""An autoencoder with a two-unit bottleneck, trained on squared error."""

import numpy as np

from .layout import Layout, Progress
from .pca import reduced
from .settings import MapSettings
from .source import Source
from .values import subset

MAX_FITTED = 20_000
LAYERS = (64, 32, 2, 32, 64)
# The number of steps is fixed, so training costs the same for any number of samples.
ROUNDS = 60
STEPS_PER_ROUND = 50
BATCH = 128


def autoencoder(source: Source, settings: MapSettings, progress: Progress) -> Layout:
    """Map each sample to the values of the two bottleneck units, before their activation."""
    from sklearn.neural_network import MLPRegressor

    n = source.shape[0]
    fitted = subset(n, MAX_FITTED, settings.seed)
    scores, notes = reduced(source, fitted)
    if scores.shape[1] == 0:
        return Layout(scores)
    if n > MAX_FITTED:
        notes.append(f"The network was fitted to {MAX_FITTED:,} random samples and applied to all.")
    network = MLPRegressor(
        hidden_layer_sizes=LAYERS,
        activation="tanh",
        batch_size=BATCH,
        learning_rate_init=0.003,
        shuffle=False,
        random_state=settings.seed,
    )
    rng = np.random.default_rng(settings.seed)
    for done in range(ROUNDS):
        progress(done / ROUNDS)
        batches = scores[rng.choice(fitted, STEPS_PER_ROUND * BATCH)].astype(np.float32)
        network.partial_fit(batches, batches.squeeze())

    # The last tanh is left off: it would crowd the samples against the edges of a square.
    codes = scores @ network.coefs_[0] + network.intercepts_[0]
    for layer in range(1, LAYERS.index(2) + 1):
        codes = np.tanh(codes) @ network.coefs_[layer] + network.intercepts_[layer]
    return Layout(codes, notes=tuple(notes))
