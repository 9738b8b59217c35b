"""Item-to-item neighbours (Linden, Smith and York, 2003), counted within a window and by direction.

Each item keeps its strongest links as a row of a CSR matrix (items, items), with a value for each
kind of link. Counting costs 2 * WINDOW steps an event, however long the histories are.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from reelsift.movies.data.csr import Block, History
from reelsift.movies.data.strength import LIKE
from reelsift.movies.engine import top_k
from reelsift.movies.engine.top_k import LOWEST, compiled, insert
from reelsift.movies.models.embeddings import DECAYS, MEMORIES
from reelsift.movies.models.source import Features, FitContext, Source

if TYPE_CHECKING:
    from reelsift.movies.data.interactions import Interactions

WINDOW, KEPT = 20, 128  # steps that link two items; links kept for each item
MOST_COUNTED = 2000  # of an item's users; more would tell little that is new
READ = 100  # of a user's latest items
KINDS = ("next", "after", "before", "near")
NEXT, AFTER, BEFORE, NEAR = range(len(KINDS))
SUMS = len(DECAYS) * len(KINDS)
EXTRAS = ("strongest", "second_last", "third_last", "links", "latest_link")
STRONGEST, SECOND_LAST, THIRD_LAST, LINKS, LATEST_LINK = range(SUMS, SUMS + len(EXTRAS))

SIGNIFICANT = 4.0  # two meetings alone never are

FADE = 0.7 ** np.arange(WINDOW, dtype=np.float32)
RECALL = DECAYS ** np.arange(READ, dtype=np.float32)[:, None]  # by steps back, and memory
PROPOSING = RECALL[:, 1] + RECALL[:, 2] + RECALL[:, 3] / 10


@dataclass(frozen=True)
class Neighbours(Source):
    proposals: ClassVar[int] = 55

    indptr: np.ndarray
    indices: np.ndarray
    links: np.ndarray  # (entries, kinds)
    weights: np.ndarray  # one for each entry, over all kinds
    significance: np.ndarray  # standard deviations by which the two meet more often than by chance

    @classmethod
    def fit(cls, matrix: "Interactions", context: FitContext, earlier: Self | None) -> Self:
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


def _of_items(matrix: "Interactions", block: Block) -> tuple[np.ndarray, ...]:
    """For a block of items: how many links each has, to which items, and their sums."""
    sequences, totals = matrix.sequences, matrix.summary.item_strengths.astype(np.float32)
    linked = top_k.empty_lists(len(block), KEPT)
    sums = np.zeros((*linked.shape, len(KINDS) + 1), np.float32)
    # Popular items are near everything, so damp both ends of a link.
    own, theirs = (totals[block.rows] + 3) ** -0.6, (totals + 3) ** -0.3
    users, shares = (block.indptr, block.indices, block.later), totals / max(totals.sum(), 1)
    others = (1 - shares[block.rows]).clip(1e-6)  # an item never meets itself
    histories = sequences.indptr, sequences.items, sequences.strengths
    _count(*users, *histories, own, theirs, shares, others, linked, sums)
    real = linked >= 0
    return real.sum(axis=1), linked[real], sums[real]


@compiled
def _count(
    indptr: np.ndarray,
    users: np.ndarray,
    later: np.ndarray,
    starts: np.ndarray,
    items: np.ndarray,
    strengths: np.ndarray,
    own_damping: np.ndarray,
    damping: np.ndarray,
    shares: np.ndarray,
    others: np.ndarray,
    linked: np.ndarray,
    kept_sums: np.ndarray,
) -> None:
    sums = np.zeros((len(damping), len(KINDS) + 1), np.float32)
    touched, best = np.empty(len(damping), np.int32), np.empty(KEPT, np.float32)
    for row in range(len(linked)):
        count, stride = 0, (indptr[row + 1] - indptr[row] - 1) // MOST_COUNTED + 1
        for entry in range(indptr[row], indptr[row + 1], max(stride, 1)):
            first, end = starts[users[entry]], starts[users[entry] + 1]
            here = end - 1 - later[entry]
            first, end = max(first, here - WINDOW), min(end, here + WINDOW + 1)
            share = np.float32((end - first) ** -0.5)
            for there in range(first, end):
                both, other = strengths[here] * strengths[there], items[there]
                if there == here or both == 0:
                    continue
                if sums[other, NEAR] == 0:
                    touched[count] = other
                    count += 1
                sums[other, NEAR] += both * share
                sums[other, AFTER if there > here else BEFORE] += both * FADE[abs(there - here) - 1]
                sums[other, NEXT] += both * (there == here + 1)
                sums[other, -1] += min(both, 1)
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
            for kind in range(len(KINDS)):
                kept_sums[row, place, kind] = sums[other, kind] * scale
            expected = meetings * shares[other] / others[row]
            kept_sums[row, place, -1] = (sums[other, -1] - expected) / np.sqrt(expected + 0.25)
        for other in touched[:count]:
            for kind in range(len(KINDS) + 1):
                sums[other, kind] = 0


@compiled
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
    touched = np.empty(READ * KEPT + 1, np.int32)
    for user in range(len(lists)):
        count, end = 0, starts[user + 1]
        for back in range(min(READ, end - starts[user])):
            item, weight = items[end - 1 - back], PROPOSING[back] * strengths[end - 1 - back]
            for entry in range(indptr[item], indptr[item + 1]):
                other = indices[entry]
                touched[count] = other
                count += scores[other] == 0
                scores[other] += weight * weights[entry]
        for at in range(starts[user], end):
            scores[items[at]] = 0
        best.fill(0)
        for other in touched[:count]:
            if scores[other] > best[-1] and allowed[other]:
                insert(other, scores[other], lists[user], best)
            scores[other] = 0


@compiled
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
    places = np.full(len(indptr), width, np.int32)  # the last stands for NONE
    sums, found = np.empty((width, len(described)), np.float32), np.empty(KEPT + 1, np.int64)
    for user in range(len(candidates)):
        for place in range(width):
            places[candidates[user, place]] = place
        sums.fill(0)
        end = starts[user + 1]
        for back in range(min(READ, end - starts[user])):
            item, strength, count = items[end - 1 - back], strengths[end - 1 - back], 0
            for entry in range(indptr[item], indptr[item + 1]):
                found[count] = entry
                count += places[indices[entry]] < width
            for entry in found[:count]:
                own, link = sums[places[indices[entry]]], links[entry]
                for memory in range(len(DECAYS)):
                    weight = strength * RECALL[back, memory]
                    for kind in range(len(KINDS)):
                        own[len(KINDS) * memory + kind] += weight * link[kind]
                either_way = strength * (link[AFTER] + link[BEFORE])
                own[STRONGEST] = max(own[STRONGEST], either_way)
                if back == 1 or back == 2:
                    own[SECOND_LAST + back - 1] = either_way
                own[LINKS] += strength
                own[LATEST_LINK] = max(own[LATEST_LINK], strength / (1 + back))
        for place in range(width):
            places[candidates[user, place]] = width
            for feature in range(len(described)):
                described[feature, user, place] = sums[place, feature]


@compiled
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
