"""The published spam filter. It needs NumPy alone, so it opens and answers at once."""

import hashlib
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from reelsift.errors import UnreadableReleaseError
from reelsift.files import replacing
from reelsift.spam.features import Vectors
from reelsift.spam.fragments import heaviest_fragments
from reelsift.spam.ngrams import chunks
from reelsift.spam.text import normalise

FILE = "filter.npz"


@dataclass(frozen=True)
class Filter:
    idf: np.ndarray  # the inverse document frequency of each bucket
    weights: np.ndarray  # in log-odds of spam: one for each bucket, and the bias last
    threshold: float  # a message whose probability is above this is spam
    corrections: dict[int, bool] = field(default_factory=dict)  # is it spam, by `digest`

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            with (folder / FILE).open("rb") as file, np.load(file) as stored:
                corrections = {
                    each: label == "spam"
                    for label in ("spam", "ham")
                    for each in stored.get(f"corrected_{label}", np.empty(0)).tolist()
                }
                threshold = float(stored["threshold"])
                return cls(stored["rarity"], stored["weights"], threshold, corrections)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise UnreadableReleaseError(
                f"The filter {folder / FILE} is missing or damaged. "
                "Roll back to an earlier release, or run the pipeline again with force=true."
            ) from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        spam = {each for each, is_spam in self.corrections.items() if is_spam}
        with replacing(folder / FILE) as aside:
            # Release format 1 calls the IDF `rarity`.
            np.savez_compressed(
                aside,
                rarity=self.idf,
                weights=self.weights,
                threshold=self.threshold,
                corrected_spam=np.array(sorted(spam), np.int64),
                corrected_ham=np.array(sorted(self.corrections.keys() - spam), np.int64),
            )

    def log_odds(self, texts: Sequence[str]) -> np.ndarray:
        """Score texts that are already normalised. A corrected message is certain, so infinite."""
        scores = [Vectors.of_chunk(part, self.idf).scores(self.weights) for part in chunks(texts)]
        log_odds = np.concatenate([np.empty(0), *scores])
        for at, text in enumerate(texts if self.corrections else ()):
            if (is_spam := self.corrections.get(digest(text))) is not None:
                log_odds[at] = np.inf if is_spam else -np.inf
        return log_odds

    def blocks(self, log_odds: np.ndarray) -> np.ndarray:
        return (probability(log_odds) > self.threshold) | (log_odds == np.inf)

    def classify(self, texts: Sequence[str], explain: bool = False) -> list[dict[str, Any]]:
        """One verdict for each text, in order."""
        log_odds = self.log_odds([normalise(text) for text in texts])
        verdicts = [
            {"text": text, "label": "spam" if blocked else "ham", "spam_probability": chance}
            for text, blocked, chance in zip(
                texts, self.blocks(log_odds).tolist(), probability(log_odds).tolist(), strict=True
            )
        ]
        if explain:
            for verdict, is_corrected in zip(verdicts, np.isinf(log_odds).tolist(), strict=True):
                verdict["corrected"] = is_corrected
                verdict["fragments"] = heaviest_fragments(verdict["text"], self.idf, self.weights)
        return verdicts


def digest(normalised: str) -> int:
    """64 bits that stand for a message, so that a release need not hold its text."""
    return int.from_bytes(hashlib.blake2b(normalised.encode(), digest_size=8).digest(), signed=True)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
