"""Partitioned Parquet, Delta, JSON Lines and workbooks."""

import gzip
import json
from datetime import datetime

import deltalake
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.errors import InvalidDataError
from reelsift.sources import folders, ratings

ROLES = ("user_id", "item_id", "rating", "timestamp")
DAY = "1706659200"
TABLE = pa.table(
    {"user": [1, 2], "item": ["a", "b"], "rating": [4, 3.5], "date": ["2024-01-31"] * 2}
)
ROWS = [("1", "a", "4", DAY), ("2", "b", "3.5", DAY)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("by", [["date"], ["date", "user"], ["rating"]])
def test_partition_names_are_columns(load_ratings, tmp_path, by):
    pq.write_to_dataset(TABLE, tmp_path, by)

    result = load_ratings(tmp_path)

    assert (sorted(result.rows(*ROLES)), result.loaded.warnings) == (ROWS, [])


def test_a_date_may_be_split_over_folders_and_a_files_own_time_wins(load_ratings):
    day = "shop=north/year=2024/month=1/day=31"
    result = load_ratings({f"{day}/a.csv": "1,a,4\n", f"{day}/b.csv": "2,b,4,1706700000\n"})

    assert result.column("timestamp") == [DAY, "1706700000"]
    assert "and 1 more: did not use the column(s) 'shop'" in result.loaded.warnings[-1]


def test_parts_are_numbered_in_the_order_of_their_dates(load_ratings):
    files = {"ratings-2024-10-1.csv": "1,7,5\n", "ratings-2024-9-30.csv": "1,7,1\n"}

    assert load_ratings(files).rows("file_order", "rating") == [(0, "1"), (1, "5")]


@pytest.mark.parametrize(
    "configuration",
    [{}, {"delta.enableDeletionVectors": "true"}, {"delta.columnMapping.mode": "name"}],
    ids=["plain", "deletion vectors", "column mapping"],
)
def test_a_delta_table_gives_its_current_rows(load_ratings, fetch, tmp_path, configuration):
    lake = tmp_path / "lake/watch ed"
    deltalake.write_deltalake(lake, TABLE, partition_by=["date"], configuration=configuration)
    deltalake.DeltaTable(lake).delete("item = 'a'")

    for source in (lake, lake.parent, fetch(lake).path):
        assert load_ratings(source).rows(*ROLES) == ROWS[1:]
    assert [file.suffix for file in folders.files(fetch(lake).path)].count(".parquet") == 1


def test_a_delta_table_that_lacks_a_file_is_named(load_ratings, tmp_path):
    deltalake.write_deltalake(tmp_path, TABLE)
    next(tmp_path.glob("*.parquet")).unlink()

    with pytest.raises(InvalidDataError, match="cannot be read as a Delta table"):
        load_ratings(tmp_path)


def test_json_lines(load_ratings):
    lines = "".join(
        json.dumps(row | {"review": "Fine, really"}) + "\n" for row in TABLE.to_pylist()
    )

    assert load_ratings(gzip.compress(lines.encode())).rows("user_id", "timestamp") == [
        ("1", DAY),
        ("2", DAY),
    ]


def test_json_lines_keep_their_numbers_and_late_fields(load_ratings, small_blocks):
    lines = ['{"user": {"id": 12345678901234567891}, "item": 7}'] * 50
    lines += ["", '{"user": {"id": "a"}, "item": 7, "rating": 4.5}', '{"user": ']

    result = load_ratings("\n".join(lines))

    assert result.rows("line", "user_id", "rating", "fault")[49:] == [
        (50, "12345678901234567891", None, None),
        (52, "a", "4.5", None),
        (53, None, None, "is not a JSON object"),
    ]


def test_a_comment_above_json_lines_does_not_make_them_words(load_ratings):
    result = load_ratings('# exported\n{"user": 1, "item": 2}\n{"user": 3, "item": 4}\n')

    assert result.rows("user_id", "fault") == [
        (None, "is not a JSON object"),
        ("1", None),
        ("3", None),
    ]


@given(st.lists(st.tuples(st.sampled_from(["ham", "spam"]), st.text(min_size=1)), min_size=1))
def test_any_message_survives_json_lines(load_messages, rows):
    lines = (json.dumps({"label": label, "text": text}, ensure_ascii=False) for label, text in rows)

    assert load_messages("\n".join(lines)).rows("label", "text") == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(TABLE.to_pylist(), indent=1), "not one object a line"),
        ({"data_1.txt": "1:\n90,4,2005-09-06\n", "titles.csv": "1,2003,Up\n"}, "Netflix Prize"),
        ({"day-1.zip": b"PK\x03\x04\x14\0\x81"}, "is a zip. Unzip it"),
        (b"SQLite format 3\0", "sqlite:///"),
        (b"\xd0\xcf\x11\xe0 and no more", "cannot be read as a workbook"),
    ],
)
def test_what_cannot_be_read_is_named(load_ratings, content, message):
    with pytest.raises(InvalidDataError, match=message):
        load_ratings(content)


def test_a_workbooks_sheets_are_told_apart_like_files(load_ratings, tmp_path):
    day = datetime(2024, 1, 31)
    seen = [
        [],
        ["Export"],
        [None, *TABLE.column_names],
        [None, 1, "a", 4, day],
        [None, 2, "b", 3.5, day],
    ]
    path = workbook(tmp_path / "book", Films=[["id", "title"], ["a", 1917]], Seen=seen)

    result = load_ratings(path)

    assert result.rows("file", "line", *ROLES) == [
        ("book [Seen]", line, *row) for line, row in zip((4, 5), ROWS, strict=True)
    ]
    assert result.table("items")[0]["title"] == "1917"
    assert ratings.read_pairs(path)["item_id"].to_pylist() == ["a", "b"]


def test_table_chooses_a_sheet(load_messages, tmp_path):
    path = workbook(tmp_path / "book.xlsx", old=[["ham", "Hi"]], new=[["spam", "Win,\nnow"]])

    assert load_messages(path, table="new").rows("label", "text") == [("spam", "Win,\nnow")]
    with pytest.raises(InvalidDataError, match="Choose from old, new"):
        load_messages(path, table="newer")


def test_types_in_a_header_are_not_part_of_the_names(load_ratings):
    result = load_ratings(
        {
            "shop.inter": "user_id:token\titem_id:token\trating:float\n1\t7\t4\n",
            "shop.item": "item_id:token\tmovie_title:token_seq\tclass:token_seq\n7\tHeat\tCrime\n",
        }
    )

    assert (result.column("rating"), result.table("items")[0]["genres"]) == (["4"], ["Crime"])
