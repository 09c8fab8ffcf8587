from hypothesis import given
from hypothesis import strategies as st

from alto_core.figures.legend import plain
from alto_core.figures.shortening import wrapped
from alto_core.figures.style import text


@given(st.text("ab1 _<>&", max_size=100), st.integers(6, 40))
def test_a_wrapped_label_keeps_its_letters_within_the_limit(name, letters):
    lines = plain(wrapped(f"<b>{text(name)}</b>", letters)).split("\n")
    assert "".join(lines).replace(" ", "") == name.replace(" ", "")
    assert max(len(line.rstrip()) for line in lines) <= letters


def test_numbers_stay_with_their_names():
    assert wrapped("3 · Megasphaera, Gardnerella 2", 24) == "3 · Megasphaera,<br>Gardnerella 2"
    assert wrapped("Lactobacillus iners #2", 20) == "Lactobacillus<br>iners #2"
