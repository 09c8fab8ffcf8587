"""Which solver made a fit. Two solvers give different numbers for one table, settings and seed."""

# Raise this with any change to the numbers that a released fit gives. Then add the previous version
# to `EARLIER_SOLVERS`, keep its description in the methods text, and raise the stored formats.
SOLVER_VERSION = 2
# Results of the first solver do not record a version.
FIRST_SOLVER = 1
FIRST_DEFAULT_STARTS = 8
EARLIER_SOLVERS = {FIRST_SOLVER: "Alto 0.1.0"}


def solver_params(solver: int) -> dict[str, int]:
    """The task parameters that keep results of different solvers under different file names."""
    return {} if solver == FIRST_SOLVER else {"solver": solver}
