"""Seeded simulated ratings with long tails, tastes and fashions, in MovieLens' CSV layout.

python -m benchmarks.speed.simulate 1M 10M
"""

import hashlib
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import pyarrow as pa
import pyarrow.csv

CACHE = Path(tempfile.gettempdir()) / "simulated"
RANK, TASTES, ERAS = 8, 32, 8
FIRST_TIME, SPAN = 946_684_800, 20 * 365 * 86_400  # twenty years from 2000
LAST_TIME = 1_798_000_000  # a few users overrun those years, but none may rate in the future
REPEATS = 0.05  # of events
GENRES = np.array(["Action", "Comedy", "Drama", "Horror", "Romance", "Sci-Fi", "Crime", "Musical"])


@dataclass(frozen=True)
class Size:
    ratings: int
    users: int
    items: int
    fewest: int = 20  # ratings by any one user
    keenest: int = 0  # ratings by the first user, if not left to chance
    spread: float = 2.0  # of the films' log popularity
    long_ids: bool = False
    events: bool = False  # plays, some of them repeats, with no ratings


SIZES = {
    "100K": Size(100_000, 1_000, 1_700),
    "1M": Size(1_000_000, 7_000, 3_700),
    "10M": Size(10_000_000, 70_000, 10_700),
    "32M": Size(32_000_000, 200_000, 84_000, spread=2.8),
    "10M-events": Size(10_000_000, 100_000, 30_000, events=True),
    "100M-events": Size(100_000_000, 1_000_000, 30_000, events=True),
    "many-users": Size(5_000_000, 1_000_000, 10_700, fewest=5),
    "many-films": Size(3_000_000, 20_000, 200_000, spread=1.0),
    "keen-user": Size(1_000_000, 7_000, 60_000, keenest=50_000),
    "long-ids": Size(1_000_000, 7_000, 3_700, long_ids=True),
}


def folder(name: str) -> Path:
    """ratings.csv and movies.csv of a named size, made on first use."""
    target = CACHE / name
    if not target.exists():
        CACHE.mkdir(exist_ok=True)
        aside = Path(tempfile.mkdtemp(dir=CACHE, prefix="."))
        for file, table in zip(("ratings", "movies"), simulate(SIZES[name]), strict=True):
            plain = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
            pyarrow.csv.write_csv(table, aside / f"{file}.csv", plain)
        aside.rename(target)
    return target


def simulate(size: Size, seed: int = 0) -> tuple[pa.Table, pa.Table]:
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(size.items, RANK))
    tastes = rng.normal(scale=RANK**-0.5, size=(TASTES, RANK))
    fame = rng.normal(scale=size.spread, size=size.items).clip(max=2.5 * size.spread)
    released = rng.integers(-ERAS, ERAS, size.items)

    # A film is watched for its fame, its fit to a taste, and most of all when it is new.
    age = np.arange(ERAS)[:, None] - released
    fashion = np.where(age < 0, 0, 1 + 6 / (1 + age.clip(0)) ** 2)
    odds = np.exp(fame + 1.3 * tastes @ traits.T)[:, None, :] * fashion
    counts = _activity(size, rng)
    if counts.max() > size.items:
        raise ValueError(f"The keenest user needs {counts.max():,} distinct films.")
    likings = rng.integers(TASTES, size=(size.users, 2))
    items, times, leanings = _watch(counts, likings, odds.cumsum(axis=2), rng)

    quality = 0.1 * fame + rng.normal(scale=0.35, size=size.items)
    by_taste = (quality + 0.4 * tastes @ traits.T).astype(np.float32)
    stars = by_taste[leanings, items] + rng.normal(scale=0.4, size=size.users).repeat(counts)
    stars += 3.5 - stars.mean() + rng.normal(scale=0.7, size=size.ratings)

    user_ids, item_ids = _ids("user", size.users, size), _ids("film", size.items, size)
    ratings = {
        "userId": user_ids.take(np.arange(size.users).repeat(counts)),
        "movieId": item_ids.take(items),
        "rating": (np.round(2 * stars) / 2).clip(0.5, 5),
        "timestamp": times.clip(max=LAST_TIME),
    }
    if size.events:
        finished = (ratings.pop("rating") >= 4).astype(np.int8)
        again = np.flatnonzero(rng.random(size.ratings) < REPEATS)
        items[again] = items[again - 1]
        kinds = pa.array(["play", "finish"]).take(finished)
        ratings |= {"movieId": item_ids.take(items), "event": kinds}
    years = 2000 + released * 20 // ERAS
    movies = {
        "movieId": item_ids,
        "title": [f"Simulated film {at + 1} ({year})" for at, year in enumerate(years)],
        "genres": ["|".join(GENRES[strongest]) for strongest in traits.argsort()[:, -2:]],
    }
    return pa.table(ratings), pa.table(movies)


def _activity(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Ratings by each user: a long tail, adding up to the size exactly."""
    counts = np.full(size.users, size.fewest)
    keenness = rng.lognormal(sigma=1.2, size=size.users).clip(max=25)
    if size.keenest:
        counts[0], keenness[0] = size.keenest, 0
    return counts + rng.multinomial(size.ratings - counts.sum(), keenness / keenness.sum())


@numba.njit
def _watch(counts, likings, cumulative_odds, rng):
    """Each user watches distinct films in sittings, each sitting in one of their two tastes."""
    total, films = counts.sum(), cumulative_odds.shape[2]
    items, times = np.empty(total, np.int32), np.empty(total, np.int64)
    leanings = np.empty(total, np.int8)
    last_watcher = np.full(films, -1)
    row = 0
    for user, count in enumerate(counts):
        time, taste = rng.random() * SPAN, likings[user, 0]
        pause = rng.random() * (SPAN - time) / (1 + count / 10)
        for _ in range(count):
            if rng.random() < 0.1:
                time, taste = time + rng.random() * pause, likings[user, int(rng.random() < 0.3)]
            time += 1 + 60 * rng.random()
            odds = cumulative_odds[taste, min(int(time / SPAN * ERAS), ERAS - 1)]
            item, tries = np.searchsorted(odds, rng.random() * odds[-1]), 0
            while last_watcher[item] == user:
                tries += 1
                favoured = np.searchsorted(odds, rng.random() * odds[-1])
                item = favoured if tries < 8 else int(rng.random() * films)
            last_watcher[item] = user
            items[row], times[row], leanings[row] = item, FIRST_TIME + int(time), likings[user, 0]
            row += 1
    return items, times, leanings


def _ids(kind: str, count: int, size: Size) -> pa.Array:
    if not size.long_ids:
        return pa.array(np.arange(1, count + 1, dtype=np.int32))
    digests = (hashlib.sha256(f"{kind}{at}".encode()).hexdigest() for at in range(count))
    return pa.array(f"{kind}-{digest}" for digest in digests)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(folder(name))
