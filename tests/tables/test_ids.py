import pytest

from tests.readers.helpers import cells


@pytest.mark.parametrize(
    "content",
    [
        "Type,x,y\nT[T>G]C,1,2\nA[C>A]A,3,4\n",
        "Type,Context,x,y\nT>G,TTC,1,2\nC>A,ACA,3,4\n",
        ",TTC>TGC,ACA>AAA\nx,1,3\ny,2,4\n",
        ",T.T.G.C,A.C.A.A\nx,1,3\ny,2,4\n",
        ",x,y\nTG T.C,1,2\nCA A.A,3,4\n",
        ",x,y\nG[A>C]A,1,2\nA[C>A]A,3,4\n",
    ],
)
def test_mutation_channels_have_one_spelling(content, read_text):
    table = read_text(content)
    assert (list(table.features), cells(table)) == (["T[T>G]C", "A[C>A]A"], [[1, 3], [2, 4]])
    assert table.feature_noun == "mutation channels"
