"""Small ratings, and all that the steps make of them, without Spark."""

import numpy as np
import pyarrow as pa

from reelsift.files import write_json
from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.layout import PARTS, Layout, Stage
from reelsift.movies.engine.workers import in_turn, one_thread
from reelsift.movies.evaluation import scores as evaluation
from reelsift.movies.serving import draft
from reelsift.movies.signals.blend import FITTED, WEIGHTS
from reelsift.movies.training import weights
from reelsift.movies.training.stages import train

TITLES = pa.schema(
    {
        "item_id": pa.string(),
        "title": pa.string(),
        "genres": pa.list_(pa.string()),
        "year": pa.int32(),
    }
)
GENRES = ("comedy", "horror", "western")


def history(*users, ratings=None, times=None):
    """Each argument is one user's films, in order."""
    items = [item for user in users for item in user]
    ratings, times = ratings or [5] * len(items), times or [np.nan] * len(items)
    return History.of(range(len(users)), [len(user) for user in users], items, ratings, times)


def fans(users=150, scale=1):
    """Rows of user, film, rating, time and part. Everyone likes one genre, and keeps near it."""
    draw, rows = np.random.default_rng(0), []
    for user in range(users):
        own, other = GENRES[user % 3], GENRES[(user + 1) % 3]
        films = [f"{own}-{n}" for n in draw.choice(30, 17, replace=False)]
        films += [f"{other}-{n}" for n in draw.choice(30, 3, replace=False)]
        for n, film in enumerate(draw.permutation(films).tolist()):
            rating = (4 if own in film else 1) + (film[-1] in "02468")
            part = PARTS[(n >= 13) + (n >= 16)]
            rows.append(
                (f"{own}-fan-{user}", film, float(rating * scale), 10**9 + 10**5 * n + user, part)
            )
    return rows


def lay_out(folder, rows, unrated=(), side_features=None):
    """`side_features` gives the one-hot features of a film from its id."""
    users, films, ratings, times, parts = zip(
        *sorted(rows, key=lambda row: (row[0], row[3] or 0)), strict=True
    )
    user_ids, film_ids, layout = (
        Ids.of(users),
        Ids.of([*films, *unrated]),
        Layout(folder / "blocks"),
    )
    layout.start(user_ids, film_ids, np.array([0, len(user_ids)]))
    counts = np.bincount(user_ids.find(users))
    everyone = History.of(range(len(counts)), counts, film_ids.find(films), ratings, times)
    layout.store(0, everyone, np.array([PARTS.index(part) for part in parts]))
    layout.complete(in_turn)
    described = [
        side_features(film) if side_features else []
        for film in film_ids.texts(range(len(film_ids)))
    ]
    np.save(layout.side_features("items"), np.array(described, np.float32))
    np.save(layout.side_features("users"), np.zeros((len(user_ids), 0), np.float32))
    return layout


@one_thread()
def release(layout, settings):
    """The release's folder, the test metrics, and what each signal was worth."""
    train(layout, FITTED, list(Stage), settings, in_turn)
    tuning = layout.signals(Stage.TUNING), settings.lowest_like, layout.ratings(Stage.TUNING)
    learnt, worth = weights.learn(*tuning)
    for stage in Stage:
        write_json(layout.signals(stage) / WEIGHTS, learnt)
    tested = layout.ratings(Stage.TESTING), layout.signals(Stage.TESTING)
    metrics, _ = evaluation.evaluate(*tested, settings)
    draft.fill(layout.root.parent / "release", layout, TITLES.empty_table(), settings, in_turn)
    return layout.root.parent / "release", metrics, worth
