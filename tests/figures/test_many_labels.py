from urllib.parse import parse_qs

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from alto_core.figures.style import percent, percents, sample_marks, text

IDS = st.text("aZ0_.-", min_size=1, max_size=130) | st.text("a <&%{é+\n", min_size=1, max_size=5)


@settings(derandomize=True, deadline=None)
@given(st.lists(IDS, max_size=3))
def test_many_samples_are_labelled_and_linked_as_each_would_be(ids):
    labels, links = sample_marks(pd.Index(ids, dtype=object))
    assert labels.tolist() == [text(id) for id in ids]
    assert [parse_qs(link[1:]) for link in links] == [{"sample": [id]} for id in ids]


def test_many_shares_are_written_as_each_would_be():
    edges = [0, 1e-9, 0.00099, 0.001, 0.0994, 0.0995, 0.1, 0.1346, 0.999, 1]
    shares = np.r_[edges, np.random.default_rng(0).random(1990) ** 4].reshape(-1, 2)
    assert percents(shares).tolist() == [list(map(percent, row)) for row in shares]
