from itertools import combinations, pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alto_core import TopicModel, align_topics


def positions_of(alignment):
    return [rows.to_numpy() for _, rows in alignment.topics.groupby("m", sort=False)["position"]]


def count_crossing(alignment, positions):
    total = 0
    for (one, left), (other, right) in pairwise(zip(alignment.models, positions, strict=True)):
        edges = np.ndenumerate(alignment.matrix(one.name, other.name))
        for ((i, j), first), ((u, v), second) in combinations(edges, 2):
            total += first * second * ((left[i] - left[u]) * (right[j] - right[v]) < 0)
    return total


def hard_model(name, labels):
    k = max(labels) + 1
    return TopicModel(name, np.eye(k)[labels], np.eye(k, 8))


@given(st.lists(st.integers(1, 5), min_size=1, max_size=4), st.integers(0, 99))
def test_crossing_is_that_of_the_positions(draw_models, ks, seed):
    alignment = align_topics(draw_models(ks, seed=seed))
    positions = positions_of(alignment)
    assert [sorted(column) for column in positions] == [list(range(1, k + 1)) for k in ks]
    assert alignment.crossing == pytest.approx(count_crossing(alignment, positions))


def test_a_small_alignment_gets_the_best_of_all_orders(draw_models):
    alignment = align_topics(draw_models([2, 3, 4]))
    every = product(*(permutations(range(k)) for k in (2, 3, 4)))
    assert alignment.crossing == pytest.approx(min(count_crossing(alignment, p) for p in every))


def test_no_move_of_one_topic_lowers_the_crossing(draw_models):
    alignment = align_topics(draw_models([4, 5, 6]))
    positions = positions_of(alignment)
    for m, column in enumerate(positions):
        for topic, gap in product(range(len(column)), range(len(column) + 1)):
            moved = column.astype(float)
            moved[topic] = gap + 0.5
            others = [*positions[:m], moved, *positions[m + 1 :]]
            assert count_crossing(alignment, others) >= alignment.crossing - 1e-9


@given(st.permutations(range(4)), st.permutations(range(8)))
def test_a_tree_is_drawn_without_crossing(middle, leaves):
    leaf = np.repeat(np.arange(8), np.arange(1, 9))
    labels = leaf // 4, np.array(middle)[leaf // 2], np.array(leaves)[leaf]
    assert align_topics(map(hard_model, "abc", labels)).crossing == 0


def test_heavy_topics_go_on_top_where_crossing_is_equal():
    root, leaves = hard_model("a", [0] * 10), hard_model("b", [0, 1, 1, 1, 1, 2, 2, 3, 3, 3])
    assert positions_of(align_topics([leaves]))[0].tolist() == [4, 1, 3, 2]
    assert positions_of(align_topics([root, leaves]))[1].tolist() == [4, 1, 3, 2]


def test_a_path_stays_together_where_crossing_is_equal():
    # The heaviest and lightest topics of the first model merge in the second.
    split, merged = hard_model("a", [0, 0, 0, 1, 1, 2]), hard_model("b", [0, 0, 0, 1, 1, 0])
    assert positions_of(align_topics([split, merged]))[0].tolist() == [1, 3, 2]
