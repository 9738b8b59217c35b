import pytest

from reelsift.movies.data import cast
from reelsift.movies.data.census import Census
from reelsift.movies.data.csr import DAY
from reelsift.movies.data.describe import describe, histogram

RANGE = {"min_rating": 0.5, "max_rating": 5.0}


@pytest.fixture
def cast_rows(spark):
    def cast_rows(*rows, **options):
        rows = [(*row, None, None)[:6] for row in rows]
        loaded = spark.createDataFrame(
            [("r.csv", 0, line, None, *row) for line, row in enumerate(rows, start=1)],
            "file string, file_order int, line long, fault string, user_id string, item_id string, "
            "rating string, timestamp string, event string, weight string",
        )
        return cast.cast(cast.settled(loaded, max_time=1000, **RANGE, **options), **options)

    return cast_rows


def test_half_stars_stay_and_ids_stay_text(cast_rows):
    users = ["2147483648", "007", "7", "u-a"]

    ratings = cast.counting(cast_rows(*[(user, "034545104X", "3.5", None) for user in users]))

    assert set(ratings.collect()) == {(user, "034545104X", 3.5, 1, None) for user in users}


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
        ("a", "sound", "4", "soon"),
        ("a", "sound", "4", "30", None, "heavy"),
    )

    counted = dict(cast.counting(ratings).select("item_id", "rating").collect())

    assert counted == {"once": 2, "latest": 5, "last line": 4, "sound": 3}


@pytest.mark.usefixtures("as_small_or_large")
def test_every_unrated_watch_counts_beside_a_rating(cast_rows):
    rows = cast_rows(("a", "x", None, "1"), ("a", "x", "4", "2"), ("a", "x", None, "3"))

    assert cast.counting(rows).count() == 3


def test_an_event_weighs_its_kind_times_its_strength(cast_rows):
    rows = [("a", "x", None, "1", *row) for row in [(" Buy", "2"), ("view", None), ("x", "1")]]

    events = cast_rows(*rows, event_weights={"buy": 5, "VIEW": 1})

    found = events.orderBy("line").select("weight", "unknown_event").collect()
    assert found == [(10, None), (1, None), (None, "x")]


def test_a_window_keeps_the_last_days_and_rows_without_a_time(spark):
    times = [0, 8 * DAY, 10 * DAY, None, 99 * DAY]  # the last is in the future
    loaded = spark.createDataFrame(
        [(None if time is None else str(time),) for time in times], "timestamp string"
    )

    kept = cast.within(loaded, days=2, max_time=20 * DAY)

    assert kept.collect() == loaded.collect()[1:]


def test_describe_counts_repeats_but_leaves_them_out(cast_rows):
    ratings = cast_rows(("a", "x", "1", "1"), ("a", "x", "2.5", "2"), ("b", "x", "4.5", "9"))

    assert describe(ratings, Census.of(ratings), **RANGE) == {
        "data": {"rows": 2, "users": 2, "items": 1, "mean_rating": 3.5},
        "description": {
            "histogram": {"2.5": 1, "4.5": 1},
            "unrated": 0,
            "kinds": {},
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
