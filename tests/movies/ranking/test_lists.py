import tracemalloc
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reelsift.movies.ranking.item_index import ItemIndex
from reelsift.movies.ranking.lists import NONE, top, top_of_chart
from tests.movies.making import history


@st.composite
def cases(draw):
    """Small whole numbers, so that scores are exact and often tie."""
    films, users = draw(st.sampled_from([1, 2, 9, 40, 700])), draw(st.integers(1, 5))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    viewers, items = (rng.integers(-2, 3, (n, 3)).astype(np.float32) for n in (users, films))
    counts = draw(st.lists(st.integers(0, films), min_size=users, max_size=users))
    allowed = rng.random(films) < draw(st.sampled_from([0, 0.5, 1]))
    seen = [rng.permutation(films)[:count] for count in counts]
    return viewers, items, seen, draw(st.integers(1, 12)), allowed


def by_sorting(scores, seen, n, allowed):
    eligible = set(np.flatnonzero(allowed)) - set(seen)
    best = sorted(eligible, key=lambda film: (-scores[film], film))[:n]
    return best + [NONE] * (min(n, len(scores)) - len(best))


@given(cases())
def test_lists_are_unrated_distinct_full_and_break_ties_by_index(case):
    viewers, items, seen, n, allowed = case

    lists = top(viewers, ItemIndex.of(items), history(*seen), n, allowed)

    scores = viewers @ items.T
    assert lists.tolist() == [
        by_sorting(*user, n, allowed) for user in zip(scores, seen, strict=True)
    ]


@given(cases())
def test_a_chart_gives_the_same_lists_without_a_product(case):
    _, items, seen, n, allowed = case

    lists = top_of_chart(items[:, 0], history(*seen), n, allowed)

    assert lists.tolist() == [by_sorting(items[:, 0], films, n, allowed) for films in seen]


@given(st.integers(0, 999), st.integers(1, 12))
def test_skipping_the_long_tail_changes_no_list(seed, n):
    draw, films = np.random.default_rng(seed), 2500
    fame = draw.lognormal(0, 1.5, (films, 1))
    tastes, chart = fame * draw.integers(-2, 3, (films, 3)), -draw.integers(20, size=(films, 1))
    items = np.hstack([tastes.round(), chart, draw.integers(-1, 2, (films, 2))]).astype(np.float32)
    viewers = draw.integers(-3, 4, (6, 6)).astype(np.float32)
    viewers[:, 3] = 1
    # The keenest has rated every film that is scored first.
    seen = [np.argsort(-fame[:, 0])[:count] for count in (0, 3, 30, 300, 600, films - 5)]
    allowed = draw.random(films) < 0.95

    with patch("reelsift.movies.ranking.lists.VIEWERS_AT_ONCE", 2):
        lists = top(viewers, ItemIndex.of(*np.hsplit(items, [3, 4])), history(*seen), n, allowed)

    scores = viewers @ items.T
    assert lists.tolist() == [
        by_sorting(*user, n, allowed) for user in zip(scores, seen, strict=True)
    ]


def test_faint_viewers_beside_strong_ones_take_no_more_memory():
    draw = np.random.default_rng(0)
    index = ItemIndex.of(draw.normal(size=(4000, 64)).astype(np.float32))
    viewers = (draw.normal(size=(100, 64)) * np.logspace(-8, 0, 100)[:, None]).astype(np.float32)

    tracemalloc.start()
    top(viewers, index, history(*[[]] * 100), 10)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 10e6  # to score every film again for the faint ones would take 100 MB


def test_a_list_is_the_same_alone_as_among_many(monkeypatch):
    monkeypatch.setattr("reelsift.movies.ranking.lists.VIEWERS_AT_ONCE", 64)
    draw = np.random.default_rng(0)
    # Films that differ only by rounding, which a product of another shape rounds another way.
    items = (draw.normal(size=64) + draw.normal(0, 1e-7, (300, 64))).astype(np.float32)
    viewers = draw.normal(size=(150, 64)).astype(np.float32)
    seen = history(*draw.integers(300, size=(150, 20)))

    together = top(viewers, ItemIndex.of(items), seen, 10)

    alone = [
        top(viewers[[user]], ItemIndex.of(items), seen.take([user]), 10)[0] for user in range(150)
    ]
    assert (together == alone).all()
