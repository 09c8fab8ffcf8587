"""The slow computations that build on an analysis's models, a module for each kind of task.

Each module registers a `TaskKind`, and has a function that asks the analysis for its tasks and
turns their arrays into a result. The models' own two kinds are in `analysis.py`.

Code that meets a kind's name in a stored file imports `kind_named` from here, because importing
this package registers every kind.
"""

from ..task import kind_named
from . import cohort, crossvalidation, map, markers, misfit, projection, refit, stability

__all__ = [
    "cohort",
    "crossvalidation",
    "kind_named",
    "map",
    "markers",
    "misfit",
    "projection",
    "refit",
    "stability",
]
