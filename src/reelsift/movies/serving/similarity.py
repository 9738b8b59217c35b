"""Item similarity: a unit vector for each item, such that cosines say how alike people find two."""

from typing import cast

import numpy as np

from reelsift.movies.engine.algebra import unit
from reelsift.movies.models.attributes import Attributes
from reelsift.movies.models.explicit_als import ExplicitALS
from reelsift.movies.models.implicit_als import ImplicitALS
from reelsift.movies.models.source import Sources
from reelsift.movies.models.transitions import Transitions

# Shares of the cosine: the same audience, the same verdicts from it, the same attributes.
AUDIENCE, VERDICTS, ATTRIBUTES = 0.65, 0.15, 0.2


def similarity_vectors(sources: Sources, stars: ExplicitALS | None) -> np.ndarray:
    if stars and stars.is_plain:  # the classic measure: the cosine between MLlib's own factors
        return unit(stars.items[:, :-1])
    audience = _levelled(cast(ImplicitALS, sources["implicit_als"]).factors)
    # Without ratings, coming at the same point of a history stands in for the same verdicts.
    verdicts = stars.items[:, :-1] if stars else cast(Transitions, sources["transitions"]).after
    parts = {AUDIENCE: audience, VERDICTS: verdicts}
    if "attributes" in sources:
        parts[ATTRIBUTES] = cast(Attributes, sources["attributes"]).vectors
    return unit(np.hstack([share**0.5 * unit(vectors) for share, vectors in parts.items()]))


def _levelled(vectors: np.ndarray) -> np.ndarray:
    """The strongest factors are mere popularity, by which every hit is like every other."""
    eigenvalues, directions = np.linalg.eigh((vectors.T @ vectors).astype(float))
    scales = 1 / np.sqrt(eigenvalues.clip(0) + 0.01 * eigenvalues[-1] + 1e-12)
    return vectors @ (directions * scales).astype(np.float32)
