"""Hashed character and word n-grams of normalised texts.

Hashing needs no vocabulary, so the same functions serve Spark's workers and `classify`, and a
release holds no text. Changing what is hashed, or how, changes the release format.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

BITS = 20
BUCKETS = 1 << BITS
CHARACTER_GRAMS = (1, 2, 3, 4, 5)
WORD_GRAMS = (1, 2)

# A chunk stays in the processor's cache, and a row number fits beside a bucket in 32 bits.
CHUNK_CHARACTERS = 1 << 15
CHUNK_ROWS = 1 << (32 - BITS)

_BASE = 0x9E3779B1
_MIXER = np.uint32(0x85EBCA6B)

Positions = slice | np.ndarray


def chunks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Cut texts into runs small enough for `distinct_buckets`."""
    ends = np.cumsum([len(text) for text in texts])
    start = 0
    while start < len(texts):
        fitting = int(np.searchsorted(ends, ends[start] + CHUNK_CHARACTERS, side="right"))
        stop = min(fitting, start + CHUNK_ROWS)
        yield texts[start:stop]
        start = stop


def distinct_buckets(chunk: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's buckets, once each, end to end; and how many each has, which is never 0."""
    row_keys = np.arange(len(chunk), dtype=np.uint32) << BITS
    row_at = np.repeat(row_keys, [len(text) + 2 for text in chunk])
    keys = np.concatenate(
        [
            (row_at[first] | buckets)[row_at[first] == row_at[last]]
            for first, last, buckets in spans(chunk)
        ]
    )
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return keys & (BUCKETS - 1), np.diff(np.searchsorted(keys, row_keys), append=len(keys))


def spans(texts: Sequence[str]) -> Iterator[tuple[Positions, Positions, np.ndarray]]:
    """For each kind of n-gram: where each one starts, its last character, and its bucket.

    Positions count along the texts laid end to end, each with a space on either side.
    """
    codes = np.frombuffer(f" {'  '.join(texts)} ".encode("utf-32-le"), np.uint32)
    # A polynomial hash: the difference of two running sums gives that of any span.
    powers, inverses = (table[: len(codes)] for table in _powers(len(codes).bit_length()))
    terms = _mix(codes) * powers
    through = np.cumsum(terms, dtype=np.uint32)
    before = through - terms

    for kind, (first, last) in enumerate([*_characters(len(codes)), *_words(codes)]):
        hashes = (through[last] - before[first]) * inverses[first]
        yield first, last, _mix(hashes + np.uint32(kind)) >> (32 - BITS)


def _characters(length: int) -> list[tuple[Positions, Positions]]:
    return [(slice(max(0, length - n + 1)), slice(n - 1, None)) for n in CHARACTER_GRAMS]


def _words(codes: np.ndarray) -> list[tuple[Positions, Positions]]:
    """A word is a run of letters, digits and the marks with which many scripts write vowels."""
    wordy = np.bincount(codes) > 0
    met = np.flatnonzero(wordy)
    wordy[met] = [unicodedata.category(chr(code))[0] in "LMN" for code in met.tolist()]
    edges = np.flatnonzero(np.diff(wordy.take(codes)))
    firsts, lasts = edges[::2] + 1, edges[1::2]
    return [(firsts[: max(0, len(firsts) - n + 1)], lasts[n - 1 :]) for n in WORD_GRAMS]


def _mix(values: np.ndarray) -> np.ndarray:
    mixed = values * _MIXER
    return (mixed ^ (mixed >> 15)) * _MIXER


@cache
def _powers(bits: int) -> list[np.ndarray]:
    """2**bits powers of the base, and of its inverse, modulo 2**32."""
    bases = (_BASE, pow(_BASE, -1, 1 << 32))
    return [np.cumprod(np.full(1 << bits, base, np.uint32), dtype=np.uint32) for base in bases]
