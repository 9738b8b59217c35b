"""A file, gzipped or not, as a stream of strictly decoded blocks of whole lines."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from reelsift.errors import InvalidDataError, UsageError
from reelsift.sources import limits
from reelsift.sources.tables.dialects import HEAD_CHARACTERS

CHUNK_BYTES = 1 << 19  # below the field limit, so only lines that span chunks can exceed it
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
GIBBERISH = 1.0  # Cyrillic, Greek or Chinese bytes taken for Windows-1252 score about 1.7
LINE_END = re.compile(r"[\r\n]")


def encoding_of(path: Path) -> str:
    """Judged where the file first leaves ASCII, which may be far from its start."""
    chunks = _chunks(path)
    sample = next((chunk for chunk in chunks if not chunk.isascii()), b"") + next(chunks, b"")
    if len(sample) == 2 * CHUNK_BYTES:
        # Two ASCII bytes at an even offset end a character in all three encodings.
        ends = (end for end in range(len(sample), 0, -2) if sample[end - 2 : end].isascii())
        sample = sample[: next(ends, None)]
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=ENCODINGS, threshold=GIBBERISH, preemptive_behaviour=False
    )
    if not matches:
        raise InvalidDataError(
            f"{path.name} is not a table in a known format, nor text in UTF-8, UTF-16 or "
            "Windows-1252. Save it as CSV in UTF-8, or set `encoding`."
        )
    # Not `matches.best()`, which prefers Windows-1252 for some valid UTF-8 text messages.
    return min((match.encoding for match in matches), key=ENCODINGS.index)


def head(path: Path, encoding: str) -> str:
    """The first lines, up to the one that passes HEAD_CHARACTERS."""
    stream = blocks(path, encoding)
    block = next(stream, "")
    if len(block) < HEAD_CHARACTERS:
        block += next(stream, "")  # a last line without a line end comes apart
    return block[: _line_end(block, min(HEAD_CHARACTERS, len(block)))]


def blocks(path: Path, encoding: str) -> Iterator[str]:
    line, rest = 1, ""
    try:
        "".encode(encoding)
        for text in codecs.iterdecode(_chunks(path), encoding):
            if line == 1 and not rest:
                text = text.removeprefix("\ufeff")
            limits.check_field(path.name, line, len(rest) + _line_end(text, 0))
            text = rest + text
            # A final \r waits for the next chunk, which may bring its \n.
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            block, rest = text[:end], text[end:]
            if block:
                yield block
                line += _count_lines(block)
    except LookupError:
        raise UsageError(f"There is no encoding {encoding!r}. Try one like cp1251.") from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += _count_lines(rest + error.object[: error.start].decode(encoding, "replace"))
        raise InvalidDataError(
            f"Line {line:,} of {path.name} is not valid {encoding}. "
            "Save the whole file as UTF-8, or set `encoding`."
        ) from None
    if rest:
        yield rest + "\n"


def _line_end(text: str, start: int) -> int:
    found = LINE_END.search(text, start)
    return found.start() if found else len(text)


def _count_lines(text: str) -> int:
    lone_returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + lone_returns


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        try:
            while chunk := stream.read(CHUNK_BYTES):
                limits.check_unzipped(path.name, file.tell(), stream.tell())
                yield chunk
        except EOFError, gzip.BadGzipFile, zlib.error:
            raise InvalidDataError(
                f"{path.name} is a damaged or incomplete gzip file. Download or compress it again."
            ) from None
