"""The slow computations of an analysis, a module for each kind of task.

Each has `compute(analysis, params, checkpoint) -> Arrays`, which a worker calls, and a function
that asks the analysis for its tasks and puts their arrays back together.
"""
