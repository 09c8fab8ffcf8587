import numpy as np
import pytest
from scipy import sparse

from alto_core.tables.matrices import RowStacker, sums


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("kind", [np.int32, np.float32])
def test_sums_neither_overflow_nor_round(layout, kind):
    rng = np.random.default_rng(0)
    dense = (rng.integers(2**31, size=(900, 700)) * (rng.random((900, 1)) < 0.8)).astype(kind)
    for axis in (0, 1):
        np.testing.assert_array_equal(sums(layout(dense), axis), dense.sum(axis, dtype=float))


def test_a_stack_widens_its_numbers_when_fractions_come():
    slabs = [np.array([[0, 2**30 + 1]], np.int32), np.zeros((0, 2), np.int32), np.array([[0.5, 0]])]
    stack = RowStacker(2)
    for slab in [*slabs, slabs[0]]:
        stack.add(sparse.csr_array(slab))
    np.testing.assert_array_equal(stack.matrix().toarray(), np.vstack([*slabs, slabs[0]]))
