import gzip
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.errors import InvalidDataError, ReelsiftError, UsageError
from reelsift.sources import ratings

ROLES = ("user_id", "item_id", "rating", "timestamp")
ROWS = [("1", "10", "4", "964982703"), ("é", "30", "3.5", "1064981247")]
BODY = "1,10,4,964982703\né,30,3.5,1064981247\n"
CSV = f"userId,movieId,rating,timestamp\n{BODY}"
SPELLINGS = {
    "header": CSV,
    "no header": BODY,
    "tabs": BODY.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "double colons": BODY.replace(",", "::"),
    "aligned with spaces": "  1  10    4   964982703 \n  é  30  3.5  1064981247 \n",
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CSV.replace("3.5", '"3,5"'),
    "padded and quoted": CSV.replace(",", ", ").replace(
        "10, 4, 964982703", '"10" , 4, "964982703" '
    ),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "byte order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "other names and order": "Date ,STARS (1-5),x,Film,Customer ID\n"
    "964982703,4,,10,1\n1064981247,3.5,,30,é",
    "pandas index": ",user,item,rating,ts\n0,1,10,4,964982703\n1,é,30,3.5,1064981247\n",
    "titles": f"Ratings, May 2024\n\n# exported by user admin\n{CSV}",
    "title, no header": f"Ratings,,,\n{BODY}",
    "separator hint": "sep=;\n" + CSV.replace(",", ";"),
    "trailing separators": CSV.replace("\n", ",\n") + ",,,,\n \n",
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_rows(load_ratings, content):
    assert load_ratings(content).rows(*ROLES, "fault") == [(*row, None) for row in ROWS]


def test_what_was_assumed_is_noted(load_ratings):
    content = "Ratings\n\nuser,item,rating,seen,\nZoë,7,4,today,\n".encode("cp1252")

    assert load_ratings(content).loaded.warnings == [
        "data.csv: skipped 1 line(s) of titles above the table.",
        "data.csv: read the text as Windows-1252. If that is wrong, set `encoding`.",
        "data.csv: did not use the column(s) 'seen'.",
    ]


def test_ids_stay_text(load_ratings):
    users = ["2147483648", "007", "7", "7.0", "u-a", "NA"]
    result = load_ratings("".join(f"{user},034545104X,4\n" for user in users))

    assert result.rows(*ROLES) == [(user, "034545104X", "4", None) for user in users]


def test_a_column_of_ids_written_as_floats_loses_its_points(load_ratings):
    assert load_ratings("1.0,10.0,4.0\n2.0,30.0,3.0\n").rows(*ROLES[:3]) == [
        ("1", "10", "4.0"),
        ("2", "30", "3.0"),
    ]


@pytest.mark.parametrize(
    ("written", "plain"),
    [("7.0", "7"), ("1e+05", "100000"), ("1.2345678901E10", "12345678901"), ("12e4", "12e4")],
)
def test_an_id_is_the_same_in_a_part_that_took_it_for_a_float(load_ratings, written, plain):
    parts = {"day-1.csv": f"{plain},1,4\n", "day-2.csv": f"{written},2,4\n"}

    assert load_ratings(parts).column("user_id") == [plain, plain]


@pytest.mark.parametrize("kind", [pa.decimal128(38, 10), pa.float64()])
def test_typed_ids_are_plain(load_ratings, tmp_path, kind):
    users = pa.array([0, 1, 12345678901]).cast(kind)
    pq.write_table(pa.table({"user": users, "item": [1, 2, 3]}), tmp_path / "typed")

    assert load_ratings(tmp_path / "typed").column("user_id") == ["0", "1", "12345678901"]


@pytest.mark.parametrize("rounded", ["1.23457E+11", "1.2345678901234568e+17"])
def test_ids_that_have_lost_digits_are_refused(load_ratings, rounded):
    with pytest.raises(InvalidDataError, match="has lost digits"):
        load_ratings(f"user,item,rating\n{rounded},1,4\n")


def test_the_order_of_columns_without_a_header_is_a_warning(load_ratings):
    [warning] = load_ratings("B007,A1,4\n").loaded.warnings

    assert "1 as users (such as B007), 2 as films (such as A1)" in warning
    assert "user_column=2 and item_column=1" in warning
    assert not load_ratings("B007,A1,4\n", user_column=2, item_column=1).loaded.warnings


@pytest.mark.parametrize(
    "content",
    [
        "ham\tSecret time\nspam\tWin a secret film\nham\tOk\n",
        "v1,v2\nham,What time is the secret movie\nspam,secret user\n",
        "secret film at six\nthe secret is out\n",
    ],
)
def test_messages_taken_for_ratings_are_not_quoted(load_ratings, content):
    with pytest.raises(InvalidDataError) as caught:
        load_ratings(content)

    assert "secret" not in str(caught.value).lower()


def test_bad_rows_are_kept_as_written_with_their_lines(load_ratings):
    result = load_ratings(
        'user,item,rating\n1,2,abc\n\n1,3\n"a\nb",4,NaN\n1,5,3,5\n1,"6,4\n1,,"1,234"\n'
    )

    assert result.rows("line", "item_id", "rating", "fault") == [
        (2, "2", "abc", None),
        (4, "3", None, "has 2 fields, not 3"),
        (5, "4", "NaN", None),
        (7, "5", "3", "has 4 fields, not 3"),
        (8, '"6', "4", "has a quote that is not closed"),
        (9, None, "1,234", None),
    ]
    assert (result.loaded.rows, result.loaded.blank_rows) == (6, 1)


@pytest.mark.parametrize("first", ["1,10,abc", "1,10", "ann,up,"])
def test_a_bad_first_row_is_not_taken_for_a_header(load_ratings, first):
    assert load_ratings(f"{first}\nbob,up,3\neve,up,5\n").column("line") == [1, 2, 3]


def test_lines_stay_true_across_blocks(load_ratings, small_blocks):
    lines = [f"{line},7,3" for line in range(1, 401)]
    lines[99], lines[199], lines[299:301] = "", "200,7", ['300,"7', '",3']

    result = load_ratings("\r\n".join(lines))

    assert result.rows("line", "user_id") == [
        (line, str(line)) for line in range(1, 401) if line not in (100, 301)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(load_ratings, small_blocks, encoding):
    content = "1,2,3\n" * 500 + "Zoë,Amélie,4\n" * 100

    assert load_ratings(content.encode(encoding)).column("user_id")[-1] == "Zoë"


def test_bytes_of_another_encoding_are_refused_by_line(load_ratings, small_blocks):
    with pytest.raises(InvalidDataError, match=r"Line 201 .* not valid utf_8"):
        load_ratings("Zoë,2,3\n".encode() * 200 + "Zoë,2,3\n".encode("cp1252"))


def test_damaged_utf_8_is_warned_of_and_found_by_naming_the_encoding(load_ratings):
    damaged = "Zoë,2,3\n".encode() * 2 + b"Zo\xeb,2,3\n"

    assert "Windows-1252" in load_ratings(damaged).loaded.warnings[-1]
    with pytest.raises(InvalidDataError, match=r"Line 3 .* not valid utf-8"):
        load_ratings(damaged, encoding="utf-8")


def test_the_encoding_can_be_set(load_ratings):
    assert load_ratings("Юля,2,3".encode("cp1251"), encoding="cp1251").column("user_id") == ["Юля"]
    with pytest.raises(InvalidDataError, match="set `encoding`"):
        load_ratings("Юлия,Сталкер,5\n".encode("cp1251") * 9)
    with pytest.raises(UsageError, match="no encoding 'klingon'"):
        load_ratings(CSV, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (
            "what,Who?,how\n10,1,4\n",
            {"user_column": "who", "item_column": "what", "rating_column": "HOW"},
        ),
        ("what,who,how\n10,1,4\n", {"user_column": 2, "item_column": 1, "rating_column": 3}),
        ("10,1,4\n", {"user_column": 2, "item_column": 1}),
        ("item,user,rating,mine\n10,1,5,4\n", {"rating_column": "mine"}),
    ],
)
def test_settings_choose_columns_by_name_or_number(load_ratings, content, settings):
    assert load_ratings(content, **settings).rows(*ROLES[:3]) == [("1", "10", "4")]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (
            "user,item,time\n1,2,3\n",
            {"feedback": "ratings"},
            "no rating column among 'user', 'item', 'time'.*rating_column",
        ),
        ("what,who,how\n10,1,4\n", {}, "no user_id column.*user_column"),
        (
            "1,10,964982703\n",
            {"user_column": 1, "item_column": 2, "feedback": "ratings"},
            "no rating",
        ),
        (CSV, {"user_column": 2, "item_column": 2}, "no column '2'"),
        (CSV, {"time_column": "seen"}, "no column 'seen'"),
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        (bytes(range(256)), {}, "Save it as CSV"),
        (gzip.compress(CSV.encode())[:-9], {}, "incomplete gzip"),
        (b"PAR1 and no more", {}, "cannot be read as a Parquet table"),
    ],
)
def test_what_is_no_table_of_ratings_gets_a_sentence(load_ratings, content, settings, message):
    with pytest.raises(InvalidDataError, match=message):
        load_ratings(content, **settings)


def test_a_header_alone_loads_as_no_rows(load_ratings):
    result = load_ratings("userId,movieId,rating\n")

    assert (result.loaded.rows, result.table("loaded")) == (0, [])


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(2024, 1, 31)], pa.timestamp("ns")),
        pa.array([datetime(2024, 1, 31, tzinfo=UTC)], pa.timestamp("ms", "Asia/Tokyo")),
        pa.array([date(2024, 1, 31)]),
        pa.array([1706659200000]),
        pa.array([1706659200.0]),
    ],
)
@pytest.mark.parametrize("stars", [pa.array([3.5], pa.float32()), pa.array([Decimal("3.5")])])
def test_typed_parquet_is_spelt_out(load_ratings, tmp_path, times, stars):
    films = pa.array(["007"]).dictionary_encode()
    table = pa.table({"Date": times, "stars": stars, "film": films, "user": [2**40], "x": [[1]]})
    pq.write_table(table, tmp_path / "any name")

    assert load_ratings(tmp_path / "any name").rows("line", *ROLES) == [
        (1, str(2**40), "007", "3.5", "1706659200")
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("item_id,user_id\nb,007\n", [("007", "b", None)]),
        ("007,b\n", [("007", "b", None)]),
        ("007,b,2001-09-09T01:46:40Z\n7,b,\n", [("007", "b", 10**9), ("7", "b", None)]),
        ("007\tb\t4\t1000000000\n", [("007", "b", 10**9)]),
        ("user,item\n", []),
    ],
)
def test_pairs_to_predict(save, content, expected):
    assert [
        tuple(row.values()) for row in ratings.read_pairs(save(content)).to_pylist()
    ] == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Title;Your Rating\nHeat (1995);4,5\n", ("Heat (1995)", 4.5, None)),
        ("Heat (1995),4.5\n", ("Heat (1995)", 4.5, None)),
        ("6,4.5,1000000000\n", ("6", 4.5, 10**9)),
        ("me,6,4.5\n", ("6", 4.5, None)),
        ("userId,movieId,title,rating\nme,6,Heat,4.5\n", ("6", 4.5, None)),
    ],
)
def test_ones_own_ratings(save, content, expected):
    assert [tuple(row.values()) for row in ratings.read_own(save(content)).to_pylist()] == [
        (*expected, None)
    ]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (ratings.read_own, "item,rating\n1,4\n2,NaN\n", "Line 3 .* rating 'NaN'"),
        (ratings.read_pairs, "user,item\n1,\n", "Line 2 .* no item_id"),
        (ratings.read_pairs, "user,item\n1,2,3\n", "Line 2 .* 3 fields, not 2"),
        (ratings.read_pairs, "user,item,time\n1,2,soon\n", "Line 2 .* timestamp 'soon'"),
        (ratings.read_pairs, "user,thing\nann,up\n", "no item_id column"),
        (ratings.read_pairs, "who,what\n1,2\n", "no user_id column"),
        (ratings.read_pairs, "who,what\nu1,f1\nu2,f2\n", "no user_id column"),
    ],
)
def test_a_query_refuses_a_bad_row(save, read, content, message):
    with pytest.raises(InvalidDataError, match=message):
        read(save(content))


def test_a_query_names_a_missing_file(tmp_path):
    with pytest.raises(ReelsiftError, match=r"Cannot read .*No such file"):
        ratings.read_pairs(tmp_path / "pairs.csv")
