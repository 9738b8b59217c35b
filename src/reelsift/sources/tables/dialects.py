"""How a text file separates and quotes its fields, and its lines split accordingly.

Not `csv.Sniffer`, which takes the wrong separator for u.item, movies.dat and the SMS collection.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from reelsift.sources import limits

SEPARATORS = ("::", "\t", ";", "|", ",", " ")  # the least likely to occur by chance first
WHOLE_LINE = "\x1f"  # a separator that text does not hold
HEAD_CHARACTERS = 100_000
HEAD_LINES = 500

csv.field_size_limit(limits.FIELD_CHARACTERS)


class Record(NamedTuple):
    line: int
    fields: list[str]
    fault: str | None = None

    @property
    def is_blank(self) -> bool:
        return not (self.fault or "".join(self.fields).strip())


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool | None = True  # None until a quote has been seen
    padded: bool = False  # spaces follow each separator

    @classmethod
    def of(cls, head: str, separator: str) -> Self:
        unquoted = re.sub(r'"[^"]*"', '""', head[:2000])
        padded = set(re.findall(rf'{re.escape(separator)}([^"\r\n])', unquoted)) == {" "}
        quoted = {",": True, ";": True, "::": False}.get(separator)
        return cls(separator, quoted, padded or separator == " ").having_seen(head)

    def having_seen(self, text: str) -> Self:
        """Between tabs or pipes a quote is often just text, and must not swallow the lines below.

        So believe in quoting only if every quote stands where a CSV writer would put one.
        """
        if self.quoted is not None or '"' not in text:
            return self
        is_cut = len(text) >= HEAD_CHARACTERS
        text, s = text.replace("\r", "\n"), re.escape(self.separator)
        opens, closes = rf'(?<![^\n{s}]) *"', r'("|\Z)' if is_cut else '"'
        field = rf'{opens}(?:[^"]|"")*+{closes}(?= *([\n{s}]|\Z))'
        whole_rows = rf'"[^"\n]*(\n+[^\s"{s}]+{s}[^"\n]*)+\n*"'
        swallows = any(re.fullmatch(whole_rows, found[0]) for found in re.finditer(field, text))
        is_stray = '"' in re.sub(field, "", text) or (swallows and self.separator != " ")
        return replace(self, quoted=not is_stray)

    def split(
        self,
        lines: list[str],
        first: int,
        *,
        more: bool = False,
        is_row: Callable[[str], bool] = lambda line: False,
    ) -> tuple[list[Record], int]:
        """The records, and how many lines they take. If `more` follow, an open quote waits.

        Two stray quotes make one valid field of all between them. Such a field shows itself by
        starting and ending on lines that each pass `is_row`.
        """
        records, at = [], 0
        while at < len(lines):
            text, used = lines[at].rstrip("\r\n"), 1
            if self.quoted and '"' in text:
                onward = (lines[later] for later in range(at, len(lines)))
                reader = csv.reader(onward, **self._csv_options)
                try:
                    record, used = Record(first + at, next(reader)), reader.line_num
                    if used > 1 and is_row(lines[at]) and is_row(lines[at + used - 1]):
                        record, used = self._loosely_quoted(first + at, text), 1
                except csv.Error:
                    if more and at + reader.line_num == len(lines):
                        break
                    record = self._loosely_quoted(first + at, text)
            else:
                record = Record(first + at, self._fields(text))
            records.append(record)
            at += used
        return records, at

    @property
    def _csv_options(self) -> dict[str, Any]:
        return {"delimiter": self.separator, "skipinitialspace": self.padded, "strict": True}

    def _fields(self, text: str) -> list[str]:
        fields = text.split(self.separator)
        if self.separator == " ":
            return [field for field in fields if field]
        return [field.lstrip(" ") for field in fields] if self.padded else fields

    def _loosely_quoted(self, line: int, text: str) -> Record:
        """A line with backslash escapes, spaces after a closing quote, or quotes as plain text."""
        standard = re.sub(rf'" +(?={re.escape(self.separator)}|$)', '"', text.replace('\\"', '""'))
        try:
            return Record(line, next(csv.reader([standard], **self._csv_options)))
        except csv.Error:
            fault = "has a quote that is not closed" if text.count('"') % 2 else None
            return Record(line, self._fields(text), fault)


Candidates = list[tuple[Dialect, list[Record]]]


def candidates(head: str) -> Candidates:
    """Each dialect with the first records it gives, those that make the most even table first."""
    lines = lines_of(head)[:HEAD_LINES]
    dialects = [Dialect.of(head, separator) for separator in SEPARATORS if separator in head]
    found = [
        (dialect, [record for record in dialect.split(lines, 1)[0] if not record.is_blank])
        for dialect in dialects or [Dialect(",")]
    ]
    return sorted(found, key=lambda candidate: -round(evenness(candidate[1]), 1))


def usual_width(records: list[Record]) -> int:
    widths = Counter(len(record.fields) for record in records)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def evenness(records: list[Record]) -> float:
    """The share of records that have the usual number of fields, if that is more than one."""
    width = usual_width(records)
    return sum(len(r.fields) == width for r in records) / len(records) if width > 1 else 0


def lines_of(block: str) -> list[str]:
    return io.StringIO(block, newline="").readlines()
