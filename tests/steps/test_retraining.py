"""A feed that is retrained on, night after night."""

import shutil

import pytest

from reelsift import api
from reelsift.errors import InvalidDataError
from reelsift.steps import lifecycle
from tests.driving import movie_steps, run_movies, simulated_ratings, write_ratings

LINES = simulated_ratings()


@pytest.fixture(scope="module")
def first_night(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("feed")
    run = run_movies(folder / "workspace", write_ratings(folder / "monday.csv", LINES))
    assert run.summary()["status"] == "published"
    return run


@pytest.fixture
def workspace(first_night, tmp_path):
    return shutil.copytree(first_night.workspace.root, tmp_path / "moved here")


def test_the_same_bytes_under_another_name_are_unchanged(first_night, workspace, tmp_path):
    summary = run_movies(workspace, write_ratings(tmp_path / "tuesday.csv", LINES)).summary()

    assert summary["status"] == "unchanged"
    assert summary["metrics"] == first_night.summary()["metrics"]


@pytest.mark.parametrize("change", ["force", "setting", "suite", "damage"])
def test_any_other_change_trains_again(workspace, tmp_path, change):
    settings = {"force": {"force": True}, "setting": {"top_n": 5}}.get(change, {})
    if change == "suite":
        (workspace / "expectations").mkdir()
        (workspace / "expectations" / "recommendations.json").write_text("{}")
    if change == "damage":
        (api.Movies(workspace).release.folder / "items.parquet").unlink()
    source = write_ratings(tmp_path / "monday.csv", LINES)

    run = run_movies(workspace, source, until="download", **settings)

    assert run.summary()["status"] == "running"


def test_an_unchanged_feed_goes_red_once_it_is_too_old(workspace, tmp_path):
    run = run_movies(workspace, write_ratings(tmp_path / "monday.csv", LINES), max_data_age=30)

    assert (run.summary()["status"], run.facts["failed_task"]) == ("invalid", "download")


def test_growth_goes_live_and_scores_the_lists_it_replaces(workspace, tmp_path):
    movies = api.Movies(workspace)
    taken_up = [
        f"u{user},{movies.recommend(f'u{user}')[0]['item_id']},{4 + user % 2},1700000000"
        for user in range(12)
    ]

    run = run_movies(workspace, write_ratings(tmp_path / "tuesday.csv", LINES + taken_up))

    fared = run.facts["since_live"]
    assert (fared["users"], fared["ndcg"]) == (12, 1.0)
    assert fared["ndcg_trending"] < 0.5
    assert "12 rows are new" in run.facts["drift"]["findings"][-1]["sentence"]
    assert movies.release.id == run.summary()["release"]


def test_withdrawn_films_leave_every_list_and_stray_ids_are_named(workspace, tmp_path):
    movies = api.Movies(workspace)
    film = movies.recommend("u1")[0]["item_id"]
    source = write_ratings(tmp_path / "monday.csv", LINES)

    summary = run_movies(workspace, source, exclude=f"{film},f999").summary()

    assert "no film's id: f999." in summary["message"]
    for user in ("u1", "nobody"):
        assert film not in [pick["item_id"] for pick in movies.recommend(user, n=90)]


def test_a_source_replaced_mid_run_does_not_reach_it(spark, tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", LINES)
    run = run_movies(tmp_path / "workspace", source, until="download")
    write_ratings(source, ["a,b,7,1"])

    for name in ("unzip", "load"):
        movie_steps()[name](run)

    assert run.facts["load"]["rows"] == len(LINES)


def test_a_cleared_task_redoes_what_the_finished_run_shed(spark, tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", [*LINES, "a,b,7,1"])
    run = run_movies(tmp_path / "workspace", source)
    assert (run.summary()["status"], lifecycle.concluded(run)) == ("invalid", False)
    write_ratings(source, LINES)
    *earlier, (name, cleared) = list(movie_steps(source=str(source)).items())[:6]

    lifecycle.reopen(run, earlier)
    lifecycle.perform(run, name, cleared)

    assert (run.summary()["status"], run.facts["data"]["rows"]) == ("running", len(LINES))


def test_a_run_that_made_its_release_is_not_redone(first_night):
    assert lifecycle.concluded(first_night)
    with pytest.raises(lifecycle.EndedEarly):
        lifecycle.repeat_verdict(first_night, "publish")


def test_a_pick_that_the_user_has_rated_is_caught(spark, tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", LINES)
    run = run_movies(tmp_path / "workspace", source, until="validate_values")
    user, film = LINES[0].split(",")[:2]
    spark.createDataFrame(
        [(user, 1, film, film, 4.0)],
        "user_id string, rank int, item_id string, title string, stars double",
    ).write.parquet(str(run.draft / "recommendations.parquet"))

    with pytest.raises(InvalidDataError, match="has rated"):
        movie_steps()["validate_recommendations"](run)
