"""The measures of a feed: does it join, is it the same history, and are its new rows usual?"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from reelsift.drift import Histogram, Measure, Measures, Memory
from reelsift.movies.data.csr import DAY
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.evaluation.arrivals import EXAMPLES, Difference, examples
from reelsift.movies.serving.model import Model

YEAR = 365 * DAY
# An epoch time that has lost digits falls before 1980. Data that is mostly so old means it.
CUT_SHORT, RECENT = 10 * YEAR, 20 * YEAR


@dataclass(frozen=True)
class Snapshot:
    """A release, or a draft of one."""

    model: Model
    titles: np.ndarray  # "" where the id stands in for one
    description: dict

    @classmethod
    def open(cls, folder: Path, description: dict) -> Self:
        items = pq.read_table(folder / "items.parquet", columns=["item_id", "title"])
        titles = pc.if_else(pc.equal(*items.columns), "", items["title"])
        return cls(Model.open(folder), titles.to_numpy(), description)

    @property
    def counts(self) -> np.ndarray:
        return self.model.outline.item_counts

    @property
    def untitled(self) -> Histogram:
        return _either("without a title", self.counts[self.titles == ""].sum(), self.counts.sum())

    def items(self, chosen: np.ndarray, **columns: np.ndarray) -> list[dict]:
        """Examples: of the `chosen` items, those with most rows."""
        at = chosen[np.argsort(-self.counts[chosen], kind="stable")[:EXAMPLES]]
        return [
            {"item_id": id} | {name: str(column[item]) or None for name, column in columns.items()}
            for id, item in zip(self.model.items.texts(at), at, strict=True)
        ]


def on_its_own(draft: Snapshot, live: Snapshot | None) -> Measures:
    """These need no live release. What one has accepted is not held against the draft."""
    return {"rows_without_title": _untitled(draft, live), "stray_times": _stray_times(draft, live)}


def same_history(draft: Snapshot, live: Snapshot, found: Difference) -> Measures:
    def of_rows(kind: str, words: str, whole: str = "due") -> Measure:
        return Measure.share(found.counts[kind], found.counts[whole], words, found.examples[kind])

    due, places = found.items_due, live.model.items.among(draft.model.items)
    has_rows = (places != UNKNOWN) & (draft.counts[places] > 0)
    gone = due[~has_rows[due]]
    now = draft.titles[places]
    titled = np.flatnonzero(has_rows & (live.titles != ""))
    renamed = np.array([at for at in titled if _differ(live.titles[at], now[at])], int)
    return {
        "users_lost": of_rows("users lost", "users gone", "users due"),
        "films_lost": Measure.share(
            len(gone), len(due), "films gone", live.items(gone, title=live.titles)
        ),
        "rows_lost": of_rows("lost", "rows gone"),
        "rows_rewritten": of_rows("rewritten", "rows with another rating or time"),
        "rows_renewed": of_rows("renewed", "rows with a time since the live release"),
        "titles_changed": Measure.share(
            len(renamed),
            len(titled),
            "titles changed or gone",
            live.items(renamed, was=live.titles, now=now),
        ),
    }


def unexplained_loss(found: Difference) -> float:
    """A feed that keeps its last days drops its oldest rows as fast as new ones come."""
    replaced = min(found.counts["aged out"], len(found.new.indices))
    return (found.counts["lost"] - replaced) / max(found.counts["due"], 1)


def new_rows(draft: Snapshot, live: Snapshot, found: Difference, memory: Memory) -> Measures:
    new, rows = found.new, live.counts.sum()
    count, rated = len(new.indices), new.rated()
    untimed = sum(np.isnan(block.times).sum() for block in live.model.histories)
    old_ratings = live.description["histogram"]
    unrated = sum(np.isnan(block.ratings).sum() for block in live.model.histories)
    traits = {
        "new_ratings": (_binned(rated.ratings, old_ratings), old_ratings),
        "new_rows_unrated": (
            _either("without a rating", count - len(rated.indices), count),
            _either("without a rating", unrated, rows),
        ),
        "new_rows_untimed": (
            _either("without a time", np.isnan(new.times).sum(), count),
            _either("without a time", untimed, rows),
        ),
        "new_rows_untitled": (
            _either("without a title", np.sum(draft.titles[new.indices] == ""), count),
            live.untitled,
        ),
    }
    users = count**2 / max(np.square(new.counts).sum(), 1)  # as many as would give such noise
    shown, measures = examples(draft.model, new, np.ones(count, bool)), Measures()
    for name, (ours, theirs) in traits.items():
        shift = memory.shift(name, ours, theirs, users)
        measures[name] = shift and replace(shift, examples=shown)
    if not live.titles.any():  # to gain a catalogue is no fault
        measures["new_rows_untitled"] = None
    return measures


def _untitled(draft: Snapshot, live: Snapshot | None) -> Measure | None:
    if not draft.titles.any():
        return None
    bare = np.flatnonzero((draft.titles == "") & (draft.counts > 0))
    shown = draft.items(bare, rows=draft.counts)
    words = f"rows whose film has no title, in {len(bare):,} films"
    now = Measure.share(draft.counts[bare].sum(), draft.counts.sum(), words, shown)
    before = live.counts[live.titles == ""].sum() / live.counts.sum() if live else 0
    return Measure(max(now.value - before, 0), now.found, shown)


def _stray_times(draft: Snapshot, live: Snapshot | None) -> Measure | None:
    if draft.description["first_time"] is None:
        return None
    earliest = CUT_SHORT if draft.description["last_time"] > RECENT else 0
    if live and live.description["first_time"] is not None:
        earliest = max(live.description["first_time"] - YEAR, 0)
    strays = [(block, block.times < earliest) for block in draft.model.histories]
    count = sum(int(chosen.sum()) for _, chosen in strays)
    shown = [row for each in strays for row in examples(draft.model, *each)][:EXAMPLES]
    day = f"{datetime.fromtimestamp(earliest, UTC):%Y-%m-%d}"
    return Measure(count, f"{count:,} row{'s' * (count != 1)} from before {day}", shown)


def _either(trait: str, some: float, total: float) -> Histogram:
    return {trait: int(some), "other": int(total - some)}


def _binned(ratings: np.ndarray, old: Histogram) -> Histogram:
    """Each rating counts for the nearest of the `old` values, which may be bins."""
    values = np.array(sorted(map(float, old)))
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, ratings)
    return {f"{values[at]:g}": n for at, n in Counter(nearest.tolist()).items() if len(values)}


def _differ(one: str, other: str) -> bool:
    """By more than case, spacing and punctuation."""
    plain = ("".join(filter(str.isalnum, title.casefold())) for title in (one, other))
    return one != other and len(set(plain)) > 1
