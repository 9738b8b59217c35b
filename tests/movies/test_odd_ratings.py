"""Too few ratings, or too alike, give a sensible result or a plain refusal."""

import json

import numpy as np
import pytest

from reelsift import api
from tests.movies.making import fans, trained

FEEDS = {
    "two ratings": [("u", "a", 5, None), ("v", "b", 5, None)],
    "equal ratings and no times": [(*row[:2], 4, None) for row in fans(20)],
    "a user who has seen it all": fans(3) + [("all", f, 5, 10**9) for f in {r[1] for r in fans(3)}],
}


@pytest.mark.parametrize("feed", FEEDS)
def test_any_ratings_give_finite_stars_and_lists_as_full_as_can_be(spark, tmp_path, feed):
    rows = FEEDS[feed]

    run = trained(tmp_path, rows, stars_iterations=5, taste_rank=8)

    assert run.summary()["status"] == "published", json.dumps(run.summary(), allow_nan=False)
    movies, films = api.Movies(run.workspace), {row[1] for row in rows}
    for user in {row[0] for row in rows}:
        picks, unrated = movies.recommend(user), films - {r[1] for r in rows if r[0] == user}
        assert len(picks) == len({p["item_id"] for p in picks} & unrated) == min(10, len(unrated))
        assert all(0.5 <= pick["stars"] <= 5 for pick in picks)
    assert np.isfinite([pick["stars"] for pick in movies.recommend(liked=rows[0][1])]).all()
    assert np.isfinite([each["similarity"] for each in movies.similar(rows[0][1])]).all()


def test_if_nothing_is_left_to_recommend_the_run_says_so(spark, tmp_path):
    summary = trained(tmp_path, [("u", f"f{n}", 5, 10**9 + n) for n in range(10)]).summary()

    assert summary["status"] == "invalid"
    assert "Every user has rated every film" in summary["message"]


def test_ratings_without_a_like_are_refused_with_the_remedy(spark, tmp_path):
    summary = trained(tmp_path, [(n % 4, n, 1 + n % 2, 10**9 + n) for n in range(20)]).summary()

    assert summary["status"] == "refused"
    assert "the highest is 2" in summary["message"]
    assert "liked_from" in summary["message"]


def test_users_who_come_after_the_cut_off_get_the_stars_of_an_average_one(spark, tmp_path):
    # The more someone has rated, the kinder: a trend that must not be carried on to no ratings.
    rows = [(n, film, n / 10 - 3, 10**9 + film) for n in range(40, 80) for film in range(n)]
    rows += [(f"late {n}", film, 3, 10**9 + 99) for n in range(14) for film in range(40)]

    metrics = trained(tmp_path, rows, until="evaluate", split="time").summary()["metrics"]

    assert metrics["new_to_model"] >= 560
    assert metrics["rmse"] < 0.3
