"""Find the table in the head of a text file: its dialect, its header and its first row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile

from reelsift.errors import InvalidDataError
from reelsift.sources import dialects
from reelsift.sources.columns import NUMBER, Positions, Shape, column, is_unnamed, mostly
from reelsift.sources.dialects import Dialect, Record

TITLE_ROWS = 30


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    positions: Positions
    header: list[str] | None
    start: int  # the line of the header, or else of the first row
    width: int  # fields in a row
    filled: int  # the same, less unnamed columns at the end
    titles: int = 0  # rows above `start` that are not blank


def find(name: str, head: str, shape: Shape) -> Layout:
    candidates = dialects.candidates(head)
    for dialect, records in candidates:
        for layout in (*_headed(dialect, records, shape), *_headless(dialect, records, shape)):
            return layout
    rows = [record.fields for _, records in candidates for record in records[:TITLE_ROWS]]
    if not rows:
        raise InvalidDataError(f"{name} is empty. Give a file that holds {shape.what}.")
    if "\0" in head[:100]:
        raise InvalidDataError(f"{name} is not a table. Save it as CSV in UTF-8, or as Parquet.")
    likeliest = [record.fields for record in _below_titles(candidates[0][1])[:1]]
    raise shape.complaint(name, max(likeliest + rows, key=lambda row: len(shape.named(row))))


def _headed(dialect: Dialect, records: list[Record], shape: Shape) -> Iterator[Layout]:
    for above, (line, header, _) in enumerate(records[:TITLE_ROWS]):
        named = shape.named(header)
        positions = shape.numbered(named, len(header))
        if not named or shape.missing(positions):
            continue
        if above and shape.guess([record.fields for record in records[:above]]):
            return  # rows of data came first, so this is one too
        if (
            dialect.separator == " "
            and len(header) > 1
            and dialects.evenness(records[above:]) < 0.5
        ):
            return  # a sentence that happens to hold the names
        if len(header) == 1:
            dialect = Dialect(dialects.WHOLE_LINE)
        last = max(*positions.values(), *(at for at, n in enumerate(header) if not is_unnamed(n)))
        yield Layout(dialect, positions, header, line, len(header), last + 1, above)


def _headless(dialect: Dialect, records: list[Record], shape: Shape) -> Iterator[Layout]:
    body = _below_titles(records)
    rows = [record.fields for record in body]
    width = dialects.usual_width(body)
    guessed = shape.guess(rows) or {}
    positions = shape.numbered(guessed, width)
    by_name = any(role.chosen and role.position is None for role in shape.roles)
    if not rows or by_name or shape.missing(positions):
        return
    filled = (
        max(at + 1 for at in range(width) if any(column(rows, at)) or at in positions.values())
        if width
        else 0
    )
    if shape.free_text in positions and dialects.evenness(body) < 0.9:
        width = filled = max(positions.values()) + 1  # the text holds separators
    titles = len(records) - len(body)
    layout = Layout(dialect, positions, None, body[0].line, max(width, filled), filled, titles)
    if not _heads_numbers(rows):
        yield layout
    elif all(role.position is not None for role in shape.roles if role.required):
        yield replace(layout, header=rows[0])


def _below_titles(records: list[Record]) -> list[Record]:
    """Titles and comments are words that fill less of a row than the table does."""
    fill = max(2, min(3, dialects.usual_width(records)))

    def is_title(record: Record) -> bool:
        cells = [cell for cell in record.fields if cell.strip()]
        is_words = len(cells) < fill and not any(map(NUMBER.fullmatch, cells))
        return is_words or cells[0].startswith(("# ", "sep=")) or cells[0] == "#"

    return list(dropwhile(is_title, records))


def _heads_numbers(rows: list[list[str]]) -> bool:
    """Is the first row a header of unknown names: no number, above a column of numbers?"""
    first, rest = rows[0], rows[1:]
    return not any(map(NUMBER.fullmatch, first)) and any(
        cell.strip() and mostly(NUMBER.fullmatch, column(rest, at)) for at, cell in enumerate(first)
    )
