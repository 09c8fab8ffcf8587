from urllib.parse import parse_qs

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from alto_core.figures.style import sample_marks, text

IDS = st.text("aZ0_.-", min_size=1, max_size=130) | st.text("a <&%{é+\n", min_size=1, max_size=5)


@settings(derandomize=True, deadline=None)
@given(st.lists(IDS, max_size=3))
def test_many_samples_are_labelled_and_linked_as_each_would_be(ids):
    labels, links = sample_marks(pd.Index(ids, dtype=object))
    assert labels.tolist() == [text(id) for id in ids]
    assert [parse_qs(link[1:]) for link in links] == [{"sample": [id]} for id in ids]
