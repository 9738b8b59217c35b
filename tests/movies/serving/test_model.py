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
from reelsift.movies.data.layout import Layout
from reelsift.movies.engine import arrays
from reelsift.movies.evaluation import audit
from reelsift.movies.serving.model import Model
from tests.movies.making import GENRES, fans, trained

FILMS = [
    (f"{genre}-{n}", f"{genre} {n} (1990)", f"{genre}|{'odd' if n % 2 else 'even'}")
    for genre in GENRES
    for n in range(30)
] + [
    ("horror-98", "horror 98 (1990)", "horror|even"),
    ("horror-99", "horror 99 (1990)", "horror|odd"),
    ("twin", "western 7 (1990)", "western|odd"),
]
ROWS = [
    *fans(),
    ("western-fan-twin", "twin", 5, 10**9),
    ("western-fan-twin", "western-1", 5, 10**9),
]


@pytest.fixture(scope="module")
def made(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return trained(folder, ROWS, films=FILMS, until="recommend", min_rating=1, exclude="horror-0")


@pytest.fixture(scope="module")
def model(made):
    return Model.open(made.run.draft)


def genres(model, films):
    return {film.split("-")[0] for film in model.items.texts(films)}


def test_it_beats_the_baselines(made):
    metrics = made.summary()["metrics"]

    assert metrics["rmse"] < metrics["rmse_baseline"] / 2
    assert metrics["ndcg"] > 2 * metrics["ndcg_trending"] > 0
    assert made.results["train_ranker"].choices.learnt


def test_ranking_one_user_afresh_gives_the_published_list(made, model):
    published = pq.read_table(made.run.draft / "recommendations.parquet").to_pandas()

    assert len(published) == 1510
    assert "horror-0" not in set(published.item_id)
    for user, rows in list(published.groupby("user_id"))[::10]:
        picks = model.ranked(model.user_history(model.users.index(user)), 10)
        assert rows["rank"].tolist() == list(range(1, 11))
        assert rows.item_id.tolist() == model.items.texts(picks.items)
        assert rows.stars.tolist() == pytest.approx(picks.stars, abs=0.011)


def test_picks_are_unrated_and_any_reason_is_a_like(model):
    explained = 0
    for user in model.users.find({row[0] for row in fans()}):
        picks, users = model.picks(model.user_history(user), 5), np.full(5, user)
        told = picks.because >= 0
        explained += told.sum()
        assert picks.personal
        rated = dict(zip(*model.history(user), strict=True))
        assert not rated.keys() & set(picks.items)
        assert all(rated[item] >= 4 for item in picks.because[told])
        assert picks.stars == pytest.approx(model.stars(users, picks.items), abs=0.0051)
    assert explained > 100


def test_without_the_film_named_as_its_reason_a_pick_falls(model):
    films = model.items.find(["comedy-2", "horror-2"])
    picks = model.picks(model.fold_in(films, [5, 5]), 20)

    assert (picks.because >= 0).any()
    for place in np.flatnonzero(picks.because >= 0):
        item, reason = picks.items[place], picks.because[place]
        without = model.picks(model.fold_in(films[films != reason], [5]), 100).items.tolist()
        assert without.index(item) > place


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_a_filter_gets_a_full_list_whenever_enough_films_are_eligible(model, share):
    wanted, seen = np.random.default_rng(1).random(len(model.items)) < share, model.user_history(0)
    eligible = set(np.flatnonzero(wanted & model.outline.allowed)) - set(seen.indices)

    picks = model.picks(seen, 10, wanted)

    assert len(picks.items) == len(set(picks.items) & eligible) == min(10, len(eligible))


def test_one_title_and_year_is_one_film(model):
    whole_list = model.picks(model.user_history(model.users.index("western-fan-twin")), 99).items
    anyone = model.picks(model.cold_user(), 99).items

    assert not {"twin", "western-7"} & set(model.items.texts(whole_list))
    assert {"twin", "western-7"} & set(model.items.texts(anyone)) == {"western-7"}


@pytest.mark.parametrize(
    ("ratings", "genre"), [([5, 5, 1, 1], "comedy"), ([1, 1, 5, 5], "western")]
)
def test_someone_new_gets_more_of_what_they_liked(model, ratings, genre):
    films = model.items.find(["comedy-1", "comedy-2", "western-1", "western-2"])

    picks = model.picks(model.fold_in(films, ratings), 5)

    assert genres(model, picks.items) == {genre}
    assert picks.personal
    assert (picks.stars > 3.5).all()


def test_of_two_ratings_of_a_film_by_someone_new_the_latest_counts(model):
    user = model.fold_in([3, 5, 3, UNKNOWN], [1, 2, 4, 5], [30, 20, 10, 40])

    assert (user.indices.tolist(), user.ratings.tolist()) == ([5, 3], [2, 1])


def test_an_unknown_user_gets_the_chart_marked_as_such(made, model):
    fallback = pq.read_table(made.run.draft / "fallback.parquet").to_pydict()

    [chart] = model.two_stage.chart(model.cold_user(), 10, model.outline.allowed)
    assert fallback["item_id"] == model.items.texts(chart)
    assert (fallback["personal"], fallback["because"]) == ([False] * 10, [None] * 10)


def test_films_without_ratings_get_stars_from_their_side_features(model):
    better, worse = model.stars([UNKNOWN] * 2, model.items.find(["horror-98", "horror-99"]))

    assert better > worse + 0.2


def test_unknown_ids_get_stars_within_the_range(model):
    stars = model.stars([UNKNOWN, UNKNOWN, 0], [UNKNOWN, 0, UNKNOWN], [np.nan, 1e9, 1e9])

    assert ((stars > 2) & (stars <= 5)).all()


def test_similar_films_are_other_well_known_ones_of_the_same_kind(model):
    [film] = model.items.find(["horror-4"])

    films, cosines = model.similar(film, 20)

    assert genres(model, films) == {"horror"}
    assert not {"horror-4", "horror-98", "horror-99"} & set(model.items.texts(films))
    assert cosines.tolist() == sorted(cosines, reverse=True)
    assert cosines[0] == pytest.approx(model.similarity(film, films[0]), abs=1e-6)


def test_another_scale_gives_the_same_model(made, tmp_path):
    rows = [(*row[:2], 20 * row[2], row[3]) for row in ROWS]

    run = trained(tmp_path, rows, films=FILMS, until="evaluate", min_rating=20, max_rating=100)

    metrics, usual = run.summary()["metrics"], made.summary()["metrics"]
    assert metrics["rmse"] == pytest.approx(20 * usual["rmse"], rel=0.01)
    assert metrics["ndcg"] == pytest.approx(usual["ndcg"], rel=0.02)


def test_a_stored_list_loads_nothing_heavy(made):
    script = """
import pathlib, sys
from reelsift.movies.serving.model import Model
model = Model.open(pathlib.Path(sys.argv[1]))
model.picks(model.user_history(0), 10)
print(*{"numba", "pandas", "pyspark", "scipy", "pydantic"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", script, made.run.draft]

    assert subprocess.check_output(command, text=True) == "\n"


def check(made, folder):
    split = made.results["split"]
    audit.audit(folder, split.folds, Layout(split.blocks))


def test_a_sound_refit_passes_the_audit(made):
    check(made, made.run.draft)


@pytest.mark.parametrize(
    ("name", "spoil", "fault"),
    [
        ("ranker", lambda ranker: replace(ranker, out=ranker.out * np.nan), "not finite"),
        ("ranker", lambda ranker: replace(ranker, direct=-100 * ranker.direct), "nDCG@10"),
        ("explicit_als", lambda stars: replace(stars, mean=0.0, is_plain=True), "RMSE"),
        ("ranker", lambda ranker: replace(ranker, out=0 * ranker.out), "lists that were"),
    ],
)
def test_a_spoilt_refit_is_refused(made, model, tmp_path, name, spoil, fault):
    folder = shutil.copytree(made.run.draft, tmp_path / "release")
    sound = model.two_stage.ranker.network if name == "ranker" else model.explicit_als
    arrays.save(spoil(sound), folder / "model" / "models" / name)

    with pytest.raises(RefusedError, match=fault):
        check(made, folder)
