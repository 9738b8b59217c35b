import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.errors import InvalidDataError
from reelsift.sources import ratings

ROLES = ("user_id", "item_id", "rating", "timestamp", "event", "weight")
TIME = "1600000000"


@pytest.mark.parametrize(
    ("content", "settings", "rest"),
    [
        ("user,item\n1,7\n", {}, (None, None, None)),
        ("1,7\n", {}, (None, None, None)),
        (f"1 7 {TIME}\n", {}, (TIME, None, None)),
        (f"1,7,view,{TIME}\n", {}, (TIME, "view", None)),
        (f"time;Action;item;user;plays\n{TIME};buy;7;1;2,5\n", {}, (TIME, "buy", "2.5")),
        ("user,item,store,minutes\n1,7,north,95\n", {}, (None, None, None)),
        ("user,item,a,b\n1,7,x,3\n", {"event_column": "a", "weight_column": "b"}, (None, "x", "3")),
        ("1,7,3\n", {"weight_column": 3}, (None, None, "3")),
        ("user,item,rating\n1,7,4\n", {"feedback": "events"}, (None, None, None)),
        (f"1,7,4,{TIME}\n", {"feedback": "events"}, (TIME, None, None)),
        ("user,item,ratng\n1,7,4\n", {"feedback": "events"}, (None, None, None)),
    ],
)
def test_rows_without_ratings_are_events(load_ratings, content, settings, rest):
    result = load_ratings(content, **settings)

    assert (result.loaded.feedback, result.rows(*ROLES)) == ("events", [("1", "7", None, *rest)])


@pytest.mark.parametrize("header", ["", "user,item,rating\n"])
def test_unrated_watches_stay_beside_ratings(load_ratings, header):
    spellings = ["", "NULL", "NA", "\\N", "4"]
    result = load_ratings(header + "".join(f"1,7,{rating}\n" for rating in spellings))

    assert (result.loaded.feedback, result.column("rating")) == ("ratings", [None] * 4 + ["4"])


@pytest.mark.parametrize(
    ("name", "values"), [("ratng", [4]), ("Sterne_score", [80]), ("note", [1, 3.5, 5])]
)
def test_a_column_that_may_hold_ratings_is_a_question(load_ratings, tmp_path, name, values):
    table = pa.table({"user": [1] * len(values), "item": [7] * len(values), name: values})
    pq.write_table(table, tmp_path / "typed")

    for source in (tmp_path / "typed", table.to_pandas().to_csv()):
        with pytest.raises(InvalidDataError, match=f"rating_column={name}.*feedback=events"):
            load_ratings(source)


def test_weights_need_a_column_of_kinds(load_ratings):
    with pytest.raises(InvalidDataError, match=r"no event column.*event_column"):
        load_ratings("user,item\n1,7\n", event_weights="view=1")


@pytest.mark.parametrize("titles", ["7,Heat\n8,Up\n", "7::Heat (1995)::Crime\n"])
def test_titles_beside_events_are_not_events(load_ratings, titles):
    result = load_ratings({"a.csv": "1,7\n1,8\n", "b.csv": titles})

    assert (result.loaded.files, result.table("items")[0]["item_id"]) == (["a.csv"], "7")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("title\nHeat\nBirds, The\n", [("Heat", None, None), ("Birds, The", None, None)]),
        ("Heat\nBirds, The\n", [("Heat", None, None), ("Birds, The", None, None)]),
        ("Name,Year\nHeat,1995\nUp,\n", [("Heat", None, 1995), ("Up", None, None)]),
        ("Name,Year,Rating\nHeat,1995,\nUp,2009,4\n", [("Heat", None, 1995), ("Up", 4, 2009)]),
    ],
)
def test_ones_own_films_need_no_ratings(save, content, expected):
    rows = ratings.read_own(save(content)).to_pylist()

    assert [(row["item"], row["rating"], row["year"]) for row in rows] == expected


def test_real_events(load_ratings, real_data):
    loaded = load_ratings(real_data / "sequences/beauty.csv.gz").loaded

    assert (loaded.feedback, loaded.rows) == ("events", 198_502)
