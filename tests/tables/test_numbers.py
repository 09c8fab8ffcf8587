import pytest

from tests.readers.helpers import cells


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('sample,a,b\nx,"1,200","12,345,678"', [1200, 12345678]),
        ('sample,a,b\nx,"1,200","0,500"', [1.2, 0.5]),
        ('sample,a,b\nx,"1,200","1,25"', [1.2, 1.25]),
        ("sample;a;b\nx;1,200;3", [1.2, 3]),
        ("sample;a;b\nx;1.5;3", [1.5, 3]),
        ("sample,a,b\nx,1.200,0.125", [1.2, 0.125]),
        ("sample,a,b\nx,1.200,3.125", [1.2, 3.125]),
        ("sample,a,b\nx,1.125,3000", [1.125, 3000]),
    ],
)
def test_commas_and_points_are_read_by_all_the_numbers(rows, expected, read_text):
    assert cells(read_text(rows)) == [expected]
