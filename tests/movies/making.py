"""Small simulated histories and feeds, whose structure is known."""

import csv

import numpy as np

from reelsift.movies.data.csr import History
from reelsift.movies.data.events import Events
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.layout import Layout
from tests.driving import run_movies

GENRES = ("comedy", "horror", "western")
RATINGS = ("user_id", "item_id", "rating", "timestamp")


def history(*users, ratings=None, strengths=None, times=None):
    """Each argument is one user's films, in order."""
    items = [item for user in users for item in user]
    return History.of(
        range(len(users)),
        [len(user) for user in users],
        items,
        ratings or [5] * len(items),
        strengths or [1] * len(items),
        times or [np.nan] * len(items),
    )


def fans(users=150, scale=1):
    """Rows of user, film, rating and time. Everyone likes one genre, and keeps near it."""
    draw, rows = np.random.default_rng(0), []
    for user in range(users):
        own, other = GENRES[user % 3], GENRES[(user + 1) % 3]
        films = [f"{own}-{n}" for n in draw.choice(30, 17, replace=False)]
        films += [f"{other}-{n}" for n in draw.choice(30, 3, replace=False)]
        for n, film in enumerate(draw.permutation(films).tolist()):
            rating = (4 if own in film else 1) + (film[-1] in "02468")
            rows.append((f"{own}-fan-{user}", film, rating * scale, 10**9 + 10**5 * n + user))
    return rows


def in_one_block(folder, rows):
    """Rows of user, item, rating and time, as the shuffle leaves them."""
    users, items, ratings, times = zip(*sorted(rows, key=lambda r: (r[0], r[3])), strict=True)
    user_ids, item_ids, layout = Ids.of(users), Ids.of(items), Layout(folder)
    layout.start(user_ids, item_ids, np.array([0, len(user_ids)]))
    events = Events(
        np.arange(len(user_ids)),
        np.bincount(user_ids.find(users)),
        item_ids.find(items),
        np.array(ratings, np.float32),
        np.ones(len(rows), np.float32),
        np.array(times, float),
        1 - np.random.default_rng(0).random(len(rows)),
    )
    layout.store_events(0, events)
    return layout


def write(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def trained(folder, rows, header=RATINGS, films=None, **settings):
    """The real pipeline's run on these rows. `films` are rows of id, title and genres."""
    write(folder / "source" / "ratings.csv", header, rows)
    if films:
        write(folder / "source" / "movies.csv", ["item_id", "title", "genres"], films)
    return run_movies(folder / "workspace", folder / "source", **settings)
