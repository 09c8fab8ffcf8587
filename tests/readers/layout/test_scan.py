import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from alto_core.readers.layout.scan import short_integers


@given(st.lists(st.text("0123456789/:.é ", max_size=6), min_size=1), st.integers(0, 1))
def test_short_integers_are_those_that_python_reads(cells, skip):
    values, whole = short_integers(pa.array(cells).slice(skip))
    expected = [int(cell) if cell.isdecimal() and len(cell) < 5 else None for cell in cells[skip:]]
    assert list(values) == [value or 0 for value in expected]
    assert list(whole) == [value is not None for value in expected]
