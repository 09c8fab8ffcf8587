"""What decides a fit, besides the table and K."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..errors import InputError, number
from ..options import option
from .model_types import MODEL_TYPES, ModelType

DEFAULT_MAX_K = 12
MAX_K = 100
MAX_STARTS = 256
MAX_HELD = 30
MODELS = tuple(dict.fromkeys(kind.model for kind in MODEL_TYPES))
LOSSES = tuple(dict.fromkeys(kind.loss for kind in MODEL_TYPES))
_OWN_SETTINGS = dict.fromkeys(name for kind in MODEL_TYPES for name in kind.own_settings)
# The settings that each model has no use for.
UNUSED = {
    kind.model: tuple(name for name in _OWN_SETTINGS if name not in kind.own_settings)
    for kind in MODEL_TYPES
}


def as_hold(names: Iterable[str] | str) -> tuple[str, ...]:
    """One name or several, as a tuple without repeats."""
    return tuple(dict.fromkeys([names] if isinstance(names, str) else map(str, names)))


@dataclass(frozen=True)
class FitSettings:
    """`gamma_prior` and `beta_prior` are LDA's Dirichlet priors on memberships and topics.

    `loss` is what NMF minimises. A setting that the model does not use is put back to its default.
    `starts` fixes the number of random starts for each model. By default the search decides.
    Each name in `hold` is a topic of its own, and K topics are fitted to the other features.
    `batch` names the metadata column of the batches to fit around, if any.
    """

    model: str = field(
        default="lda",
        metadata=option("The type of model. NMF also accepts fractional values.", values=MODELS),
    )
    gamma_prior: float = field(
        default=0.1, metadata=option("LDA's Dirichlet prior on each sample's memberships.")
    )
    beta_prior: float = field(
        default=0.01, metadata=option("LDA's Dirichlet prior on each topic's composition.")
    )
    starts: int | None = field(
        default=None,
        metadata=option("Random starts for each K.", default_help="as many as are needed"),
    )
    seed: int = field(default=0, metadata=option("The seed of the random starts.", always=True))
    loss: str = field(default="poisson", metadata=option("What NMF minimises.", values=LOSSES))
    hold: tuple[str, ...] = field(
        default=(),
        metadata=option(
            "Hold a feature or taxon as a topic of its own, and fit K topics to the rest.",
            metavar="NAME",
        ),
    )
    batch: str = field(
        default="",
        metadata=option(
            "Fit around the batches in this metadata column, each with a factor for every feature.",
            metavar="COLUMN",
        ),
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "hold", as_hold(self.hold))
        if len(self.hold) > MAX_HELD:
            raise InputError(f"Hold at most {MAX_HELD} features or taxa, not {len(self.hold):,}.")
        if self.model not in MODELS:
            raise InputError(f"The model must be one of {', '.join(MODELS)}, not {self.model!r}.")
        if self.loss not in LOSSES:
            raise InputError(f"The loss must be one of {', '.join(LOSSES)}, not {self.loss!r}.")
        for name in UNUSED[self.model]:
            object.__setattr__(self, name, getattr(FitSettings, name))
        if self.batch and not self.model_type.takes_batches:
            raise InputError(f"A fit around batches needs the Poisson loss, not {self.loss!r}.")
        # The priors' lower bound keeps every probability within float32.
        self._check("gamma_prior", "The membership prior", float, 1e-6, 1000)
        self._check("beta_prior", "The topic prior", float, 1e-6, 1000)
        if self.starts is not None:
            self._check("starts", "The number of starts", int, 1, MAX_STARTS)
        self._check("seed", "The seed", int, 0, 2**32 - 1)

    @property
    def without_hold(self) -> "FitSettings":
        """The settings for a table from which the held counts have been taken."""
        return replace(self, hold=())

    @property
    def cache_key(self) -> dict[str, Any]:
        """The settings that are in use. A setting that is left empty does not change the key."""
        return {name: value for name, value in asdict(self).items() if value not in ((), "")}

    @property
    def model_type(self) -> ModelType:
        """The description of the chosen type of model."""
        kind = next(one for one in MODEL_TYPES if (one.model, one.loss) == (self.model, self.loss))
        return kind(self.gamma_prior, self.beta_prior)

    def _check(self, name: str, words: str, kind: type, low: float, high: float) -> None:
        value = number(getattr(self, name), f"{words} ({name})", kind, low, high)
        object.__setattr__(self, name, value)
