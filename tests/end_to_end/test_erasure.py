"""`reelsift forget`: what is gone at once, and what once a later release is live."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from reelsift.api import Movies
from reelsift.errors import NotFoundError
from reelsift.movies.serving.model import Model
from reelsift.pipelines import MOVIES
from reelsift.releases.erased import Erased
from reelsift.releases.store import Store
from reelsift.runs import Run
from reelsift.steps import erasing, quotations
from reelsift.steps.closing import finish
from reelsift.validation import offenders
from reelsift.workspace import Workspace
from tests.driving import as_json, reelsift, run_movies, simulated_ratings, write_ratings
from tests.s3 import bucket, s3_server  # noqa: F401
from tests.server.serving import serving

# ruff: noqa: F811

ZOE, WHEN = "@zoë-secret", 1_599_999_937  # a spreadsheet would take the id for a formula
HERS = [f"{ZOE},f{film},4,{WHEN}" for film in range(12)]
OTHERS = ["u3,f89,4,1599990000", *simulated_ratings()]  # a summary tells the earliest time of all
BAD = [f"{ZOE},f20,77,{WHEN}", "u2,f20,88,1600000000"]
BROKEN = f"{ZOE};f21;4;{WHEN}"
FORMAT_1 = Path(__file__).parents[1] / "releases" / "format-1.zip"


def traces(folder):
    """The files that hold her id or the time of her ratings, however they are stored."""

    def holds(file):
        if file.suffix == ".npy" and (np.load(file) == np.float64(WHEN)).any():
            return True
        is_table = file.suffix == ".parquet"
        content = str(pq.read_table(file).to_pydict()).encode() if is_table else file.read_bytes()
        return b"-secret" in content or str(WHEN).encode() in content

    return {file for file in folder.rglob("*") if file.is_file() and holds(file)}


def answers(workspace, user, folder):
    """All that can be asked about a user, with their id left out."""
    movies = Movies(workspace)
    (folder / "pairs.csv").write_text(f"user,item\n{user},f3\n")
    movies.export(folder / "lists.parquet")
    exported = pq.read_table(folder / "lists.parquet").to_pylist()
    try:
        history = movies.history(user, 100)
    except NotFoundError:
        history = None
    return [
        history,
        movies.recommend(user),
        movies.recommend(f" {user}", n=20, exclude="f5"),
        movies.recommend(user, recent="f31"),
        movies.predict(folder / "pairs.csv")[0]["stars"],
        [row for row in exported if row["user_id"] == user],
    ]


def is_unknown(workspace, user, folder):
    return answers(workspace, user, folder) == answers(workspace, "nobody", folder)


@pytest.fixture(scope="module")
def two_releases(spark, tmp_path_factory):
    """And before them, a run that her bad row stopped."""
    folder = tmp_path_factory.mktemp("erasure")
    source = write_ratings(folder / "ratings.csv", HERS + BAD + OTHERS)
    tries = [{}, {"max_bad_share": 0.01}, {"max_bad_share": 0.02}]
    runs = [run_movies(folder / "workspace", source, **settings) for settings in tries]
    assert [run.summary()["status"] for run in runs] == ["invalid", "published", "published"]
    return folder / "workspace", source


@pytest.fixture
def workspace(two_releases, tmp_path):
    return shutil.copytree(two_releases[0], tmp_path / "workspace")


@pytest.fixture
def store(workspace):
    return Store(workspace / "releases" / "movies")


def test_an_erased_user_is_unknown_whatever_is_rolled_back(workspace, store, tmp_path):
    newer, older = store.ids()
    assert Movies(workspace).any_user() == ZOE
    assert not is_unknown(workspace, ZOE, tmp_path)
    others = {}
    for release in (older, newer):
        store.promote(release)
        others[release] = [answers(workspace, user, tmp_path) for user in ("u0", "u9")]

    done = as_json(workspace, "forget", f"{ZOE} ", "u7", "typo")

    assert done == {"erased": [ZOE, "u7", "typo"], "unknown": ["typo"]}
    assert {file.relative_to(store.folder).parts[0] for file in traces(workspace)} == {newer}
    for release, move in ((newer, None), (older, ["rollback"]), (newer, ["promote", newer])):
        if move:
            reelsift(workspace, move[0], "movies", *move[1:])
            assert not traces(workspace)
        assert is_unknown(workspace, ZOE, tmp_path)
        assert is_unknown(workspace, "u7", tmp_path)
        assert Movies(workspace).any_user() == "u0"
        assert [answers(workspace, user, tmp_path) for user in ("u0", "u9")] == others[release]


def test_reports_lose_her_rows_and_keep_the_others(workspace):
    _, published, stopped = Run.recent(Workspace(workspace), MOVIES)
    log = workspace / "airflow/up/logs/dag_id=movie_recommendations/run_id=1/task_id=t/1.log"
    log.parent.mkdir(parents=True)
    log.write_text(json.dumps({"event": stopped.record.ending.message}))
    assert {log, stopped.report, published.report, published.rejected} <= traces(workspace)

    reelsift(workspace, "forget", ZOE)

    assert not traces(workspace / "runs") | traces(workspace / "airflow")
    assert "line 14 of ratings.csv (***" in json.loads(log.read_text())["event"]
    for file in (stopped.report, published.report, published.rejected):
        assert "u2" in file.read_text()
    assert quotations.CUT_AT == offenders.LONGEST_VALUE


def test_the_next_run_drops_her_rows_and_leaves_none_behind(two_releases, workspace, store):
    def run():
        return run_movies(workspace, two_releases[1], max_bad_share=0.02).summary()

    assert run()["status"] == "unchanged"
    reelsift(workspace, "forget", ZOE)

    summary = run()

    assert (summary["status"], summary["data"]["users"]) == ("published", 60)
    assert any("Left out 13 row(s) of erased users" in each for each in summary["warnings"])
    assert not traces(workspace)
    assert len(store.ids()) == 3
    assert run()["status"] == "unchanged"


def test_a_run_under_way_publishes_nothing_of_hers(spark, tmp_path):
    (source := tmp_path / "no-header.csv").write_text("\n".join(HERS + OTHERS))
    driver = run_movies(workspace := tmp_path / "workspace", source, until="recommend")

    reelsift(workspace, "forget", ZOE)

    assert driver.until().summary()["status"] == "published"
    assert not traces(workspace)
    assert run_movies(workspace, source, until="load").run.record.status == "running"


def test_a_broken_line_of_hers_is_not_kept_among_the_rejected(spark, tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", [*OTHERS, BROKEN])
    run = run_movies(tmp_path / "workspace", source, until="validate_values", max_bad_share=0.01)
    finish(run.run)
    assert run.run.rejected in traces(run.workspace.root)

    erasing.forget(run.workspace, [ZOE])

    assert not traces(run.workspace.root)


def test_no_array_keeps_a_row_of_hers(workspace, store):
    folder = store.folder / store.ids()[1]
    users = len(Model.open(folder).users)
    by_user = [
        path
        for path in folder.glob("model/models/**/*.npy")
        if np.load(path).shape[:1] in [(users,), (users + 1,)] and np.load(path)[0].any()
    ]

    erasing.forget(Workspace(workspace), [ZOE])

    assert by_user
    assert not [path for path in by_user if np.load(path)[0].any()]


def test_a_damaged_release_is_deleted_and_not_sealed_anew(workspace, store):
    newer, older = store.ids()
    (store.folder / older / "model/history/0/ratings.npy").write_bytes(b"")

    reelsift(workspace, "forget", ZOE)

    assert [path.name for path in store.folder.glob("*/")] == [newer]


def test_releases_of_format_1(tmp_path):
    with zipfile.ZipFile(FORMAT_1) as archive:
        archive.extractall(workspace := tmp_path / "workspace")
    store = Store(workspace / "releases" / "movies")
    [old], others = store.ids(), answers(workspace, "u10", tmp_path)
    shutil.copytree(store.folder / old, store.folder / "later")

    reelsift(workspace, "forget", "u1")
    assert is_unknown(workspace, "u1", tmp_path)
    reelsift(workspace, "promote", "movies", "later")
    reelsift(workspace, "rollback", "movies")
    (store.folder / "erased.json").unlink()  # so that only the files can hide the user

    assert store.live().manifest["format"] == 1
    assert is_unknown(workspace, "u1", tmp_path)
    assert answers(workspace, "u10", tmp_path) == others
    assert len(np.load(store.folder / old / "model/history/0/ratings.npy")) == 59 * 15


def test_the_exported_table_loses_her_list(workspace, tmp_path):
    url = f"sqlite:///{tmp_path}/lists.db"
    Movies(workspace).export(url)
    (workspace / "reelsift.toml").write_text(f"[export]\nurl = '{url}'\n")

    reelsift(workspace, "forget", ZOE)

    with closing(sqlite3.connect(tmp_path / "lists.db")) as database:
        users = {user for (user,) in database.execute("SELECT user_id FROM recommendations")}
    assert users == {f"u{n}" for n in range(60)}


def test_a_blank_id_erases_nobody(tmp_path):
    assert "blank" in reelsift(tmp_path, "forget", "u1", " ", status=2).stderr
    assert not Erased(tmp_path / "releases" / "movies")


@pytest.mark.slow
def test_a_running_server_forgets_at_once(workspace):
    with serving(workspace, "--workers=1") as (_, http):
        assert http.get("/reelsift/api/history/u7").is_success

        Erased(workspace / "releases" / "movies").add(["u7"])

        assert http.get("/reelsift/api/history/u7").status_code == 404
        lists = [http.get(f"/reelsift/api/recommend/{user}").json() for user in ("u7", "nobody")]
        assert lists[0] == lists[1]


@pytest.mark.slow
def test_the_cache_keeps_only_the_days_without_her(spark, bucket, tmp_path):
    for day, lines in enumerate([OTHERS, HERS]):
        bucket.upload_file(str(write_ratings(tmp_path / "day.csv", lines)), f"day-{day}.csv")
    workspace, source = tmp_path / "workspace", f"s3://{bucket.name}"
    run_movies(workspace, source, until="download")
    assert traces(workspace / "downloads")

    reelsift(workspace, "forget", ZOE)

    for status in ("published", "unchanged"):
        assert run_movies(workspace, source).summary()["status"] == status
        assert not traces(workspace / "downloads")
        assert len(list(workspace.glob("downloads/objects/*/*"))) == 1
