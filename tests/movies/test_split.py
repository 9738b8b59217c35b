import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelsift.movies.split import METHODS, sizes, split

SCHEMA = "user_id string, item_id string, rating double, timestamp long"


def parts(spark, rows, method, share=0.2, partitions=1):
    ratings = spark.createDataFrame(rows, SCHEMA).repartition(partitions)
    return sorted(
        (row.user_id, row.item_id, row.part) for row in split(ratings, method, share, 0).collect()
    )


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=4)
@given(
    times=st.dictionaries(
        st.tuples(st.sampled_from("abc"), st.integers(0, 40).map(str)),
        st.integers(0, 3),
        min_size=20,
    ),
    share=st.sampled_from([0.1, 0.29, 0.5]),
)
def test_splits_partition_the_rows_whatever_their_order(spark, method, times, share):
    rows = [(*pair, 3.0, time) for pair, time in times.items()]

    in_order = parts(spark, rows, method, share)
    shuffled = parts(spark, random.Random(0).sample(rows, len(rows)), method, share, partitions=8)

    assert in_order == shuffled
    assert [row[:2] for row in in_order] == sorted(times)


def test_latest_holds_out_each_users_last_ratings(spark):
    rows = [("a", f"{i:02}", 3.0, i) for i in range(10)] + [("b", "00", 3.0, 99)]

    found = [part for *_, part in parts(spark, rows, "latest")]

    assert found == ["train"] * 7 + ["validation"] + ["test"] * 2 + ["train"]


def test_users_with_few_ratings_still_give_one_to_each_part(spark):
    found = [part for *_, part in parts(spark, [("a", f"{i}", 3.0, i) for i in range(4)], "latest")]

    assert found == ["train", "train", "validation", "test"]


def test_time_puts_all_training_before_all_testing_and_counts_cold_users(spark):
    early = [("a", f"{i:02}", 3.0, 946_684_800 + i) for i in range(80)]
    late = [("b", f"{i:02}", 3.0, 1_577_836_800 + i) for i in range(20)]

    parted = split(spark.createDataFrame(early + late, SCHEMA), "time", 0.2, 0)

    in_time = [row.part for row in parted.orderBy("timestamp").collect()]
    assert in_time == ["train"] * 64 + ["validation"] * 16 + ["test"] * 20
    assert sizes(parted) == ({"train": 64, "validation": 16, "test": 20}, 1)


def test_random_holds_out_about_its_share(spark):
    ratings = spark.range(10_000).selectExpr(
        "string(id % 50) user_id", "string(id) item_id", "3.0d rating", "bigint(null) timestamp"
    )

    counted, _ = sizes(split(ratings, "random", 0.2, 0))

    assert counted == pytest.approx({"train": 6400, "validation": 1600, "test": 2000}, rel=0.06)
