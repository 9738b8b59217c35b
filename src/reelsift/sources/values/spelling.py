"""One spelling for ids and ratings. What cannot be read stays as it was written."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

NOTHING = pa.nulls(1, pa.string())[0]
BLANKS = ("", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT", "None")
WHOLE_FLOAT = r"^(\d+)\.0$"


def trimmed(values: pa.Array) -> pa.Array:
    values = pc.utf8_trim_whitespace(values)
    empty = pc.equal(values, "")
    return pc.if_else(empty, NOTHING, values) if pc.any(empty).as_py() else values


def of_ids(first: pa.Array) -> Callable[[pa.Array], pa.Array]:
    """Ids are any text. But if the first are all like 7.0, a program took them for floats."""
    if pc.all(pc.match_substring_regex(trimmed(first), WHOLE_FLOAT)).as_py():
        return lambda ids: pc.replace_substring_regex(trimmed(ids), WHOLE_FLOAT, r"\1")
    return trimmed


def unless_blank(values: pa.Array) -> pa.Array:
    """For numbers and times only: NA is a fine id, or message."""
    return pc.if_else(pc.is_in(values, pa.array(BLANKS)), NOTHING, values)


def years(values: pa.Array) -> pa.Array:
    return pc.struct_field(pc.extract_regex(values, r"\b(?P<year>\d{4})\b"), "year")


def decimal_points(values: pa.Array) -> pa.Array:
    """3,5 is 3.5. But 1,234 may be a thousand, so it is left to fail."""
    distinct = trimmed(values).combine_chunks().dictionary_encode()
    spelt = pc.replace_substring_regex(distinct.dictionary, r"^(-?\d*),(\d\d?|\d{4,})$", r"\1.\2")
    return unless_blank(spelt).take(distinct.indices)
