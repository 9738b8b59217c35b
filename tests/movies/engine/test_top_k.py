import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reelsift.movies.engine import top_k
from reelsift.movies.models import embeddings
from tests.movies.making import history


@st.composite
def cases(draw):
    """Small whole numbers, so that scores are exact and often tie."""
    items, users = draw(st.sampled_from([1, 2, 9, 40, 700])), draw(st.integers(1, 5))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    queries, vectors = (rng.integers(-2, 3, (n, 3)).astype(np.float32) for n in (users, items))
    counts = draw(st.lists(st.integers(0, items), min_size=users, max_size=users))
    allowed = rng.random(items) < draw(st.sampled_from([0, 0.5, 1]))
    seen = [rng.permutation(items)[:count] for count in counts]
    return queries, vectors, seen, draw(st.integers(1, 12)), allowed


def by_sorting(scores, seen, k, allowed):
    eligible = set(np.flatnonzero(allowed)) - set(seen)
    best = sorted(eligible, key=lambda item: (-scores[item], item))[:k]
    return best + [top_k.NONE] * (k - len(best))


@given(cases())
def test_a_search_is_unseen_distinct_full_and_breaks_ties_by_index(case):
    queries, vectors, seen, k, allowed = case
    pool = np.arange(len(vectors), dtype=np.int32)

    lists = embeddings.search(queries, pool, vectors, history(*seen), allowed, k)

    users = zip(queries @ vectors.T, seen, strict=True)
    assert lists.tolist() == [by_sorting(*user, k, allowed) for user in users]


@given(cases())
def test_a_chart_gives_the_same_lists_without_a_product(case):
    _, vectors, seen, k, allowed = case
    chart, users = np.argsort(-vectors[:, 0], kind="stable").astype(np.int32), history(*seen)
    lists = top_k.empty_lists(len(seen), k)

    top_k.of_chart(users.indptr, users.indices, chart, allowed, lists)

    assert lists.tolist() == [by_sorting(vectors[:, 0], items, k, allowed) for items in seen]
