"""What loading ratings and loading messages share: finding the tables, and storing their rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.errors import InvalidDataError
from reelsift.files import replacing
from reelsift.sources.tables.columns import Shape, key
from reelsift.sources.tables.file import File, files_in
from reelsift.sources.tables.formats import matching, open_table
from reelsift.sources.tables.table import SAMPLE_ROWS, Table, some
from reelsift.sources.threads import ahead

ROW_GROUP_BYTES = 16 << 20  # Spark gives a task whole row groups
FEW_VALUED = ["file", "file_order", "rating", "event", "label"]
DOCUMENT = re.compile(r"(readme|licen[cs]e)(\.txt)?|.*\.(md|rst|html?|pdf|sh|pl|py)", re.IGNORECASE)
MOST_FILES = 100
MOST_WARNINGS = 20

Progress = Callable[[int], None]  # rows so far


@dataclass(frozen=True)
class Loaded:
    rows: int
    blank_rows: int
    files: list[str]  # the first, if there are very many
    columns: dict[str, str]  # role -> the header it was found under
    notes: list[str]
    settings: dict[str, Any] = field(default_factory=dict)  # what the layout shows of the edition
    feedback: str | None = None  # ratings or events; None for messages
    warnings: list[str] = field(default_factory=list)  # on what was assumed, unused or unmatched


class Source:
    """A file, or a folder of files that are told apart by what they hold."""

    def __init__(self, path: Path, encoding: str | None = None, sheet: str | None = None) -> None:
        self.files, self.sheet = files_in(path, encoding, sheet), sheet
        data = [file for file in self.files if not DOCUMENT.fullmatch(file.path.name)]
        self.unread = data or self.files
        self.read: list[Table] = []
        self._possible_parts: list[File] = []

    def take(self, shapes: list[Shape], usual_names: tuple[str, ...] = ()) -> list[Table]:
        """The parts of the main table: the files of a usual name, or else all of one shape."""
        if not self.unread:
            raise InvalidDataError(f"The source holds no files. Give one of {shapes[0].what}.")
        files = [file for file in self._chosen() if file.size] or self._chosen()
        usual = {file.family for file in files if file.path.name in usual_names}
        files = self._possible_parts = [file for file in files if not usual or file.family in usual]
        for self._shape in shapes:
            if parts := list(matching(files, self._shape)):
                break
        else:  # opening the largest says why
            parts = [open_table(max(files, key=lambda file: file.size), self._shape)]
        for part in parts[1:]:
            part.follow(parts[0])
        return self.claim(parts)

    def beside(self, shape: Shape, likely: str, unlikely: str | None) -> list[list[Table]]:
        """The parts of each table of this shape, the likeliest table first.

        `id,name` may head customers or films, so patterns of file names help to choose.
        """

        def fit(file: File) -> int:
            name = (file.sheet or file.path.name).lower()
            return bool(re.search(likely, name)) - bool(unlikely and re.search(unlikely, name))

        families = defaultdict(list)
        for table in matching([file for file in self._chosen() if fit(file) >= 0], shape):
            if table.width > 1:
                families[table.file.family].append(table)
        return sorted(
            families.values(),
            key=lambda parts: (-fit(parts[0].file), not parts[0].header, -len(parts[0].positions)),
        )

    def claim(self, tables: list[Table]) -> list[Table]:
        claimed = {table.file for table in tables}
        self.unread = [file for file in self.unread if file not in claimed]
        self.read += tables
        return tables

    def _chosen(self) -> list[File]:
        """The unread files. A sheet that was chosen is the first table to be read."""
        sheets = list(dict.fromkeys(file.sheet for file in self.files if file.sheet))
        if self.read or not (self.sheet and sheets):
            return self.unread
        if self.sheet not in sheets:
            raise InvalidDataError(f"There is no sheet {self.sheet!r}. Choose from {some(sheets)}.")
        return [file for file in self.unread if file.sheet == self.sheet]

    def _check_none_is_left(self, parts: list[Table]) -> None:
        """A file named or laid out like the parts, that nothing could read, is a broken part."""
        families, unread = {part.file.family for part in parts}, set(self.unread)
        for file in filter(unread.__contains__, self._possible_parts):
            if file.family in families or self._is_one_name_off(file, parts[0]):
                open_table(file, self._shape)

    def _is_one_name_off(self, file: File, part: Table) -> bool:
        """With one column taken from where `part` has it, the file holds the right values."""
        needed = [role.name for role in part.shape.roles if role.needed]
        # Latin-1 reads any bytes, so it also shows a part whose encoding is damaged.
        for name, variant in product(needed, (file, replace(file, chosen_encoding="latin-1"))):
            with suppress(InvalidDataError, StopIteration):
                table = open_table(variant, self._shape.pinned(name, part.positions[name]))
                rows = next(table.batches())[:SAMPLE_ROWS].to_pylist()
                # Any two columns of ids would pass for events, so their names must be alike too.
                is_close = get_close_matches(key(table.columns[name]), [key(part.columns[name])])
                if is_close or needed != ["user_id", "item_id"]:
                    return bool(part.shape.guess([[row[n] or "" for n in needed] for row in rows]))
        return False

    @property
    def warnings(self) -> list[str]:
        """What is true of many files is said once."""
        files = defaultdict(list)
        for table in self.read:
            for warning in table.warnings:
                files[warning].append(table.file.name)
        said = [
            f"{first}{f' and {len(rest):,} more' if rest else ''}: {warning}."
            for warning, (first, *rest) in files.items()
        ]
        unread = [f"Did not use {some([file.name for file in self.unread])}."]
        return said[:MOST_WARNINGS] + (unread if self.unread else [])

    def loaded(self, parts: list[Table], rows: int) -> Loaded:
        self._check_none_is_left(parts)
        return Loaded(
            rows=rows,
            blank_rows=sum(part.blank_rows for part in parts),
            files=[part.file.name for part in parts[:MOST_FILES]],
            columns=parts[0].columns,
            notes=[f"Read {len(parts):,} files as the parts of one table."] if parts[1:] else [],
            warnings=self.warnings,
        )


def store(
    parts: list[Table],
    target: Path,
    spell: Callable[[pa.Table], pa.Table],
    progress: Progress | None = None,
    sift: Callable[[pa.Table], pa.Table] | None = None,
) -> int:
    """Write the parts' rows, respelt and sifted, as one Parquet file, and count them.

    `file_order` numbers the files as they were read, so it and `line` order the rows.
    """

    def placed(read: tuple[int, pa.Table]) -> pa.Table:
        at, batch = read[0], spell(read[1])
        place = {"file_order": pa.scalar(at, pa.int32()), "file": parts[at].file.name}
        for name, value in place.items():
            batch = batch.add_column(0, name, pa.repeat(value, len(batch)))
        return batch

    schema, rows = placed((0, parts[0].no_rows())).schema, 0
    batches = ahead(placed, ((at, one) for at, part in enumerate(parts) for one in part.batches()))
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(target) as aside,
        pq.ParquetWriter(
            aside, schema, use_dictionary=FEW_VALUED, write_statistics=False
        ) as writer,
        ThreadPoolExecutor(1) as scribe,  # writes one group while the next is read
    ):
        writing = scribe.submit(lambda: None)
        for group in map(sift or (lambda rows: rows), _row_groups(batches)):
            writing.result()
            writing = scribe.submit(writer.write_table, group)
            rows += len(group)
            if progress:
                progress(rows)
        writing.result()
    return rows


def only_table(path: Path, shape: Shape) -> Table:
    """The table in a query's file. In a workbook, it is on the first sheet that has one."""
    sheets = File(path, path.name).sheets() if not path.is_dir() else []
    if not sheets:
        raise InvalidDataError(f"{path} is a folder. Give one file of {shape.what}.")
    return next(matching(sheets, shape), None) or open_table(sheets[0], shape)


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
