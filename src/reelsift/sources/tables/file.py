"""Whatever may hold one table: a file, a sheet of a workbook, or the folder of a Delta table."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

from reelsift.errors import InvalidDataError, ReelsiftError
from reelsift.sources import folders, limits
from reelsift.sources.tables import text

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(eq=False)
class File:
    path: Path
    name: str  # within the source, as reports give it
    chosen_encoding: str | None = None
    sheet: str | None = None
    assumed_encoding: str | None = None  # once it has been read as text

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in folders.files(self.path))

    @property
    def family(self) -> str:
        return folders.family(self.path) + (self.sheet or "")

    @cached_property
    def signature(self) -> bytes:
        if self.path.is_fifo():
            raise ReelsiftError(
                f"{self.path} is a pipe, which can be read only once. Save it first."
            )
        try:
            with self.path.open("rb") as file:
                return file.read(16)
        except OSError as error:
            raise ReelsiftError(
                f"Cannot read {self.path} ({error.strerror}). Check the path."
            ) from None

    @property
    def encoding(self) -> str:
        if not (self.chosen_encoding or self.assumed_encoding):
            self.assumed_encoding = text.encoding_of(self.path)
        return str(self.chosen_encoding or self.assumed_encoding)

    @cached_property
    def partitions(self) -> dict[str, str | None]:
        """The columns that are in the names of its folders, as in date=2024-01-31/."""
        named = (folder.partition("=") for folder in PurePath(self.name).parent.parts)
        found = {unquote(name): unquote(value) for name, is_named, value in named if is_named}
        if {"year", "month", "day"} <= found.keys():
            found.setdefault("date", "-".join(found.pop(unit) for unit in ("year", "month", "day")))
        return {name: None if NULL_PARTITION in value else value for name, value in found.items()}

    @cached_property
    def cells(self) -> list[list[Any]]:
        with self._workbook() as book:
            return book.get_sheet_by_name(self.sheet, load_merged_cells=False).to_python(
                skip_empty_area=False
            )

    def sheets(self, chosen: str | None = None) -> list[File]:
        """A workbook's visible sheets, or any other file alone."""
        if self.path.is_dir() or not self._is_workbook():
            return [self]
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        with self._workbook() as book:
            plain = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == plain or sheet.name == chosen
            ]
        sheets = [replace(self, name=f"{self.name} [{name}]", sheet=name) for name in names]
        return [sheet for sheet in sheets if any(map(any, sheet.cells))] or sheets[:1]

    def _is_workbook(self) -> bool:
        if not (self.signature.startswith(b"PK") and zipfile.is_zipfile(self.path)):
            return self.signature.startswith(OLD_WORKBOOK)
        with zipfile.ZipFile(self.path) as archive:
            if is_workbook := bool(folders.WORKBOOK_MEMBERS & set(archive.namelist())):
                unzipped = sum(member.file_size for member in archive.infolist())
                limits.check_unzipped(self.name, self.size, unzipped)
        return is_workbook

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with (
                self.path.open("rb") as file,
                CalamineWorkbook.from_filelike(file) as book,
            ):
                yield book
        except CalamineError as error:
            raise InvalidDataError(
                f"{self.name} cannot be read as a workbook ({error}). "
                "Save it again without a password, or as CSV."
            ) from None


def files_in(path: Path, encoding: str | None = None, sheet: str | None = None) -> list[File]:
    paths = folders.files(path)
    lakes = {file.parent.parent for file in paths if file.parent.name == folders.DELTA_LOG}
    tables = dict.fromkeys(next(iter(lakes.intersection(file.parents)), file) for file in paths)
    whole = "Delta table" if lakes else path.name
    named = (
        File(one, str(one.relative_to(path)) if one != path else whole, encoding) for one in tables
    )
    return [each for file in named for each in file.sheets(sheet)]
