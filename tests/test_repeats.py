from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reelsift import repeats

SCHEMA, KEYS = "user string, film string, line int", ["user", "film"]


@pytest.fixture(scope="module", autouse=True)
def every_table_is_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(repeats, "FEW_ROWS", 0)
        yield


def table_of(spark, pairs):
    rows = [(*pair, line) for line, pair in enumerate(pairs)]
    return spark.createDataFrame(rows, SCHEMA).repartition(2)


@settings(max_examples=4)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9).map(str)), min_size=5))
@example([("a", "1"), ("a", "2"), ("1", "a")])
def test_exactly_the_rows_that_repeat_are_set_apart(spark, pairs):
    table, copies = table_of(spark, pairs), Counter(pairs)

    lone, rest = (sorted(r.line for r in part.collect()) for part in repeats.apart(table, KEYS))

    assert lone == [line for line, pair in enumerate(pairs) if copies[pair] == 1]
    assert rest == [line for line, pair in enumerate(pairs) if copies[pair] > 1]
    assert repeats.surely_none(table.select(KEYS)) == (not rest)


def test_with_too_many_repeats_to_list_no_row_is_taken_for_lone(spark, monkeypatch):
    monkeypatch.setattr(repeats, "MOST_LISTED", 2)
    table = table_of(spark, [("a", film) for film in "1122334"])

    assert [part.count() for part in repeats.apart(table, KEYS)] == [0, 7]


@pytest.mark.parametrize(("films", "is_disjoint"), [("334", True), ("23", False)])
def test_only_a_row_on_both_sides_keeps_two_tables_from_being_disjoint(spark, films, is_disjoint):
    one, other = (table_of(spark, [("a", film) for film in each]) for each in ("1122", films))

    assert repeats.surely_disjoint(one.select(KEYS), other.select(KEYS)) == is_disjoint
