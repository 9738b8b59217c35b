"""Hold a draft's history against the live release's: what was lost, rewritten and added."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.data.layout import Layout
from reelsift.movies.serving.model import Model

EXAMPLES = 5
SHOWN = ("lost", "rewritten", "renewed", "users lost")


@dataclass(frozen=True)
class Rules:
    expired: float  # rows before this moment left the window, as they should
    oldest: float  # the time of the oldest row now
    newest: float  # and of the newest that the live release knew
    erased: np.ndarray  # for each of the live release's users


@dataclass(frozen=True)
class Difference:
    """A row here is a pair of user and item. Counts and examples are by what became of it."""

    counts: Counter[str]
    examples: dict[str, list[dict]]
    items_due: np.ndarray  # the live release's items that should still have rows
    new: History  # by the draft's indexes


def between(live: Path, draft: Path, rules: Rules, layout: Layout) -> Difference:
    """Each of the draft's blocks is compared in a task of its own."""
    parts = layout.over_blocks(partial(_of_block, live, draft, rules))
    return Difference(
        sum((part.counts for part in parts), Counter()),
        {kind: [e for part in parts for e in part.examples[kind]][:EXAMPLES] for kind in SHOWN},
        np.unique(np.concatenate([part.items_due for part in parts])),
        History.joined([part.new for part in parts]),
    )


def examples(model: Model, rows: History, chosen: np.ndarray) -> list[dict]:
    at = np.flatnonzero(chosen)[:EXAMPLES]
    users = model.users.texts(rows.rows[rows.indptr.searchsorted(at, "right") - 1])
    values = zip(rows.ratings[at], rows.times[at], strict=True)
    return [
        {"user_id": user, "item_id": item, "rating": _text(rating), "timestamp": _text(time)}
        for user, item, (rating, time) in zip(
            users, model.items.texts(rows.indices[at]), values, strict=True
        )
    ]


def _of_block(
    live_folder: Path, draft_folder: Path, rules: Rules, layout: Layout, block: int
) -> Difference:
    live, draft = Model.open(live_folder), Model.open(draft_folder)
    users, ours = live.users.among(draft.users), draft.histories[block]
    # A user who is gone is counted by the block of the last one before them who stayed.
    homes = np.maximum.accumulate(users).clip(0)
    theirs = live.users_between(*homes.searchsorted(draft.outline.user_cuts[block : block + 2]))
    stayed = users[theirs.rows] != UNKNOWN
    places = np.where(stayed, users[theirs.rows] - draft.outline.user_cuts[block], UNKNOWN)
    items = live.items.among(draft.items)[theirs.indices]
    at = ours.find(places.repeat(theirs.counts), items)

    def now(column: np.ndarray) -> np.ndarray:
        return np.append(column, np.nan).astype(column.dtype)[at]

    is_kept, times = at != UNKNOWN, now(ours.times)
    is_due = ~(theirs.times < rules.expired) & ~rules.erased[theirs.rows].repeat(theirs.counts)
    is_lost, is_renewed = is_due & ~is_kept, times > rules.newest
    is_same = _equal(times, theirs.times) & _equal(now(ours.ratings), theirs.ratings)
    is_first = np.diff(theirs.owners[is_due], prepend=UNKNOWN) > 0
    leaders = np.zeros(len(at), bool)  # each user's first row that is due
    leaders[np.flatnonzero(is_due)[is_first]] = True
    kinds = {
        "due": is_due,
        "lost": is_lost,
        "aged out": is_lost & (theirs.times < rules.oldest),
        "rewritten": is_due & is_kept & ~is_same & ~is_renewed,
        "renewed": is_due & is_renewed,
        "users due": leaders,
        "users lost": leaders & ~stayed.repeat(theirs.counts),
    }
    is_new = np.ones(len(ours.indices), bool)
    is_new[at[is_kept]] = False
    new = ours.where(is_new)
    return Difference(
        Counter({kind: int(np.count_nonzero(chosen)) for kind, chosen in kinds.items()}),
        {kind: examples(live, theirs, kinds[kind]) for kind in SHOWN},
        np.flatnonzero(np.bincount(theirs.indices[is_due])),
        new.take(np.flatnonzero(new.counts)),
    )


def _equal(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))


def _text(number: float) -> str | None:
    return None if np.isnan(number) else np.format_float_positional(number, trim="-")
