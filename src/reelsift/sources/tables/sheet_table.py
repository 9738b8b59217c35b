"""A sheet of a workbook. Its table is found as in a text file; `line` is the sheet's row number."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from reelsift.sources.tables import dialects
from reelsift.sources.tables.dialects import Dialect, Record
from reelsift.sources.tables.text_table import TextTable

BATCH_ROWS = 50_000


class SheetTable(TextTable):
    def batches(self) -> Iterator[pa.Table]:
        self.blank_rows, records = 0, self._records()
        while some := list(islice(records, BATCH_ROWS)):
            if batch := self._irregular(some):
                yield batch

    def _candidates(self) -> dialects.Candidates:
        filled = (record for record in self._records() if not record.is_blank)
        return [(Dialect(","), list(islice(filled, dialects.HEAD_LINES)))]

    def _records(self) -> Iterator[Record]:
        for line, row in enumerate(self.file.cells, start=1):
            yield Record(line, list(map(_shown, row)))


def _shown(cell: Any) -> str:
    """A workbook holds every number as a float."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
