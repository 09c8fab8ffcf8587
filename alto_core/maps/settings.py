"""What decides a sample map, besides the data."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, number

METHODS = {
    "pca": "PCA",
    "ppca": "Probabilistic PCA",
    "fa": "Factor analysis",
    "tsne": "t-SNE",
    "umap": "UMAP",
    "autoencoder": "Autoencoder",
}
TRANSFORMS = {
    "hellinger": "Hellinger",
    "clr": "CLR",
    "rclr": "Robust CLR",
    "log": "Log-normalised",
}
METRICS = {
    "euclidean": "Euclidean",
    "cosine": "Cosine",
    "manhattan": "Manhattan",
    "braycurtis": "Bray–Curtis",
}
# The lowest and highest value of each numeric setting.
LIMITS = {
    "seed": (0, 2**32 - 1),
    "neighbors": (2, 200),
    "min_dist": (0, 1),
    "perplexity": (1, 200),
    "pseudocount": (1e-12, 1_000_000),
    "components": (2, 20),
}
# The settings that each method uses. The linear methods start from exact principal axes, so the
# seed does not affect them.
_METHOD_FIELDS = {
    "pca": ("components",),
    "ppca": ("components",),
    "fa": ("components",),
    "tsne": ("seed", "perplexity"),
    "umap": ("seed", "neighbors", "min_dist", "metric"),
    "autoencoder": ("seed",),
}


@dataclass(frozen=True)
class MapSettings:
    """`transform=None` takes the values as given, and `scale` gives each feature unit variance.

    `neighbors`, `min_dist` and `metric` are UMAP's, `perplexity` is t-SNE's, and `components` is
    the most axes that a linear method returns. `pseudocount` is CLR's: None means half the
    smallest non-zero value, which suits both counts (0.5) and proportions.
    """

    method: str = "pca"
    transform: str | None = "hellinger"
    scale: bool = False
    seed: int = 0
    neighbors: int = 15
    min_dist: float = 0.1
    metric: str = "euclidean"
    perplexity: float = 30
    pseudocount: float | None = None
    components: int = 6

    def __post_init__(self) -> None:
        self._check_choice("method", METHODS)
        self._check_choice("transform", [*TRANSFORMS, None])
        self._check_choice("metric", METRICS)
        self._check_choice("scale", [True, False])
        object.__setattr__(self, "scale", bool(self.scale))
        for name in ("seed", "neighbors", "components"):
            self._check_number(name, int)
        for name in ("min_dist", "perplexity"):
            self._check_number(name, float)
        if self.pseudocount is not None:
            self._check_number("pseudocount", float)

    def relevant(self) -> dict[str, Any]:
        """The fields that affect this method's result."""
        names = ["method", *_METHOD_FIELDS[self.method]]
        # Bray–Curtis is defined on proportions, so it takes no transform.
        if (self.method, self.metric) != ("umap", "braycurtis"):
            names += ["transform", "scale"]
            if self.transform == "clr":
                names.append("pseudocount")
        return {name: getattr(self, name) for name in names}

    def _check_choice(self, name: str, choices: Collection) -> None:
        value = getattr(self, name)
        if value not in list(choices):
            options = ", ".join(map(str, choices))
            raise InputError(f"The map's {name} must be one of {options}, not {value!r}.")

    def _check_number(self, name: str, kind: type) -> None:
        value = number(getattr(self, name), f"The map's {name}", kind, *LIMITS[name])
        object.__setattr__(self, name, value)
