"""The one reader. It goes by what a file holds, never by its name."""

import re
from collections.abc import Iterator

from reelsift.errors import InvalidDataError
from reelsift.sources.tables import json_table, text
from reelsift.sources.tables.columns import Shape
from reelsift.sources.tables.file import File
from reelsift.sources.tables.sheet_table import SheetTable
from reelsift.sources.tables.table import Table
from reelsift.sources.tables.text_table import TextTable
from reelsift.sources.tables.typed_table import DeltaTable, ParquetTable

NETFLIX_BLOCK = re.compile(r"\d+:\s+\d+,\d,\d{4}-")


class OtherFormatError(InvalidDataError):
    """A file that surely holds data, so that reading the rest without it would mislead."""


def open_table(file: File, shape: Shape) -> Table:
    if file.sheet:
        return SheetTable(file, shape)
    if file.path.is_dir():
        return DeltaTable(file, shape)
    if file.signature.startswith(b"PAR1"):
        return ParquetTable(file, shape)
    if file.signature.startswith(b"SQLite format 3"):
        raise InvalidDataError(
            f"{file.name} is a database. Give it as sqlite:///PATH, with `table`."
        )
    if file.signature.startswith(b"PK\x03\x04"):
        raise InvalidDataError(f"{file.name} is a zip. Unzip it, or give it as the source itself.")
    head = text.head(file.path, file.encoding)
    if NETFLIX_BLOCK.match(head):
        raise OtherFormatError(
            f"{file.name} is in the Netflix Prize's blocks, which reelsift cannot read. "
            "Rewrite it as a table, with the film's id on every line."
        )
    if json_table.START.match(head):
        return json_table.JsonTable(file, shape, head)
    return TextTable(file, shape)


def matching(files: list[File], shape: Shape) -> Iterator[Table]:
    for file in files:
        try:
            yield open_table(file, shape)
        except OtherFormatError:
            raise
        except InvalidDataError:
            continue
