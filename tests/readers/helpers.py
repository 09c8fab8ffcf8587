"""One small table, which every format's tests write and read back."""

import numpy as np

COUNTS = np.array([[1, 0, 3], [4, 5, 0]])


def cells(table):
    return table.counts.toarray().tolist()


def check(table):
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)
    assert (list(table.samples), list(table.features)) == (["x", "y"], ["a", "b", "c"])


def tabs(text):
    """Spaces as tabs, and tildes as spaces."""
    return text.replace(" ", "\t").replace("~", " ")
