"""Item-to-item neighbours (Linden, Smith and York, 2003), counted within a window and by direction.

Each item keeps its strongest links as a row of a CSR matrix (items, items), with a value for each
kind of link. Counting costs 2 * WINDOW steps an event, however long the histories are. The inner
loops index by unsigned numbers, which spares Numba a check for negative ones.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.strength import LIKE
from reelsift.movies.engine import top_k
from reelsift.movies.engine.kernels import add_scaled, kernel
from reelsift.movies.engine.top_k import LOWEST, insert
from reelsift.movies.models.embeddings import DECAYS, MEMORIES
from reelsift.movies.models.source import Features, FitContext, Source

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

WINDOW, KEPT = 20, 128  # steps that link two items; links kept for each item
MOST_COUNTED = 2000  # of an item's users; more would tell little that is new
READ = 100  # of a user's latest items
KINDS = ("next", "after", "before", "near")
NEXT, AFTER, BEFORE, NEAR = range(len(KINDS))
WAYS = len(KINDS)
SUMS = len(DECAYS) * WAYS
EXTRAS = ("strongest", "second_last", "third_last", "links", "latest_link")
STRONGEST, SECOND_LAST, THIRD_LAST, LINKS, LATEST_LINK = range(SUMS, SUMS + len(EXTRAS))

SIGNIFICANT = 4.0  # two meetings alone never are

RECALL = DECAYS ** np.arange(READ, dtype=np.float32)[:, None]  # by steps back, and memory
PROPOSING = RECALL[:, 1] + RECALL[:, 2] + RECALL[:, 3] / 10


def _worths() -> np.ndarray:
    """(items in the window, steps from its middle, kinds): what one meeting adds to each link."""
    steps = np.arange(-WINDOW, WINDOW + 1)
    fade = 0.7 ** (np.abs(steps) - 1).astype(np.float32)
    worths = np.zeros((len(steps) + 1, len(steps), WAYS), np.float32)
    worths[:, :, NEXT] = steps == 1
    worths[:, :, AFTER], worths[:, :, BEFORE] = fade * (steps > 0), fade * (steps < 0)
    worths[1:, :, NEAR] = np.arange(1, len(worths))[:, None] ** -0.5
    return worths


@dataclass(frozen=True)
class Neighbours(Source):
    proposals: ClassVar[int] = 55

    indptr: np.ndarray
    indices: np.ndarray
    links: np.ndarray  # (entries, kinds)
    weights: np.ndarray  # one for each entry, over all kinds
    significance: np.ndarray  # standard deviations by which the two meet more often than by chance

    @classmethod
    def fit(cls, matrix: Interactions, context: FitContext, earlier: Self | None) -> Self:
        parts = matrix.over_items(partial(_of_items, matrix.inside_task))
        counts, indices, sums = map(np.concatenate, zip(*parts, strict=True))
        links = np.ascontiguousarray(sums[:, :-1])
        weights = links[:, AFTER] + (links[:, BEFORE] + links[:, NEAR]) / 2
        indptr = np.concatenate([[0], np.cumsum(counts)])
        return cls(indptr, indices, links, weights, np.ascontiguousarray(sums[:, -1]))

    def propose(self, history: History, users: History, allowed: np.ndarray, k: int) -> np.ndarray:
        lists = top_k.empty_lists(len(history), k)
        seen = history.indptr, history.indices, history.strengths
        _propose(*seen, self.indptr, self.indices, self.weights, allowed, lists)
        return lists

    def scores(self, users: History, candidates: np.ndarray) -> Features:
        sums = np.zeros((SUMS + len(EXTRAS), *candidates.shape), np.float32)
        seen = users.indptr, users.indices, users.strengths
        _describe(*seen, self.indptr, self.indices, self.links, candidates, sums)
        names = [f"{kind}_{memory}" for memory in MEMORIES for kind in KINDS]
        return dict(zip([*names, *EXTRAS], np.sqrt(sums, out=sums), strict=True))

    def reasons(self, history: History, lists: np.ndarray) -> np.ndarray:
        """The liked item whose link gave a pick most, among the links that are beyond chance."""
        reasons = top_k.empty_lists(*lists.shape)
        seen = history.indptr, history.indices, history.strengths
        _explain(*seen, self.indptr, self.indices, self.weights, self.significance, lists, reasons)
        return reasons


def _of_items(matrix: Interactions, block: Block) -> tuple[np.ndarray, ...]:
    """For a block of items: how many links each has, to which items, and their sums."""
    sequences, totals = matrix.sequences, matrix.summary.item_strengths.astype(np.float32)
    linked = top_k.empty_lists(len(block), KEPT)
    sums = np.zeros((*linked.shape, WAYS + 1), np.float32)
    # Popular items are near everything, so damp both ends of a link.
    own, theirs = (totals[block.rows] + 3) ** -0.6, (totals + 3) ** -0.3
    users, shares = (block.indptr, block.indices, block.later), totals / totals.sum().clip(1)
    others = (1 - shares[block.rows]).clip(1e-6)  # an item never meets itself
    histories = sequences.indptr, sequences.items, sequences.strengths
    _count(*users, *histories, _worths(), own, theirs, shares, others, linked, sums)
    real = linked >= 0
    return real.sum(axis=1), linked[real], sums[real]


@kernel
def _count(
    indptr: np.ndarray,
    users: np.ndarray,
    later: np.ndarray,
    starts: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    worths: np.ndarray,
    own_damping: np.ndarray,
    damping: np.ndarray,
    shares: np.ndarray,
    others: np.ndarray,
    linked: np.ndarray,
    kept_sums: np.ndarray,
) -> None:
    sums = np.zeros((len(damping), WAYS + 1), np.float32)
    touched, best = np.empty(len(damping) + 1, np.uint32), np.empty(KEPT, np.float32)
    for row in range(len(linked)):
        count, stride = 0, (indptr[row + 1] - indptr[row] - 1) // MOST_COUNTED + 1
        for entry in range(indptr[row], indptr[row + 1], max(stride, 1)):
            first, end = starts[users[entry]], starts[users[entry] + 1]
            here = end - 1 - later[entry]
            first, end = max(first, here - WINDOW), min(end, here + WINDOW + 1)
            middle = ((end - first) * worths.shape[1] + WINDOW - here) * WAYS
            for there in range(first, end):
                other, at = np.uint32(items[np.uint64(there)]), middle + there * WAYS
                both = strengths[here] * strengths[np.uint64(there)] * np.float32(there != here)
                touched[np.uint64(count)] = other
                count += (sums[other, NEAR] == 0) & (both > 0)
                add_scaled(WAYS, sums, other * (WAYS + 1), worths, at, both)
                sums[other, WAYS] += min(both, np.float32(1))
        best.fill(LOWEST)
        meetings = 0.0
        for other in touched[:count]:
            meetings += sums[other, -1]
            weight = sums[other, AFTER] + (sums[other, BEFORE] + sums[other, NEAR]) / 2
            if weight * damping[other] > best[-1]:
                insert(other, weight * damping[other], linked[row], best)
        for place in range(min(count, KEPT)):
            other = linked[row, place]
            scale = stride * own_damping[row] * damping[other]
            for kind in range(WAYS):
                kept_sums[row, place, kind] = sums[other, kind] * scale
            expected = meetings * shares[other] / others[row]
            kept_sums[row, place, -1] = (sums[other, -1] - expected) / np.sqrt(expected + 0.25)
        for other in touched[:count]:
            for kind in range(WAYS + 1):
                sums[other, kind] = 0


@kernel
def _propose(
    starts: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    allowed: np.ndarray,
    lists: np.ndarray,
) -> None:
    scores, best = np.zeros(len(allowed), np.float32), np.empty(lists.shape[1], np.float32)
    touched = np.empty(READ * KEPT + 1, np.uint32)
    for user in range(len(lists)):
        count, end = 0, starts[user + 1]
        for back in range(min(READ, end - starts[user])):
            item, weight = items[end - 1 - back], PROPOSING[back] * strengths[end - 1 - back]
            for entry in range(np.uint64(indptr[item]), np.uint64(indptr[item + 1])):
                other = np.uint32(indices[entry])
                touched[np.uint64(count)] = other
                count += scores[other] == 0
                scores[other] += weight * weights[entry]
        for at in range(starts[user], end):
            scores[items[at]] = 0
        best.fill(0)
        for other in touched[:count]:
            if scores[other] > best[-1] and allowed[other]:
                insert(other, scores[other], lists[user], best)
            scores[other] = 0


@kernel
def _describe(
    starts: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    links: np.ndarray,
    candidates: np.ndarray,
    described: np.ndarray,
) -> None:
    width = candidates.shape[1]
    places = np.full(len(indptr), width, np.uint32)  # the last stands for NONE
    sums, found = np.empty((width, len(described)), np.float32), np.empty(KEPT + 1, np.uint64)
    for user in range(len(candidates)):
        for place in range(width):
            places[candidates[user, place]] = place
        sums.fill(0)
        end = starts[user + 1]
        for back in range(min(READ, end - starts[user])):
            item, strength, count = items[end - 1 - back], strengths[end - 1 - back], 0
            for entry in range(np.uint64(indptr[item]), np.uint64(indptr[item + 1])):
                found[np.uint64(count)] = entry
                count += places[np.uint32(indices[entry])] < width
            recency = np.float32(strength / (1 + back))
            for hit in range(count):
                entry = found[hit]
                own = places[np.uint32(indices[entry])]
                for memory in range(len(DECAYS)):
                    to, weight = own * sums.shape[1] + memory * WAYS, RECALL[back, memory]
                    add_scaled(WAYS, sums, to, links, np.int64(entry) * WAYS, strength * weight)
                either_way = strength * (links[entry, AFTER] + links[entry, BEFORE])
                sums[own, STRONGEST] = max(sums[own, STRONGEST], either_way)
                if back == 1 or back == 2:
                    sums[own, SECOND_LAST + back - 1] = either_way
                sums[own, LINKS] += strength
                sums[own, LATEST_LINK] = max(sums[own, LATEST_LINK], recency)
        for place in range(width):
            places[candidates[user, place]] = width
            for feature in range(len(described)):
                described[feature, user, place] = sums[place, feature]


@kernel
def _explain(
    starts: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    significance: np.ndarray,
    lists: np.ndarray,
    reasons: np.ndarray,
) -> None:
    places, best = np.full(len(indptr), -1, np.int32), np.empty(lists.shape[1], np.float32)
    for user in range(len(lists)):
        for place in range(len(best)):
            places[lists[user, place]], best[place] = place, 0
        end = starts[user + 1]
        for back in range(min(READ, end - starts[user])):
            item, strength = items[end - 1 - back], strengths[end - 1 - back]
            for entry in range(indptr[item], indptr[item + 1] if strength > LIKE else 0):
                place = places[indices[entry]]
                if place >= 0 and significance[entry] >= SIGNIFICANT:
                    given = RECALL[back, -1] * strength * weights[entry]
                    if given > best[place]:
                        reasons[user, place], best[place] = item, given
        for place in range(len(best)):
            places[lists[user, place]] = -1
