"""Find the table in the head of a text file: its dialect, its header and its first row."""

import re
from dataclasses import dataclass
from itertools import dropwhile

from reelsift.errors import InvalidDataError
from reelsift.sources.tables import dialects
from reelsift.sources.tables.columns import (
    NUMBER,
    Positions,
    Rows,
    Shape,
    column,
    is_unnamed,
    mostly,
)
from reelsift.sources.tables.dialects import WHOLE_LINE, Dialect, Record, evenness, usual_width

MOST_TITLES = 30
EVEN = 0.9
LIKE_A_NAME = re.compile(r"\s*([^\W\d]\S*( \S+)?\s*)?").fullmatch
HAS_A_DIGIT = re.compile(r"\d").search


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    positions: Positions
    header: list[str] | None
    start: int  # the line of the header, or else of the first row
    width: int  # fields in a row
    filled: int  # the same, less unnamed columns at the end
    titles: int = 0  # rows above `start` that are not blank


def find(name: str, candidates: dialects.Candidates, shape: Shape) -> Layout:
    candidates = [(dialect, records) for dialect, records in candidates if records]
    if not candidates:
        raise InvalidDataError(f"{name} is empty. Give a file that holds {shape.what}.")
    start = "".join(field for record in candidates[0][1][:10] for field in record.fields)
    if start.count("\0") > len(start) / 10:
        raise InvalidDataError(f"{name} is not plain text. Save it as CSV, or set `encoding`.")
    for dialect, records in candidates:
        if layout := _headed(dialect, records, shape) or _headless(dialect, records, shape):
            return layout

    if shape.may_be_lines and not any(_is_table(*candidate, shape) for candidate in candidates):
        lines = Dialect(WHOLE_LINE, quoted=None)
        return Layout(lines, {str(shape.free_text): 0}, None, start=1, width=1, filled=1)
    body = _fields(_below_titles(candidates[0][1], shape))
    rows = body[:1]
    rows += [row for _, records in candidates for row in _fields(records[:MOST_TITLES])]
    row = max(rows, key=lambda row: len(shape.named(row)))
    # Names head an even table, and do not come again in their columns as labels do.
    is_first = [row] == body[:1] and evenness(candidates[0][1]) >= 0.5
    recurs = any(cell in column(body[1:], at) for at, cell in enumerate(row) if cell)
    are_names = candidates[0][0].separator != " " and all(map(LIKE_A_NAME, row))
    raise shape.complaint(name, row, is_header=is_first and are_names and not recurs)


def _is_table(dialect: Dialect, records: list[Record], shape: Shape) -> bool:
    """Sentences can have as many commas each, but there a space follows every one."""
    if dialect.separator == " " or len(records) < 2 or evenness(records) < EVEN:
        return False
    return not dialect.padded or _has_unknown_header(_fields(records), shape)


def _headed(dialect: Dialect, records: list[Record], shape: Shape) -> Layout | None:
    for titles, (line, header, _) in enumerate(records[:MOST_TITLES]):
        positions = shape.numbered(shape.named(header), len(header))
        if shape.missing(positions) or not _is_header(records, titles, shape):
            continue
        if dialect.separator == " " and shape.free_text and len(positions) < len(header):
            continue  # a sentence that happens to hold the names
        is_doubtful = len(header) == 1 or (shape.may_be_lines and dialect.padded)
        if is_doubtful and (titles or (len(positions) < len(header) and evenness(records) < EVEN)):
            continue  # a message that happens to be a name, or to start with one
        if len(header) == 1:
            dialect = Dialect(WHOLE_LINE)
        named = [at for at, name in enumerate(header) if not is_unnamed(name)]
        filled = 1 + max(*positions.values(), *named)
        return Layout(dialect, positions, header, line, len(header), filled, titles)
    return None


def _is_header(records: list[Record], at: int, shape: Shape) -> bool:
    """Data can hold the names too: `spam,message` is a header, or a labelled message."""
    row, above = records[at].fields, records[:at]
    named = shape.named(row)
    if not named or (shape.missing(named) and shape.guess([row])):
        return False
    if not above:
        return True
    follows_data = any(len(one) == len(row) and shape.guess([one]) for one in _fields(above))
    return evenness(records[at:]) >= 0.5 and not follows_data


def _headless(dialect: Dialect, records: list[Record], shape: Shape) -> Layout | None:
    if shape.may_be_lines and dialect.separator == " ":
        return None  # "1 new voicemail" has no label
    body = _below_titles(records, shape)
    rows, width = _fields(body), usual_width(body)
    positions = shape.numbered(shape.guess(rows) or {}, width)
    by_name = any(role.chosen and role.position is None for role in shape.roles)
    if by_name or shape.missing(positions):
        return None
    header = rows[0] if _has_unknown_header(rows, shape) else None
    if header and any(role.required and role.position is None for role in shape.roles):
        return None  # going by position could swap the columns unnoticed

    filled = 1 + max(*positions.values(), *(at for at in range(width) if any(column(rows, at))))
    if shape.free_text in positions and evenness(body) < EVEN:
        width = filled = 1 + max(positions.values())  # the text holds separators
    titles = len(records) - len(body)
    return Layout(dialect, positions, header, body[0].line, max(width, filled), filled, titles)


def _below_titles(records: list[Record], shape: Shape) -> list[Record]:
    """Titles are comments, or words that fill less of a row than the table does."""
    width = usual_width(records)
    text_at = shape.numbered(shape.guess(_fields(records)) or {}, width).get(shape.free_text or "")

    def is_title(record: Record) -> bool:
        cells = [cell for cell in record.fields if cell.strip()] or [""]
        if cells[0] == "#" or cells[0].startswith(("# ", "sep=")):
            return True
        if text_at is not None and len(record.fields) > 1 and any(column([record.fields], text_at)):
            return False  # a text that lacks its label
        is_short = len(cells) == 1 or len(record.fields) < width
        return (
            is_short and not any(map(NUMBER.fullmatch, cells)) and not shape.guess([record.fields])
        )

    return list(dropwhile(is_title, records))


def _has_unknown_header(rows: Rows, shape: Shape) -> bool:
    """A first row without numbers, that names some role or is unlike the rows below it."""
    first, rest = rows[0], rows[1:]
    if any(map(NUMBER.fullmatch, first)) or (shape.free_text and shape.guess([first])):
        return False
    if any(role.answers_to(cell) for role in shape.roles for cell in first):
        return True
    if shape.private and not all(map(LIKE_A_NAME, first)):
        return False
    below = [(cell, column(rest, at)) for at, cell in enumerate(first) if cell.strip()]
    above_numbers = any(mostly(NUMBER.fullmatch, values) for _, values in below)
    above_ids = all(not HAS_A_DIGIT(cell) and mostly(HAS_A_DIGIT, values) for cell, values in below)
    return above_numbers or above_ids


def _fields(records: list[Record]) -> Rows:
    return [record.fields for record in records]
