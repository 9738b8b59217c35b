"""How a text file separates and quotes its fields, and its lines split accordingly."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

from reelsift.sources import limits

SEPARATORS = ("::", "\t", ";", "|", ",", " ")  # the least likely to occur by chance first
WHOLE_LINE = "\x1f"  # a separator that text does not hold
HEAD_ROWS = 200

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
    quoted: bool = True
    padded: bool = False  # spaces follow each separator

    @classmethod
    def of(cls, head: str, separator: str) -> Self:
        first_lines = [line for line in head[:10_000].splitlines() if separator in line][:10]
        padded = separator == " " or all(
            line.count(separator) == line.count(f"{separator} ")
            for line in first_lines or [separator]
        )
        if separator in ",;":
            return cls(separator, padded=padded)
        # With other separators quotes are often just text, and then a stray one must not swallow
        # the lines below it. Believe in quoting only if every quote is where a writer puts one.
        s = re.escape(separator)
        quoted_field = rf'(?:^|(?<={s})) *"(?:[^"\r\n]|"")*+(?:[\r\n](?:[^"{s}]|"")*+)?(?:"|\Z)'
        unquoted = re.sub(rf"(?m){quoted_field}(?= *(?:{s}|$))", "", head.replace("\r", "\n"))
        return cls(separator, separator != "::" and '"' not in unquoted, padded)

    def head(self, text: str) -> list[Record]:
        """The first records that are not blank."""
        records = self.records(lines_of(text), iter(()), first_line=1)
        return list(islice((record for record in records if not record.is_blank), HEAD_ROWS))

    def records(self, lines: list[str], blocks: Iterator[str], first_line: int) -> Iterator[Record]:
        """Split `lines`, which grows from `blocks` if a quoted field runs past its end."""

        def onward(at: int) -> Iterator[str]:
            while at < len(lines) or _extend(lines, blocks):
                yield lines[at]
                at += 1

        at = 0
        while at < len(lines):
            line, text, used = first_line + at, lines[at].rstrip("\r\n"), 1
            if self.quoted and '"' in text:
                reader = self._reader(onward(at))
                try:
                    yield Record(line, next(reader))
                    used = reader.line_num
                except csv.Error:
                    yield self._loosely_quoted(line, text)
            else:
                yield Record(line, self._split(text))
            at += used

    def _reader(self, lines: Iterator[str]) -> "csv._reader.Reader":  # type: ignore[name-defined]
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True
        )

    def _split(self, text: str) -> list[str]:
        fields = text.split(self.separator)
        if self.separator == " ":
            return [field for field in fields if field]
        return [field.lstrip(" ") for field in fields] if self.padded else fields

    def _loosely_quoted(self, line: int, text: str) -> Record:
        """A line with backslash escapes, spaces after a closing quote, or quotes as plain text."""
        standard = re.sub(rf'" +(?={re.escape(self.separator)}|$)', '"', text.replace('\\"', '""'))
        try:
            return Record(line, next(self._reader(iter([standard]))))
        except csv.Error:
            fault = "has a quote that is never closed" if text.count('"') % 2 else None
            return Record(line, self._split(text), fault)


def candidates(head: str) -> list[tuple[Dialect, list[Record]]]:
    """Each dialect with the first records it gives, those that make the most even table first."""
    dialects = [Dialect.of(head, separator) for separator in SEPARATORS if separator in head]
    found = [(dialect, dialect.head(head)) for dialect in dialects or [Dialect(",")]]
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


def _extend(lines: list[str], blocks: Iterator[str]) -> bool:
    more = lines_of(next(blocks, ""))
    lines += more
    return bool(more)
