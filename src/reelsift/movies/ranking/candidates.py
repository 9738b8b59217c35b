"""The first stage: every source proposes items for a block of users, and describes them all."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.engine.top_k import NONE
from reelsift.movies.models.source import Features, Sources
from reelsift.movies.ranking import features

USUAL_LENGTH = 25  # the longest list that the usual proposals serve


@dataclass(frozen=True)
class Candidates:
    items: np.ndarray  # (users, width), with NONE where a user has fewer
    features: Features
    proposals: dict[str, np.ndarray]  # each source's own list

    @classmethod
    def of(
        cls,
        sources: Sources,
        history: History,
        allowed: np.ndarray,
        n: int = 10,
        wanted: np.ndarray | None = None,
    ) -> Self:
        """Enough for lists of `n` items that are `allowed` and, under a filter, also `wanted`.

        A filter or a long list only adds candidates, so an item's features never depend on them.
        """
        encoded = {name: source.encode(history) for name, source in sources.items()}

        def propose(among: np.ndarray, times: int) -> dict[str, np.ndarray]:
            return {
                name: source.propose(history, encoded[name], among, source.proposals * times)
                for name, source in sources.items()
            }

        proposals, more = propose(allowed, 1), {}
        if wanted is not None or n > USUAL_LENGTH:
            more = propose(allowed if wanted is None else allowed & wanted, ceil(n / USUAL_LENGTH))
        items, is_usual = _union(list(proposals.values()), list(more.values()))
        described = features.describe(sources, encoded, items, is_usual)
        return cls(
            items if wanted is None else np.where(wanted[items], items, NONE), described, proposals
        )

    def matrix(self, names: list[str]) -> np.ndarray:
        """(features, users, width). A feature that no source gave is 0."""
        matrix = np.empty((len(names), *self.items.shape), np.float32)
        for row, name in zip(matrix, names, strict=True):
            row[:] = self.features.get(name, 0)
        return matrix


def _union(usual: list[np.ndarray], more: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each user's distinct items in index order, and which of them are among the `usual`."""
    end = np.iinfo(np.int32).max
    keys = np.hstack([*(2 * each for each in usual), *(2 * each + 1 for each in more)])
    keys.sort(axis=1)
    keys[np.diff(keys >> 1, prepend=NONE) == 0] = end
    keys.sort(axis=1)
    keys = keys[:, : max((keys < end).sum(axis=1).max(initial=0), 1)]
    return np.where(keys < end, keys >> 1, NONE), keys & 1 == 0
