"""Spark's own ALS, and the two classic recipes that use it."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from reelsift import api
from reelsift.movies.data import split
from reelsift.movies.data.strength import Scale
from reelsift.movies.serving.model import Model
from reelsift.movies.training import mllib
from reelsift.settings.pipelines import MovieSettings
from tests.driving import run_movies
from tests.movies.making import fans, in_one_block


def test_fifty_iterations_do_not_overflow_the_stack(spark, tmp_path):
    layout = in_one_block(tmp_path, fans(30))
    split.cut(folds := split.plan("latest", 0.2, Scale(1, 4), True, layout), layout)
    ratings = layout.fold(folds.release)

    stars = mllib.fit_explicit(spark, ratings, MovieSettings(stars_iterations=50, stars_rank=3))

    seen = ratings.history(0)
    assert np.abs(stars.predict(seen, seen.owners, seen.indices) - seen.ratings).mean() < 0.4


@pytest.mark.slow
def test_rating_prediction_recipe(spark, real_data, tmp_path):
    recipe = {
        "split": "random",
        "stars_rank": 10,
        "stars_iterations": 5,
        "stars_regularisation": 0.1,
    }
    lists = {"taste_rank": 4, "taste_iterations": 1}
    source = real_data / "ml-latest-small"

    summary = run_movies(
        tmp_path, source, until="evaluate", solver="mllib", **recipe, **lists
    ).summary()

    assert summary["data"]["mean_rating"] == pytest.approx(3.5016, abs=1e-4)  # half stars are kept
    assert summary["metrics"]["rmse"] == pytest.approx(0.89, abs=0.015)
    assert summary["metrics"]["new_to_model"] > 500  # and they too are scored


@pytest.mark.slow
def test_top_ten_recipe(spark, real_data, tmp_path):
    recipe = {"stars_rank": 20, "stars_iterations": 10, "stars_regularisation": 0.1, "seed": 0}
    lists = {"taste_rank": 16, "taste_iterations": 4}

    run = run_movies(
        tmp_path, real_data / "ml-100k", until="recommend", solver="mllib", **recipe, **lists
    )

    assert run.do("validate_recommendations")
    assert run.do("publish")
    release = api.Movies(tmp_path).release.folder
    model = Model.open(release)
    godfather, part_two, home_alone = model.items.find(["127", "187", "94"])
    assert model.similarity(godfather, part_two) == pytest.approx(0.96, abs=0.05)
    assert model.similarity(godfather, home_alone) == pytest.approx(0.65, abs=0.05)
    picks = pq.read_table(release / "recommendations.parquet").to_pydict()
    users, films = model.users.find(picks["user_id"]), model.items.find(picks["item_id"])
    assert len(films) == 9430
    assert not any(film in model.history(user)[0] for user, film in zip(users, films, strict=True))
    assert np.mean(model.outline.item_counts[films] <= 5) < 0.02
    assert run.summary()["metrics"]["ndcg"] > 1.5 * run.summary()["metrics"]["ndcg_popular"]
