import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelsift.movies.data import shuffle
from reelsift.movies.data.layout import PARTS, Layout, Stage
from reelsift.movies.data.split import METHODS, split
from reelsift.movies.engine.workers import in_turn

SCHEMA = "user_id string, item_id string, rating double, timestamp long"


@pytest.fixture(scope="module")
def laid_out(spark, tmp_path_factory):
    def laid_out(rows, method, share=0.2, partitions=1):
        ratings = spark.createDataFrame(rows, SCHEMA).repartition(partitions)
        layout = Layout(tmp_path_factory.mktemp("blocks"))
        queued, cut = split(ratings, method, share, 0)
        shuffle.into_blocks(queued, ratings.limit(0), layout, cores=1)
        cut.apply(layout, in_turn)
        return layout

    return laid_out


def parts(layout):
    """Each rating's user, film and part, in order of user and film."""
    tuning, testing = layout.ratings(Stage.TUNING), layout.ratings(Stage.TESTING)
    blocks = tuning.history(0), tuning.held_out(0), testing.held_out(0)
    return sorted(
        (user, film, part)
        for part, block in zip(PARTS, blocks, strict=True)
        for user, film in zip(
            layout.users.texts(block.owners), layout.items.texts(block.indices), strict=True
        )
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
def test_splits_partition_the_rows_whatever_their_order(laid_out, method, times, share):
    rows = [(*pair, 3.0, time) for pair, time in times.items()]

    in_order = parts(laid_out(rows, method, share))
    shuffled = parts(
        laid_out(random.Random(0).sample(rows, len(rows)), method, share, partitions=8)
    )

    assert in_order == shuffled
    assert [row[:2] for row in in_order] == sorted(times)


def test_latest_holds_out_each_users_last_ratings(laid_out):
    rows = [("a", f"{i:02}", 3.0, i) for i in range(10)] + [("b", "00", 3.0, 99)]

    found = [part for *_, part in parts(laid_out(rows, "latest"))]

    assert found == ["train"] * 7 + ["validation"] + ["test"] * 2 + ["train"]


def test_users_with_few_ratings_still_give_one_to_each_part(laid_out):
    rows = [("a", f"{i}", 3.0, i) for i in range(4)]

    found = [part for *_, part in parts(laid_out(rows, "latest"))]

    assert found == ["train", "train", "validation", "test"]


def test_time_puts_all_training_before_all_testing_and_counts_cold_users(laid_out):
    early = [("a", f"{i:02}", 3.0, 946_684_800 + i) for i in range(80)]
    late = [("b", f"{i:02}", 3.0, 1_577_836_800 + i) for i in range(20)]

    layout = laid_out(early + late, "time")

    in_time = [part for *_, part in parts(layout)]
    assert in_time == ["train"] * 64 + ["validation"] * 16 + ["test"] * 20
    assert layout.sizes() == ({"train": 64, "validation": 16, "test": 20}, 1)


def test_random_holds_out_about_its_share(laid_out):
    rows = [(str(i % 50), str(i), 3.0, None) for i in range(10_000)]

    counted, _ = laid_out(rows, "random").sizes()

    assert counted == pytest.approx({"train": 6400, "validation": 1600, "test": 2000}, rel=0.06)
