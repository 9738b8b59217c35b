"""A feed that is retrained on, night after night."""

import shutil

import pytest

from reelsift import api
from reelsift.releases.store import Store
from reelsift.steps import opening
from reelsift.workspace import Workspace
from tests.driving import run_movies, simulated_ratings, write_ratings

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

    assert (run.summary()["status"], run.run.record.failed_task) == ("invalid", "download")


def test_growth_goes_live_and_scores_the_lists_it_replaces(workspace, tmp_path):
    movies = api.Movies(workspace)
    taken_up = [
        f"u{user},{movies.recommend(f'u{user}')[0]['item_id']},{4 + user % 2},1700000000"
        for user in range(12)
    ]

    run = run_movies(workspace, write_ratings(tmp_path / "tuesday.csv", LINES + taken_up))

    fared = run.summary()["live"]
    assert (fared["users"], fared["score"]) == (12, 1.0)
    assert fared["baselines"]["chart"] < 0.5
    assert (
        "12 known users, the release that was live had nDCG@10 1.000" in run.run.report.read_text()
    )
    assert movies.release.id == run.summary()["release"]


def test_withdrawn_films_leave_every_list_and_stray_ids_are_named(workspace, tmp_path):
    movies = api.Movies(workspace)
    film = movies.recommend("u1")[0]["item_id"]
    source = write_ratings(tmp_path / "monday.csv", LINES)

    summary = run_movies(workspace, source, exclude=f"{film},f999").summary()

    assert "In `exclude`, these are no film's id: f999." in summary["warnings"]
    for user in ("u1", "nobody"):
        assert film not in [pick["item_id"] for pick in movies.recommend(user, n=90)]


def test_a_source_replaced_mid_run_does_not_reach_it(spark, tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", LINES)
    run = run_movies(tmp_path / "workspace", source, until="download")
    write_ratings(source, ["a,b,7,1"])

    assert run.until("load").results["load"].read.rows == len(LINES)


def test_a_cleared_run_reads_the_mended_file(spark, tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", [*LINES, "a,b,7,1"])
    run = run_movies(tmp_path / "workspace", source)
    assert run.summary()["status"] == "invalid"
    write_ratings(source, LINES)

    summary = run.clear().until("validate_values").summary()

    assert (summary["status"], summary["data"]["rows"]) == ("running", len(LINES))


def test_a_task_cleared_alone_says_what_to_clear_and_the_verdict_stays(spark, tmp_path):
    run = run_movies(tmp_path / "workspace", write_ratings(tmp_path / "r.csv", [*LINES, "a,b,7,1"]))

    assert not run.do("validate_values")

    assert run.summary()["status"] == "invalid"
    assert run.summary()["warnings"] == [opening.NOT_FROM_THE_START]


def test_a_cleared_run_that_was_refused_judges_the_restored_feed(workspace, tmp_path):
    source = write_ratings(tmp_path / "tuesday.csv", LINES[:450])
    run = run_movies(workspace, source)
    refused = run.summary()
    write_ratings(source, [*LINES, "u1,f99,4,1700000000"])

    summary = run.clear().until().summary()

    assert (refused["status"], summary["status"]) == ("refused", "published")
    assert summary["data"]["rows"] == len(LINES) + 1
    assert api.Movies(workspace).release.id == summary["release"] != refused["release"]


def test_a_cleared_run_that_published_makes_no_second_release(first_night):
    before = first_night.summary()
    first_night.dag_run.conf["force"] = True

    assert not first_night.do("publish")
    after = first_night.clear().until().summary()

    assert first_night.results == {}
    assert after | {"seconds": None} == before | {"seconds": None}


def test_a_refused_feed_is_refused_again_at_once_until_something_changes(workspace, tmp_path):
    source = write_ratings(tmp_path / "tuesday.csv", LINES[:450])
    first = run_movies(workspace, source).summary()
    store = Store(Workspace(workspace).releases("movies"))
    stored = store.ids()

    again = [run_movies(workspace, source) for _ in range(2)]

    assert [list(run.results) for run in again] == [["download"], ["download"]]
    second, third = (run.summary() for run in again)
    assert (first["status"], third["status"]) == ("refused", "refused")
    assert second["message"] == third["message"]
    assert third["message"].endswith(first["message"])
    assert (third["release"], store.ids()) == (first["release"], stored)
    for change in ({"force": True}, {"top_n": 5}, {"publish": False}):
        assert "unzip" in run_movies(workspace, source, until="unzip", **change).results

    store.promote(first["release"])
    assert run_movies(workspace, source).summary()["status"] == "unchanged"

    store.rollback()
    assert "unzip" in run_movies(workspace, source, until="unzip").results


def test_a_held_release_is_not_made_twice_and_its_feed_can_still_go_stale(workspace, tmp_path):
    source = write_ratings(tmp_path / "tuesday.csv", [*LINES, "u1,f99,4,1600000100"])
    held = run_movies(workspace, source, publish=False).summary()

    again = run_movies(workspace, source, publish=False)

    assert list(again.results) == ["download"]
    assert (again.summary()["status"], again.summary()["release"]) == ("held", held["release"])
    stale = run_movies(workspace, source, publish=False, max_data_age=30).summary()
    assert "max_data_age" in stale["message"]
