"""Simulated labelled messages, any number of them, the same for the same seed.

Words are made up and long-tailed. Spam leans on some of them, and often gives a number or a link.
A few messages repeat and a few labels are wrong, so no filter can be perfect.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

WORDS = 50_000
SPAM_WORDS = 2_000
SPAM_SHARE = 0.15
REPEATED = 0.05
MISLABELLED = 0.002
BATCH = 10_000
SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvwyz" for vowel in "aeiou"]


def write(path: Path, count: int, seed: int = 0) -> None:
    """A CSV file with the header label,text. Every seed draws on the same language."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["label", "text"])
        table.writerows(messages(count, seed))


def messages(count: int, seed: int) -> Iterator[tuple[str, str]]:
    words, pitch = _language()
    random = np.random.default_rng(seed)
    for start in range(0, count, BATCH):
        size = min(BATCH, count - start)
        spam = random.random(size) < SPAM_SHARE
        lengths = 1 + random.negative_binomial(np.where(spam, 12, 3), np.where(spam, 0.35, 0.18))
        drawn = _long_tailed(random, WORDS, lengths.sum())
        pitched = random.random(len(drawn)) < np.repeat(np.where(spam, 0.3, 0.01), lengths)
        drawn[pitched] = pitch[_long_tailed(random, SPAM_WORDS, pitched.sum())]
        texts = [" ".join(message) for message in np.split(words[drawn], np.cumsum(lengths)[:-1])]
        for row in np.flatnonzero(random.random(size) < np.where(spam, 0.6, 0.03)):
            number, link = f"07700 900{row % 1000:03}", f"example.com/{words[row]}"
            texts[row] += f" {number if row % 2 else link}"
        labels = np.where(spam ^ (random.random(size) < MISLABELLED), "spam", "ham").tolist()
        repeated = random.random(size) < REPEATED
        rows = np.where(repeated, random.integers(size, size=size), np.arange(size))
        yield from ((labels[row], texts[row]) for row in rows.tolist())


def _language() -> tuple[np.ndarray, np.ndarray]:
    """Words from common and short to rare and long, and which of them spam favours."""
    random = np.random.default_rng(0)
    syllables = random.choice(SYLLABLES, (WORDS, 4)).tolist()
    words = ["".join(parts[: len(str(rank // 4))]) for rank, parts in enumerate(syllables)]
    return np.array(words, object), random.choice(np.arange(100, WORDS), SPAM_WORDS, replace=False)


def _long_tailed(random: np.random.Generator, kinds: int, size: int) -> np.ndarray:
    """Ranks from 0 that follow Zipf's law."""
    return (kinds ** random.random(size)).astype(int) - 1
