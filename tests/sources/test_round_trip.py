"""The reader returns the table that was written, whatever the dialect, and never crashes."""

import csv
import gzip
import io
from contextlib import suppress
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from reelsift.errors import InvalidDataError
from reelsift.sources.tables import text

AWKWARD = "ab7 é£,;|:\t\"'\\#"
ids = st.text(AWKWARD, max_size=6).map(lambda middle: f"{middle}identity".strip())
texts = st.text(AWKWARD + "\n", max_size=30).map(lambda tail: f"Message{tail}")
dialects = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
block_sizes = st.sampled_from([256, text.CHUNK_BYTES])


def written(rows, order, dialect, encoding):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([row[at] for at in order] for row in rows)
    return file.getvalue().encode(encoding)


@settings(max_examples=100)
@given(
    rows=st.lists(st.tuples(ids, ids, st.sampled_from(["1", "3.5"])), max_size=8),
    order=st.permutations(range(3)),
    dialect=dialects,
    encoding=encodings,
    block_size=block_sizes,
    zipped=st.booleans(),
)
def test_ratings(load_ratings, rows, order, dialect, encoding, block_size, zipped):
    content = written([("User", "movie_id", "rating"), *rows * 10], order, dialect, encoding)

    with patch.object(text, "CHUNK_BYTES", block_size):
        result = load_ratings(gzip.compress(content) if zipped else content)

    assert result.rows("user_id", "item_id", "rating") == rows * 10


@settings(max_examples=100)
@given(
    rows=st.lists(st.tuples(st.sampled_from(["ham", "spam"]), texts), min_size=1, max_size=8),
    order=st.permutations(range(2)),
    dialect=dialects,
    encoding=encodings,
    block_size=block_sizes,
)
def test_messages(load_messages, rows, order, dialect, encoding, block_size):
    content = written([("label", "text"), *rows * 10], order, dialect, encoding)

    with patch.object(text, "CHUNK_BYTES", block_size):
        result = load_messages(content)

    assert result.rows("label", "text") == rows * 10
    last_lines = 1 + rows[-1][1].count("\n")
    assert result.column("line")[-1] + last_lines - 1 == content.decode(encoding).count("\n")


@given(
    header=st.sampled_from(["", "user,item,rating,date\n"]),
    pieces=st.lists(st.sampled_from([*',,,,\n\n\r\t" é', "1", "3.5", "1e99", "99/99/99", "#"])),
)
def test_any_text_gives_rows_in_order_or_a_sentence(load_ratings, header, pieces):
    with suppress(InvalidDataError):
        lines = load_ratings(header + "".join(pieces)).column("line")

        assert lines == sorted(set(lines))
