"""What loading ratings and loading messages share: finding the tables, and storing their rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError, ReelsiftError
from reelsift.files import replacing
from reelsift.sources import folders
from reelsift.sources.tables.columns import Shape
from reelsift.sources.tables.parquet_table import ParquetTable
from reelsift.sources.tables.table import Table
from reelsift.sources.tables.text_table import TextTable

ROW_GROUP_BYTES = 16 << 20  # Spark gives a task whole row groups
DOCUMENT = re.compile(r"(readme|licen[cs]e)(\.txt)?|.*\.(md|rst|html?|pdf|sh|pl|py)", re.IGNORECASE)
ONLY_A_COUNT = re.compile(r"Read [\d,]+ (?!.*, skipping ).*")
MOST_NOTES = 10
SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Loaded:
    rows: int
    blank_rows: int
    files: list[str]
    columns: dict[str, str]  # role -> the header it was found under
    notes: list[str]
    settings: dict[str, Any] = field(default_factory=dict)  # what the layout shows of the edition
    feedback: str | None = None  # ratings or events; None for messages

    @property
    def warnings(self) -> list[str]:
        """The notes, less those that only count what was read."""
        return [note for note in self.notes if not ONLY_A_COUNT.fullmatch(note)]


class Source:
    """A file, or a folder of files that are told apart by what they hold."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.encoding = path, encoding
        files = folders.files(path)
        self.unread = [file for file in files if not DOCUMENT.fullmatch(file.name)] or files
        self._possible_parts: list[Path] = []

    def take(self, shapes: list[Shape], usual_names: tuple[str, ...] = ()) -> list[Table]:
        """The parts of the main table: the files of a usual name, or else all of one shape."""
        shape = shapes[-1]
        if not self.unread:
            raise InvalidDataError(f"The source holds no files. Give one that holds {shape.what}.")
        filled = [file for file in self.unread if file.stat().st_size] or self.unread
        usual = {folders.family(file) for file in filled if file.name in usual_names}
        files = [file for file in filled if not usual or folders.family(file) in usual]
        self._possible_parts = files
        largest = max(files, key=lambda file: file.stat().st_size)
        # If none is of this shape, opening the largest says why.
        found = (list(self.matching(each, files)) for each in shapes)
        parts = next(filter(None, found), None) or [open_table(largest, shape, self.encoding)]
        for part in parts[1:]:
            part.follow(parts[0])
        return self.claim(parts)

    def matching(self, shape: Shape, files: list[Path]) -> Iterator[Table]:
        for file in files:
            with suppress(InvalidDataError):
                yield open_table(file, shape, self.encoding)

    def claim(self, tables: list[Table]) -> list[Table]:
        claimed = {table.path for table in tables}
        self.unread = [file for file in self.unread if file not in claimed]
        return tables

    def _check_none_is_left(self, parts: list[Table]) -> None:
        """A file named or laid out like the parts, that nothing could read, is a broken part."""
        families = {folders.family(part.path) for part in parts}
        for file in sorted(set(self._possible_parts) & set(self.unread)):
            if folders.family(file) in families or self._is_one_name_off(file, parts[0]):
                open_table(file, parts[0].shape, self.encoding)

    def _is_one_name_off(self, file: Path, part: Table) -> bool:
        """With one column taken from where `part` has it, the file holds the right values."""
        needed = [role.name for role in part.shape.roles if role.needed]
        # Latin-1 reads any bytes, so it also shows a part whose encoding is damaged.
        for name, encoding in product(needed, (self.encoding, "latin-1")):
            with suppress(InvalidDataError, StopIteration):
                shape = part.shape.pinned(name, part.positions[name])
                batch = next(open_table(file, shape, encoding).batches())
                rows = batch[:SAMPLE_ROWS].to_pylist()
                if shape.guess([[row[role] or "" for role in needed] for row in rows]):
                    return True
        return False

    def name_of(self, file: Path) -> str:
        return str(file.relative_to(self.path)) if self.path.is_dir() else file.name

    def store(self, parts: list[Table], target: Path, spell: Callable[[pa.Table], pa.Table]) -> int:
        """Write the parts' rows, respelt, as one Parquet file, and count them."""
        self._check_none_is_left(parts)
        names = ["file", "line", *(role.name for role in parts[0].shape.roles), "fault"]
        schema = pa.schema((name, pa.int64() if name == "line" else pa.string()) for name in names)
        batches = (
            spell(batch).add_column(0, "file", pa.repeat(self.name_of(part.path), len(batch)))
            for part in parts
            for batch in part.batches()
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            replacing(target) as aside,
            pq.ParquetWriter(
                aside,
                schema,
                use_dictionary=["file", "rating", "event", "label"],
                write_statistics=False,
            ) as writer,
        ):
            for group in _row_groups(batches):
                writer.write_table(group)
        return pq.read_metadata(target).num_rows

    def loaded(self, parts: list[Table], rows: int, notes: list[str], **settings: Any) -> Loaded:
        assumed = [f"{part.path.name}: {note}." for part in parts for note in part.notes]
        if len(parts) > 1:
            notes = [f"Read {len(parts):,} files as the parts of one table.", *notes]
        unread = [self.name_of(file) for file in self.unread]
        if unread:
            more = f" and {len(unread) - MOST_NOTES} more" if len(unread) > MOST_NOTES else ""
            notes = [*notes, f"Did not use {', '.join(unread[:MOST_NOTES])}{more}."]
        return Loaded(
            rows=rows,
            blank_rows=sum(part.blank_rows for part in parts),
            files=[self.name_of(part.path) for part in parts],
            columns=parts[0].shape.shown(parts[0].positions, parts[0].header),
            notes=assumed[:MOST_NOTES] + notes,
            settings=settings,
        )


def open_table(path: Path, shape: Shape, encoding: str | None = None) -> Table:
    """The one reader. It goes by what a file holds, never by its name."""
    if path.is_fifo():
        raise ReelsiftError(f"{path} is a pipe, which can be read only once. Save it to a file.")
    try:
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
    except OSError as error:
        raise ReelsiftError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    return ParquetTable(path, shape) if is_parquet else TextTable(path, shape, encoding)


def _row_groups(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    group: list[pa.Table] = []
    size = 0
    for batch in batches:
        group.append(batch)
        size += batch.nbytes
        if size >= ROW_GROUP_BYTES:
            yield pa.concat_tables(group)
            group, size = [], 0
    if group:
        yield pa.concat_tables(group)
