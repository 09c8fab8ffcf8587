import pyarrow as pa
from hypothesis import example, given
from hypothesis import strategies as st

from alto_core.readers.layout.scan import sort_cells


@given(st.lists(st.text("0123456789/:é ", max_size=12), min_size=2), st.integers(0, 1))
@example(["0", "00", "007", " 5", "", "999999999", "2147483648", "4294967296"], 0)
def test_integers_are_those_that_python_reads(cells, skip):
    flat, cells = pa.array(cells).slice(skip), [cell.strip() for cell in cells[skip:]]
    numbers, piece = sort_cells(flat, len(cells), 0, False)
    assert list(numbers.toarray()[0]) == [int(cell) if cell.isdecimal() else 0 for cell in cells]
    assert numbers.data.all()
    assert piece.words.to_pylist() == [cell for cell in cells if cell and not cell.isdecimal()]
