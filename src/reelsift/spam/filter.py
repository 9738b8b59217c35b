"""The published spam filter. It needs NumPy alone, so it opens and answers at once."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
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

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            with (folder / FILE).open("rb") as file, np.load(file) as stored:
                return cls(stored["rarity"], stored["weights"], float(stored["threshold"]))
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise UnreadableReleaseError(
                f"The filter {folder / FILE} is missing or damaged. "
                "Roll back to an earlier release, or run the pipeline again with force=true."
            ) from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / FILE) as aside:
            # Release format 1 calls the IDF `rarity`.
            np.savez_compressed(
                aside, rarity=self.idf, weights=self.weights, threshold=self.threshold
            )

    def log_odds(self, texts: Sequence[str]) -> np.ndarray:
        """Score texts that are already normalised."""
        scores = [Vectors.of_chunk(part, self.idf).scores(self.weights) for part in chunks(texts)]
        return np.concatenate([np.empty(0), *scores])

    def blocks(self, log_odds: np.ndarray) -> np.ndarray:
        return probability(log_odds) > self.threshold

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
            for verdict in verdicts:
                verdict["fragments"] = heaviest_fragments(verdict["text"], self.idf, self.weights)
        return verdicts


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
