"""Which solver made a fit. Two solvers give different numbers for one table, settings and seed."""

# Raise it with any change to the numbers that a fit gives. Then name the release of the last one
# below, keep its description in analysis/methods.py, and raise the stored formats.
SOLVER_VERSION = 2
# Its results do not say which solver made them.
FIRST_SOLVER = 1
FIRST_DEFAULT_STARTS = 8
EARLIER_SOLVERS = {FIRST_SOLVER: "Alto 0.1.0"}


def solver_params(solver: int) -> dict[str, int]:
    """What sets apart the names of results that rest on this solver's fits."""
    return {} if solver == FIRST_SOLVER else {"solver": solver}
