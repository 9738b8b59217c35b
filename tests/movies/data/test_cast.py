import pytest

from reelsift.movies.data import cast
from reelsift.movies.data.describe import describe, histogram

RANGE = {"min_rating": 0.5, "max_rating": 5.0}


@pytest.fixture
def cast_rows(spark):
    def cast_rows(*rows):
        loaded = spark.createDataFrame(
            [("r.csv", 0, line, None, *row) for line, row in enumerate(rows, start=1)],
            "file string, file_order int, line long, fault string, user_id string, item_id string, "
            "rating string, timestamp string",
        )
        return cast.cast(loaded, max_time=1000, **RANGE)

    return cast_rows


def test_half_stars_stay_and_ids_stay_text(cast_rows):
    users = ["2147483648", "007", "7", "u-a"]

    ratings = cast.counting(cast_rows(*[(user, "034545104X", "3.5", None) for user in users]))

    assert set(ratings.collect()) == {(user, "034545104X", 3.5, None) for user in users}


def test_values_that_will_not_cast_are_kept_as_written(cast_rows):
    ratings = cast_rows(("a", "x", "abc", "5"), ("a", "y", "NaN", "soon"))

    kept = ratings.orderBy("line").select("rating", "written_rating", "unread_time").collect()

    assert kept == [(None, "abc", None), (None, "NaN", "soon")]


@pytest.mark.usefixtures("as_small_or_large")
def test_the_latest_sound_rating_counts_else_the_last_line(cast_rows):
    ratings = cast_rows(
        ("a", "once", "2", "5"),
        ("a", "latest", "5", "20"),
        ("a", "latest", "1", "10"),
        ("a", "last line", "1", "10"),
        ("a", "last line", "4", "10"),
        ("a", "sound", "3", "10"),
        ("a", "sound", "7", "20"),
    )

    counted = dict(cast.counting(ratings).select("item_id", "rating").collect())

    assert counted == {"once": 2, "latest": 5, "last line": 4, "sound": 3}


def test_describe_counts_repeats_but_leaves_them_out(cast_rows):
    ratings = cast_rows(("a", "x", "1", "1"), ("a", "x", "2.5", "2"), ("b", "x", "4.5", "9"))

    assert describe(ratings, **RANGE) == {
        "data": {"rows": 2, "users": 2, "items": 1, "mean_rating": 3.5},
        "description": {
            "histogram": {"2.5": 1, "4.5": 1},
            "spread": 1.0,
            "repeats": 1,
            "first_time": 2,
            "last_time": 9,
        },
    }


def test_a_fine_scale_is_binned(spark):
    ratings = spark.range(101).selectExpr("double(id) as rating")

    bars = histogram(ratings, min_rating=0, max_rating=100)

    assert (len(bars), sum(bars.values()), bars["50"]) == (21, 101, 5)
