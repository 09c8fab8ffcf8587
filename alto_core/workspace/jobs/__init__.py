"""The queue of units to compute, and the worker that drains it."""
