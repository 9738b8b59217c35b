import threading
from itertools import count

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.sources.threads import MOST_THREADS, ahead


@given(st.lists(st.integers(), max_size=20))
def test_it_gives_what_map_gives(numbers):
    assert list(ahead(str, numbers)) == list(map(str, numbers))


def test_two_batches_are_worked_on_at_once_and_keep_their_order(monkeypatch):
    monkeypatch.setattr(pa, "cpu_count", lambda: 2)
    third_is_done = threading.Event()

    def work(place):
        if place == 2:
            third_is_done.set()
        return place, place != 1 or third_is_done.wait(30)

    assert list(ahead(work, range(3))) == [(0, True), (1, True), (2, True)]


@pytest.mark.parametrize(("taken", "most_read"), [(1, 1), (10, 10 + MOST_THREADS)])
def test_little_is_read_beyond_what_is_taken(taken, most_read):
    source = count()
    results = ahead(str, source)

    for _ in range(taken):
        next(results)

    assert next(source) <= most_read


def test_the_first_batch_to_fail_is_the_one_reported():
    with pytest.raises(ValueError, match="'x'"):
        list(ahead(int, "12xy"))
