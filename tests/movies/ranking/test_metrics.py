import numpy as np
import pytest

from reelsift.movies.engine.top_k import NONE
from reelsift.movies.evaluation.comparison import compare
from reelsift.movies.ranking import metrics
from tests.movies.making import history


@pytest.mark.parametrize(
    ("picks", "likes", "ndcg", "precision", "recall"),
    [
        ([1, 2, 3], [2, 1], 1, 0.2, 1),
        ([1, 2, 3], [9], 0, 0, 0),
        ([1, 2, 3], [3], 0.5, 0.1, 1),
        ([1, 2, 3], [1, 3, 9], 1.5 / (1.5 + 1 / np.log2(3)), 0.2, 2 / 3),
        (range(10), range(40), 1, 1, 0.25),
        (range(11), [10], 0, 0, 0),
    ],
)
def test_one_list(picks, likes, ndcg, precision, recall):
    liked = history(likes)

    hit = metrics.hits(np.array([picks]), liked)

    assert metrics.ndcg(hit, liked.counts) == pytest.approx([ndcg])
    assert metrics.precision(hit) == pytest.approx([precision])
    assert metrics.recall(hit, liked.counts) == pytest.approx([recall])


def test_a_user_without_a_list_counts_as_zero():
    liked = history([0], [0])

    hit = metrics.hits(np.array([[0, 1], [NONE, NONE]]), liked)

    assert metrics.ndcg(hit, liked.counts).mean() == 0.5


@pytest.mark.parametrize("users", [400, 40_000])
def test_the_bootstrap_interval_is_two_standard_errors_wide_each_way(users):
    gaps = np.random.default_rng(0).normal(0, 0.2, users)

    comparison = compare(0.5 + gaps, np.full(users, 0.5), "a baseline")

    assert comparison.high - comparison.low == pytest.approx(3.92 * 0.2 / users**0.5, rel=0.15)
    assert comparison.low < gaps.mean() < comparison.high
