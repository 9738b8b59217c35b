"""A release made of ratings whose structure is known."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from reelsift.errors import RefusedError
from reelsift.movies.data.ids import UNKNOWN
from reelsift.movies.data.layout import Stage
from reelsift.movies.engine import arrays
from reelsift.movies.evaluation import audit
from reelsift.movies.serving.model import Model
from reelsift.movies.training import weights
from reelsift.settings.pipelines import MovieSettings
from tests.movies.making import GENRES, fans, lay_out, release

SETTINGS = MovieSettings(min_rating=1, exclude=["horror-0"])


def side_features(film):
    return [*(genre in film for genre in GENRES), film[-1] in "02468"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    layout = lay_out(
        tmp_path_factory.mktemp("model"), fans(), ["horror-98", "horror-99"], side_features
    )
    return layout, *release(layout, SETTINGS)


@pytest.fixture(scope="module")
def model(made):
    return Model.open(made[1])


def genres(model, films):
    return {film.split("-")[0] for film in model.items.texts(films)}


def test_it_beats_the_baselines(made):
    metrics = made[2]

    assert metrics["rmse"] < metrics["rmse_baseline"] / 2
    assert metrics["ndcg"] > 2 * metrics["ndcg_popular"] > 0


def test_given_enough_hits_the_blend_does_not_trail_its_best_signal(made, monkeypatch):
    monkeypatch.setattr(weights, "TRUSTED_HITS", 50)
    layout = made[0]

    learnt, worth = weights.learn(layout.signals(Stage.TUNING), 4, layout.ratings(Stage.TUNING))

    assert worth["ndcg_validation"] >= max(each["ndcg_alone"] for each in worth["signals"])
    assert min(learnt.values()) >= 0


def test_asking_gives_the_published_list(made, model):
    published = pq.read_table(made[1] / "recommendations.parquet").to_pandas()
    allowed = np.arange(len(model.items)) != model.items.find(["horror-0"])

    assert len(published) == 1500
    assert "horror-0" not in set(published.item_id)
    for user, rows in published.groupby("user_id"):
        picks = model.picks(model.user_history(*model.users.find([user])), 10, allowed)
        assert rows["rank"].tolist() == list(range(1, 11))
        assert rows.item_id.tolist() == model.items.texts(picks.items)
        assert rows.because.tolist() == model.items.texts(picks.because)
        assert rows.stars.tolist() == pytest.approx(picks.stars, abs=0.00501)


def test_picks_are_unrated_and_because_of_a_like(model):
    for user in range(len(model.users)):
        picks, users = model.picks(model.user_history(user), 5), [user] * 5
        assert picks.personal
        assert np.isnan(model.rating_of(users, picks.items)).all()
        assert (model.rating_of(users, picks.because) >= 4).all()
        assert picks.stars == pytest.approx(model.stars(users, picks.items), abs=1e-5)


@pytest.mark.parametrize(
    ("ratings", "genre"), [([5, 5, 1, 1], "comedy"), ([1, 1, 5, 5], "western")]
)
def test_someone_new_gets_more_of_what_they_liked(model, ratings, genre):
    films = model.items.find(["comedy-1", "comedy-2", "western-1", "western-2"])

    picks = model.picks(model.fold_in(films, ratings), 5)

    assert genres(model, picks.items) == genres(model, picks.because) == {genre}
    assert picks.personal
    assert (picks.stars > 3.5).all()


def test_ratings_are_found_by_their_pair(model):
    user, film, rating, *_ = fans()[-1]
    users, films = model.users.find([user, user, "new"]), model.items.find([film, "new", film])

    assert model.rating_of(users, films) == pytest.approx([rating, np.nan, np.nan], nan_ok=True)


def test_of_a_newcomers_two_ratings_of_a_film_the_latest_counts(model):
    viewer = model.fold_in([3, 5, 3, UNKNOWN], [1, 2, 4, 5], [30, 20, 10, 40])

    assert (viewer.indices.tolist(), viewer.ratings.tolist()) == ([5, 3], [2, 1])


def test_a_stranger_gets_what_is_trending_marked_as_such(made, model):
    fallback = pq.read_table(made[1] / "fallback.parquet").to_pydict()

    chart = model.items.texts(np.argsort(-model.blend.trending, kind="stable"))
    assert fallback["item_id"] == [film for film in chart if film != "horror-0"][:10]
    assert (fallback["personal"], fallback["because"]) == ([False] * 10, [None] * 10)


def test_films_without_ratings_get_stars_from_their_side_features(model):
    better, worse = model.stars([UNKNOWN] * 2, model.items.find(["horror-98", "horror-99"]))

    assert better > worse + 0.2


def test_users_who_come_after_the_cut_off_get_the_stars_of_an_average_one(tmp_path):
    # The more someone has rated, the kinder: a trend that must not be carried on to no ratings.
    rows = [
        (f"u{n}", f"f{film}", n / 10 - 3, film, "train") for n in range(40, 80) for film in range(n)
    ]
    rows += [("late", f"f{film}", 3, 99, "test") for film in range(40)]

    _, metrics, _ = release(lay_out(tmp_path, rows), SETTINGS)

    assert metrics["new_to_model"] == 40
    assert metrics["rmse"] < 0.2


def test_unknown_ids_get_stars_within_the_range(model):
    stars = model.stars([UNKNOWN, UNKNOWN, 0], [UNKNOWN, 0, UNKNOWN], [np.nan, 1e9, 1e9])

    assert ((stars > 2) & (stars <= 5)).all()


def test_similar_films_are_other_well_known_ones_of_the_same_kind(model):
    [film] = model.items.find(["horror-4"])

    films, cosines = model.similar(film, 28)

    assert genres(model, films) == {"horror"}
    assert not {"horror-4", "horror-98", "horror-99"} & set(model.items.texts(films))
    assert cosines.tolist() == sorted(cosines, reverse=True)
    assert cosines[0] == pytest.approx(model.similarity(film, films[0]), abs=1e-6)


def test_another_scale_gives_the_same_model(made, tmp_path):
    layout = lay_out(tmp_path, fans(scale=20), ["horror-98", "horror-99"], side_features)

    _, metrics, _ = release(layout, MovieSettings(min_rating=20, max_rating=100))

    assert metrics["rmse"] == pytest.approx(20 * made[2]["rmse"], rel=0.01)
    assert metrics["ndcg"] == pytest.approx(made[2]["ndcg"], rel=0.01)


def test_the_short_cuts_for_large_data_give_about_the_same_model(made, tmp_path, monkeypatch):
    monkeypatch.setattr("reelsift.movies.data.interactions.LARGE", 0)
    monkeypatch.setattr("reelsift.movies.signals.implicit_als.TUNING_RATINGS", 2500)

    folder, metrics, _ = release(lay_out(tmp_path, fans(), side_features=side_features), SETTINGS)

    assert Model.open(folder).blend.stars.items.shape == (90, 16 + 1)
    assert metrics["rmse"] < made[2]["rmse"] + 0.05
    assert metrics["ndcg"] > 0.85 * made[2]["ndcg"]


def test_queries_load_nothing_heavy(made):
    script = """
import pathlib, sys
from reelsift.movies.serving.model import Model
model = Model.open(pathlib.Path(sys.argv[1]))
model.picks(model.user_history(0), 10), model.picks(model.fold_in([1, 2], [5, 4]), 10)
print(*{"numba", "pandas", "pyspark", "scipy", "pydantic"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script, made[1]], text=True) == "\n"


def check(layout, folder):
    audit.audit(folder, layout.signals(Stage.TESTING), 10, layout.ratings(Stage.TESTING))


def test_a_sound_refit_passes_the_audit(made):
    check(*made[:2])


@pytest.mark.parametrize(
    ("name", "spoil", "fault"),
    [
        ("taste", lambda taste: replace(taste, items=taste.items * np.nan), "not finite"),
        ("taste", lambda taste: replace(taste, users=-100 * taste.users), "nDCG@10"),
        ("stars", lambda stars: replace(stars, mean=0.0, is_plain=True), "RMSE"),
        ("taste", lambda taste: replace(taste, items=taste.items**3 * 50), "lists that were"),
    ],
)
def test_a_spoilt_refit_is_refused(made, model, tmp_path, name, spoil, fault):
    folder = shutil.copytree(made[1], tmp_path / "release")
    arrays.save(spoil(model.blend.signals[name]), folder / "model" / "signals" / name)

    with pytest.raises(RefusedError, match=fault):
        check(made[0], folder)
