"""One spelling for ids and ratings. What cannot be read stays as it was written."""

import re
import unicodedata
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from reelsift.errors import InvalidDataError

NOTHING = pa.nulls(1, pa.string())[0]
BLANKS = ("", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT", "None")
# As Arrow, R, Java and spreadsheets write numbers; but 12e4 may be hexadecimal.
EXPONENT = r"^-?\d(\.\d+[eE]\+?|[eE]\+)\d\d?$|^0E-\d+$"
WHOLE = r"^(-?\d+)(\.0+)?$"
MOSTLY = 0.9


def trimmed(values: pa.Array) -> pa.Array:
    values = pc.utf8_trim_whitespace(values)
    empty = pc.equal(values, "")
    return pc.if_else(empty, NOTHING, values) if pc.any(empty).as_py() else values


def ids(values: pa.ChunkedArray) -> pa.Array:
    """Ids are any text. But among whole numbers, 7.0 and 1e+05 were taken for floats."""
    if pc.all(pc.ascii_is_decimal(values), min_count=0).as_py():
        return values.combine_chunks()
    coded = trimmed(values).combine_chunks().dictionary_encode()
    distinct = coded.dictionary
    is_number = pc.match_substring_regex(distinct, f"{WHOLE}|{EXPONENT}")
    if (pc.mean(is_number.take(coded.indices)).as_py() or 0) >= MOSTLY:
        distinct = pc.replace_substring_regex(distinct, WHOLE, r"\1")
        has_exponent = pc.match_substring_regex(distinct, EXPONENT)
        in_full = pa.array(map(_in_full, distinct.filter(has_exponent).to_pylist()), pa.string())
        distinct = pc.replace_with_mask(distinct, has_exponent, in_full)
    return distinct.take(coded.indices)


def _in_full(number: str) -> str:
    value = Decimal(number)
    # A spreadsheet saves the six digits that it shows.
    if abs(value) >= 2**53 or re.fullmatch(r"\d\.\d{1,5}E\+[1-9]\d", number):
        raise InvalidDataError(
            f"The id {number} has lost digits, so that different ids may now be one. "
            "Export the data again, with the ids as text."
        )
    return str(int(value)) if value == int(value) else number


def unless_blank(values: pa.Array) -> pa.Array:
    """For numbers and times only: NA is a fine id, or message."""
    return pc.if_else(pc.is_in(values, pa.array(BLANKS)), NOTHING, values)


def years(values: pa.Array) -> pa.Array:
    return pc.struct_field(pc.extract_regex(values, r"\b(?P<year>\d{4})\b"), "year")


def decimal_points(values: pa.ChunkedArray) -> pa.Array:
    """3,5 is 3.5. But 1,234 may be a thousand, so it is left to fail."""
    coded = values.combine_chunks().dictionary_encode()
    distinct = trimmed(coded.dictionary)
    spelt = pc.replace_substring_regex(distinct, r"^(-?\d*),(\d\d?|\d{4,})$", r"\1.\2")
    return unless_blank(spelt).take(coded.indices)


def tidy(text: str | None) -> str | None:
    """On one line, with single spaces and composed accents, as someone would type it."""
    return " ".join(unicodedata.normalize("NFC", text or "").replace("\0", "").split()) or None
