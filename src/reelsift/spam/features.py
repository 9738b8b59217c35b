"""Normalised texts as sparse vectors: the n-grams that each holds, weighted by their IDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from reelsift.spam.ngrams import BUCKETS, chunks, distinct_buckets

TYPICAL_NORM = 80  # of a short message; it keeps vectors near length 1


def inverse_document_frequencies(texts: Sequence[str]) -> np.ndarray:
    """The smoothed inverse document frequency of every bucket."""
    buckets = np.concatenate([distinct_buckets(chunk)[0] for chunk in chunks(texts)])
    documents = np.bincount(buckets, minlength=BUCKETS)
    return (1 + np.log((1 + len(texts)) / (1 + documents))).astype(np.float32)


@dataclass(frozen=True)
class Vectors:
    """Compressed sparse rows, one for each text."""

    sizes: np.ndarray
    buckets: np.ndarray
    values: np.ndarray

    @classmethod
    def of_chunk(cls, chunk: Sequence[str], idf: np.ndarray) -> Self:
        buckets, sizes = distinct_buckets(chunk)
        values = idf.take(buckets)
        norms = np.sqrt(_row_sums(values * values, sizes))
        # Dividing by the whole norm would make one odd word in a short note count as much as
        # a page of them. Its root lets evidence add up, without length deciding everything.
        values /= np.repeat(np.sqrt(norms * TYPICAL_NORM), sizes)
        return cls(sizes, buckets, values)

    @classmethod
    def of(cls, texts: Sequence[str], idf: np.ndarray) -> Self:
        parts = [cls.of_chunk(chunk, idf) for chunk in chunks(texts)]
        return cls(
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.buckets for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """`weights` holds one for each bucket, and the bias last."""
        return _row_sums(weights.take(self.buckets) * self.values, self.sizes) + weights[-1]


def _row_sums(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, np.cumsum(sizes) - sizes)
