import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.errors import ReelsiftError, UsageError
from reelsift.exports import export

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1"]
PLAIN = ["007", "-5", 'Léon, "the"\nProfessional', "a=b"]
TABLE = pa.table({"title": FORMULAS + PLAIN, "stars": [-1.5] * 10})


def test_csv_keeps_formulas_as_text_and_all_else_as_it_is(tmp_path):
    target = tmp_path / "new folder" / "lists.CSV"

    assert export(TABLE.to_reader(3), str(target)) == 10

    with target.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["title"] for row in rows] == [f"'{text}" for text in FORMULAS] + PLAIN
    assert {row["stars"] for row in rows} == {"-1.5"}


def test_parquet_is_exact(tmp_path):
    export(TABLE.to_reader(3), str(tmp_path / "lists.parquet"))

    assert pq.read_table(tmp_path / "lists.parquet") == TABLE


@pytest.mark.parametrize("name", ["lists.csv", "lists.parquet"])
def test_an_export_that_fails_midway_leaves_the_old_file(tmp_path, name):
    def batches():
        yield from TABLE.to_batches()
        raise ReelsiftError("The release is damaged.")

    (tmp_path / name).write_text("old")
    with pytest.raises(ReelsiftError, match="damaged"):
        export(pa.RecordBatchReader.from_batches(TABLE.schema, batches()), str(tmp_path / name))

    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


def test_a_target_that_cannot_be_written_gets_a_sentence(tmp_path):
    (tmp_path / "lists.csv").mkdir()
    with pytest.raises(ReelsiftError, match=r"Cannot write .*Is a directory"):
        export(TABLE.to_reader(), str(tmp_path / "lists.csv"))
    with pytest.raises(UsageError, match=r"\.csv or \.parquet"):
        export(TABLE.to_reader(), str(tmp_path / "lists.xlsx"))
