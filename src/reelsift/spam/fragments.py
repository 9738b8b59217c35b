"""Why a message got its verdict: the pieces of it that weighed most."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from reelsift.spam.features import Vectors
from reelsift.spam.ngrams import spans
from reelsift.spam.text import normalise

SHOWN = 5

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_FRAGMENT = re.compile(rf"[{_UNSPACED}]{{1,4}}|[^\s{_UNSPACED}]+")


def heaviest_fragments(text: str, idf: np.ndarray, weights: np.ndarray) -> list[dict[str, Any]]:
    """Words as they were written, with the log-odds that each adds: above 0 speaks for spam."""
    normalised = normalise(text)
    shares = character_weights(normalised, idf, weights)[1:]
    totals: defaultdict[str, float] = defaultdict(float)
    position = 0
    for fragment in _FRAGMENT.findall(text):
        read_as = normalise(fragment)
        if read_as and (start := normalised.find(read_as, position)) >= 0:
            position = start + len(read_as)
            totals[fragment] += float(shares[start:position].sum())
    heaviest = sorted(totals, key=lambda fragment: -abs(totals[fragment]))[:SHOWN]
    return [{"fragment": fragment, "weight": round(totals[fragment], 3)} for fragment in heaviest]


def character_weights(normalised: str, idf: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Share a text's score, less the bias, among its characters and the space on either side."""
    positions = np.arange(len(normalised) + 2)
    grams = [(positions[first], positions[last], held) for first, last, held in spans([normalised])]
    firsts, lasts, buckets = map(np.concatenate, zip(*grams, strict=True))
    _, entry, repeats = np.unique(buckets, return_inverse=True, return_counts=True)
    vector = Vectors.of_chunk([normalised], idf)
    shares = (vector.values * weights[vector.buckets] / repeats)[entry] / (lasts - firsts + 1)
    steps = np.zeros(len(positions) + 1)
    np.add.at(steps, firsts, shares)
    np.add.at(steps, lasts + 1, -shares)
    return np.cumsum(steps[:-1])
