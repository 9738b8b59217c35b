"""Write sample-movies.zip: the real films of films.toml, with simulated users and ratings.

Each user loves one circle of films and likes two more. They watch, and rate highly, mostly there.
"""

import csv
import io
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
USERS = 500
FIRST_DAY, DAYS, DAY = 1_640_995_200, 730, 86_400  # 2022 and 2023
NOTICE = "The films are real. The users and their ratings are simulated, by simulate_sample.py.\n"


def films() -> list[tuple[str, str, int, int]]:
    """Title, genres, circle, and place within the circle."""
    circles = tomllib.loads((HERE / "films.toml").read_text("utf-8")).values()
    return [
        (title, "|".join(genres.split()), circle, place)
        for circle, lines in enumerate(circles)
        for place, line in enumerate(lines.strip().splitlines())
        for title, genres in [line.split(" | ")]
    ]


def ratings(circle: np.ndarray, place: np.ndarray) -> Iterator[tuple[int, int, float, int]]:
    random = np.random.RandomState(0)  # unlike Generator, its stream never changes
    quality = 0.3 - place / 40 + random.normal(0, 0.15, len(place))
    for user in range(1, USERS + 1):
        taste = random.normal(0, 0.25, circle.max() + 1)
        taste[random.choice(len(taste), 3, replace=False)] += [1.6, 1.1, 0.8]
        appeal = np.exp(2 * taste[circle]) / (place + 4)
        count = min(15 + int(random.lognormal(2.9, 0.6)), 120)
        watched = random.choice(len(place), count, replace=False, p=appeal / appeal.sum())
        stars = 2.9 + random.normal(0, 0.25) + 0.85 * taste[circle] + quality
        stars = np.clip(np.round(2 * (stars + random.normal(0, 0.4, len(place)))) / 2, 0.5, 5)
        times = FIRST_DAY + random.randint(0, DAYS * DAY, count)
        for film, time in zip(watched, times, strict=True):
            yield user, film + 1, stars[film], time


def table(header: str, rows: Iterable[tuple]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(), *rows])
    return text.getvalue()


def contents() -> dict[str, str]:
    titles, genres, circle, place = zip(*films(), strict=True)
    ids = range(1, len(titles) + 1)
    return {
        "README.txt": NOTICE,
        "movies.csv": table("movieId title genres", zip(ids, titles, genres, strict=True)),
        "ratings.csv": table(
            "userId movieId rating timestamp", ratings(np.array(circle), np.array(place))
        ),
    }


if __name__ == "__main__":
    with zipfile.ZipFile(HERE / "sample-movies.zip", "w") as archive:
        for name, text in contents().items():
            archive.writestr(zipfile.ZipInfo(f"sample-movies/{name}"), text, zipfile.ZIP_DEFLATED)
