import shutil
from urllib.parse import quote

import pytest
from fastapi import HTTPException
from fastapi.testclient import TestClient

from reelsift import api
from reelsift.pipelines import MOVIES
from reelsift.releases.erased import Erased
from reelsift.releases.store import Store
from reelsift.results import Ending
from reelsift.runs import TaskRecord
from reelsift.steps import closing
from reelsift.web.app import create
from reelsift.workspace import Workspace
from tests.driving import run_movies, simulated_ratings, start, write_ratings
from tests.reports.test_page import text_of

SCRIPT = "<script>alert(1)</script>"
ODD_USER = "a/b?c#d é%"


def client(folder, guards=()):
    return TestClient(create(Workspace(folder), guards))


@pytest.fixture
def run(tmp_path):
    run = start(tmp_path, MOVIES, "manual__2027-01-02T10:00:00+00:00")
    run.update(ending=Ending("invalid", SCRIPT))
    run.store("download", TaskRecord(result={"source": {"label": SCRIPT}}))
    return run


def test_the_overview_says_what_is_wrong_in_the_file(tmp_path):
    Workspace(tmp_path).config.write_text("[spam]\nschedule = 'nightly'\n['<b>']")

    page = client(tmp_path).get("/").text

    assert "Mend spam.schedule" in page
    assert "Mend &lt;b&gt;" in page


def test_a_guard_stands_before_every_route(tmp_path):
    def refuse():
        raise HTTPException(401)

    stranger = client(tmp_path, [refuse])
    routes = stranger.app.openapi()["paths"]

    answers = {stranger.request(how, path).status_code for path in routes for how in routes[path]}
    assert answers == {401}
    assert stranger.get("/docs").status_code == stranger.get("/openapi.json").status_code == 404


def test_an_empty_workspace_says_what_to_do(tmp_path):
    web = client(tmp_path)

    assert "Nothing is live yet" in web.get("/").text
    assert "Nothing is live yet" in web.get("/try").text
    assert web.get("/api/recommend/1").status_code == 404
    assert "reelsift run spam" in web.post("/api/classify", json={"texts": ["Hi"]}).json()["detail"]
    assert "No report yet" in web.get("/report?dag=spam_filter&run=queued").text


def test_airflows_run_id_leads_to_the_report(tmp_path, run):
    asked = {"dag": MOVIES.dag_id, "run": "manual__2027-01-02T10:00:00+00:00"}

    report = client(tmp_path).get("/report", params=asked)

    assert "<h1>Invalid</h1>" in report.text
    assert '<a href="/" >Overview' in report.text


def test_the_overview_lists_runs_and_escapes_them(tmp_path, run):
    overview = client(tmp_path).get("/").text

    assert f"runs/movies/{run.name}/report.html" in overview
    assert "&lt;script&gt;" in overview
    assert "<script>" not in overview


def test_the_index_of_data_docs_tells_which_suite_failed(tmp_path, run):
    run.data_docs.mkdir()
    checks = {"sound": [{"rule": "A", "passed": True}], "broken": [{"rule": "B", "passed": False}]}
    run.store("validate_values", TaskRecord(result={"checks": checks}))
    for suite in checks:
        (run.data_docs / f"{suite}.html").touch()

    served = client(tmp_path).get(f"/runs/movies/{run.name}/data_docs/index.html").text
    closing.finish(run)

    assert "passed sound 1 of 1 failed broken B 0 of 1" in text_of(served)
    assert (run.data_docs / "index.html").read_text() == served


def test_data_docs_may_run_no_script_and_fetch_nothing(tmp_path, run):
    run.data_docs.mkdir()
    (run.data_docs / "own.html").write_text(SCRIPT)

    docs = client(tmp_path).get(f"/runs/movies/{run.name}/data_docs/own.html")

    assert docs.text.startswith(SCRIPT)
    assert docs.headers["content-security-policy"].startswith("default-src 'none';")
    assert "script-src" not in docs.headers["content-security-policy"]


@pytest.mark.parametrize(
    "path",
    [
        "films/{run}/report.html",
        "movies/%2E%2E/report.html",
        "movies/{run}/run.json",
        "movies/{run}/rejected.csv",
        "movies/{run}/data_docs/..%2Frun.json",
    ],
)
def test_only_a_runs_own_pages_are_served(tmp_path, run, path):
    assert client(tmp_path).get("/runs/" + path.format(run=run.name)).status_code == 404


def test_routes_answer_as_the_commands_do(sample_workspace):
    web, movies = client(sample_workspace), api.Movies(sample_workspace)
    best = movies.recommend("1")[0]["item_id"]
    texts = ["Free prize, call now", ""]

    assert web.get("/api/recommend/1").json() == movies.recommend("1")
    assert web.get(f"/api/recommend/1?n=3&genre=Drama&exclude={best}").json() == movies.recommend(
        "1", n=3, genre="Drama", exclude=[best]
    )
    assert web.get("/api/recommend?liked=Heat").json() == movies.recommend(liked=["Heat"])
    assert web.get("/api/history/1?n=4").json() == movies.history("1", 4)
    assert web.get(f"/api/similar/{best}").json() == movies.similar(best)
    assert web.post("/api/classify", json={"texts": texts}).json() == api.Spam(
        sample_workspace
    ).classify(texts)
    strict = {"texts": texts, "threshold": 1}
    assert {each["label"] for each in web.post("/api/classify", json=strict).json()} == {"ham"}
    assert web.get("/api/recommend/1?n=0").status_code == 422
    assert MOVIES.sample_notice in web.get("/try").text


def test_routes_follow_the_live_release_and_take_any_id(sample_workspace, spark, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    shutil.copytree(sample_workspace, workspace.root)
    web, address = client(workspace.root), f"/api/recommend/{quote(ODD_USER, safe='')}"
    lines = [line.replace("u7,", f"{ODD_USER},") for line in simulated_ratings()]
    assert not web.get(address).json()[0]["personal"]

    run_movies(workspace.root, write_ratings(tmp_path / "ratings.csv", lines))

    assert web.get(address).json()[0]["personal"]
    assert "nDCG@10 across releases" in web.get("/").text
    store = Store(workspace.releases("movies"))
    beside = text_of(web.get("/rollback/movies", params={"user": ODD_USER}).text)
    assert f"User {ODD_USER} Live This release" in beside
    assert f"{web.get(address).json()[0]['title']} Unknown to this release" in beside
    Erased(store.folder).add([ODD_USER])
    assert "no such user" in web.get("/rollback/movies", params={"user": ODD_USER}).text
    store.rollback()
    assert not web.get(address).json()[0]["personal"]
