"""One description of each type of model: its settings, its solvers and its methods text.

To add a type, subclass `ModelType` and list the class in `MODEL_TYPES`. The fit, the placing of new
samples, the command line, Set-up and the methods text all read it from here. Solvers are imported
where they are first used, because importing numba takes a third of a second.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import sparse

from .parallel import Checkpoint
from .sketch import Sketch, sketch, sketch_by_size
from .solver import SolverFactory

# Above this sum, a float64 cannot tell a whole count from a fraction.
MAX_COUNTS = 1e15
# The number of each sample's batch, where the model is fitted around batches.
BatchCodes = np.ndarray | None


@dataclass(frozen=True)
class ModelType(ABC):
    """A type of model, with the priors that the user's settings give it."""

    gamma_prior: float
    beta_prior: float

    # The values of the `model` and `loss` settings that choose this type, and their words in menus.
    model: ClassVar[str]
    loss: ClassVar[str] = "poisson"
    label: ClassVar[str]
    loss_label: ClassVar[str] = "Poisson"
    # The settings that only some types use, and this one does.
    own_settings: ClassVar[tuple[str, ...]]
    # Whether values must be whole counts. If not, their scale does not matter and is standardised.
    needs_counts: ClassVar[bool]
    # The largest sum of a table that the solver's arithmetic can take.
    max_total: ClassVar[float]
    # Whether the best single topic is simply the pooled table, so that K = 1 needs no search.
    one_topic_is_pooled: ClassVar[bool] = True
    # The search merges topics whose values are alike when raised to this power.
    merge_power: ClassVar[float] = 0.5
    # Whether its solvers can give each batch a factor for each feature.
    takes_batches: ClassVar[bool] = True
    # Whether annealing, which follows the Poisson likelihood, helps its search.
    anneals: ClassVar[bool] = True
    reference: ClassVar[str]

    @abstractmethod
    def methods_text(self, ks: str) -> str:
        """The sentence of a paper that says how models with these Ks were fitted."""

    @abstractmethod
    def solver(self, checkpoint: Checkpoint, batches: BatchCodes = None) -> SolverFactory:
        """The solver of the model's own objective, which also places new samples."""

    def search_solver(
        self, checkpoint: Checkpoint, batches: BatchCodes = None
    ) -> SolverFactory | None:
        """Another solver for the search, if one finds good optima sooner."""
        return None

    def sketch(self, counts: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
        """The smaller table that is searched."""
        return sketch(counts, k, rng)


class LatentDirichletAllocation(ModelType):
    model, label = "lda", "LDA, for counts"
    own_settings = ("gamma_prior", "beta_prior")
    needs_counts, max_total = True, MAX_COUNTS
    reference = (
        "Blei DM, Ng AY, Jordan MI (2003). Latent Dirichlet allocation. Journal of Machine "
        "Learning Research 3, 993–1022."
    )

    def methods_text(self, ks: str) -> str:
        return (
            f"Latent Dirichlet allocation (Blei et al., 2003) was fitted with K = {ks} topics by "
            "maximum a posteriori expectation–maximisation, with symmetric Dirichlet priors of "
            f"{self.gamma_prior:g} on sample memberships and {self.beta_prior:g} on topic "
            "compositions."
        )

    def solver(self, checkpoint: Checkpoint, batches: BatchCodes = None) -> SolverFactory:
        return _em(self.gamma_prior, self.beta_prior, checkpoint, batches)


class _NMF(ModelType):
    model, label = "nmf", "NMF, for counts or fractions"
    own_settings = ("loss",)
    # Sums of squares must stay within float64.
    needs_counts, max_total = False, 1e150
    reference = (
        "Lee DD, Seung HS (1999). Learning the parts of objects by non-negative matrix "
        "factorization. Nature 401, 788–791."
    )
    algorithm: ClassVar[str]

    def methods_text(self, ks: str) -> str:
        return (
            f"Non-negative matrix factorisation (Lee and Seung, 1999) was fitted with K = {ks} "
            f"topics {self.algorithm}, and its factors were normalised to sample memberships "
            "and topic compositions that sum to 1."
        )


class PoissonNMF(_NMF):
    algorithm = "under Poisson (Kullback–Leibler) loss, by expectation–maximisation"

    def solver(self, checkpoint: Checkpoint, batches: BatchCodes = None) -> SolverFactory:
        from .em import NO_PRIOR

        return _em(NO_PRIOR, NO_PRIOR, checkpoint, batches)

    def search_solver(self, checkpoint: Checkpoint, batches: BatchCodes = None) -> SolverFactory:
        # The search uses LDA's default priors, which NMF's settings hold. Without a prior, a share
        # that EM has driven to almost zero takes many passes to grow again.
        return _em(self.gamma_prior, self.beta_prior, checkpoint, batches)


class SquaredErrorNMF(_NMF):
    loss, loss_label = "squared", "Squared error"
    algorithm = "under squared error, by hierarchical alternating least squares"
    one_topic_is_pooled, merge_power, takes_batches, anneals = False, 1.0, False, False

    def solver(self, checkpoint: Checkpoint, batches: BatchCodes = None) -> SolverFactory:
        from .hals import hals_solvers

        return hals_solvers(checkpoint)

    def sketch(self, counts: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
        return sketch_by_size(counts, k, rng)


MODEL_TYPES: tuple[type[ModelType], ...] = (LatentDirichletAllocation, PoissonNMF, SquaredErrorNMF)


def _em(
    gamma_prior: float, beta_prior: float, checkpoint: Checkpoint, batches: BatchCodes
) -> SolverFactory:
    from .batch_em import BatchEMSolver
    from .em import EMSolver

    solver = EMSolver if batches is None else partial(BatchEMSolver, batches=batches)
    return partial(solver, gamma_prior=gamma_prior, beta_prior=beta_prior, checkpoint=checkpoint)
