"""The pages on releases and their past, and the buttons that change what is live."""

import re
import shutil
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest
from fastapi import HTTPException
from fastapi.testclient import TestClient

from reelsift import api, ledger
from reelsift.files import read_json, write_json
from reelsift.pipelines import SPAM
from reelsift.releases.erased import Erased
from reelsift.releases.store import Store
from reelsift.web.app import create
from reelsift.web.context import Visitor
from reelsift.workspace import Workspace
from tests.asking import copy_of, publish_altered
from tests.driving import start
from tests.reports.test_page import text_of
from tests.test_ledger import night

EDITOR, READER = Visitor("<operator>", ["spam"], "t0ken"), Visitor("reader", ["movies"], "t0ken")
AS_A_PAGE = {"Accept": "text/html"}


def client(folder, visitor=EDITOR, guards=(), **options):
    app = create(Workspace(folder), guards, lambda: visitor, "/login")
    return TestClient(app, headers=AS_A_PAGE, **options)


def form_of(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text))


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "releases" / "spam")


@pytest.fixture
def runs(tmp_path):
    """Two that were published, and then one that was refused."""
    return [night(tmp_path, rows) for rows in (1000, 1100, 300)]


def now_in_report(web, run):
    text = text_of(web.get(f"/runs/spam/{run.name}/report.html").text)
    assert not re.search(r"Release \S+ is (live|held)|reelsift promote", text)
    return text.partition(" Now ")[2]


def test_a_refused_release_is_reviewed_promoted_and_rolled_back(tmp_path, store, runs):
    web, (_, live, refused) = client(tmp_path), [run.release_id for run in runs]
    review = web.get(f"/releases/spam/{refused}")
    assert re.search("Why it was stopped.* failed: found 800 of 1,100 rows", text_of(review.text))
    assert "Rows 1,100 300 -72.7%" in text_of(review.text)
    assert store.live_id() == live

    overview = web.post(review.url, data=form_of(review)).text

    assert store.live_id() == refused
    assert re.search(rf"live {refused} Promoted .{{20}} by &lt;operator&gt;", text_of(overview))
    assert [now_in_report(web, run)[:8] for run in runs] == ["was live", "was live", "live Pro"]

    confirmation = web.get("/rollback/spam")
    assert f"Release {live}" in confirmation.text
    twice = [web.post(confirmation.url, data=form_of(confirmation)).status_code for _ in "12"]

    assert (twice, store.live_id()) == ([200, 409], live)
    assert now_in_report(web, runs[2]).startswith("rolled back")
    assert "new releases are held" in web.get("/").text
    web.post(f"/releases/spam/{live}", data=form_of(web.get(f"/releases/spam/{live}")))
    assert not store.pointer().rolled_back
    assert [move.by for move in store.moves()] == [*[EDITOR.name] * 3, None, None]


@pytest.mark.parametrize("action", ["promote", "rollback"])
@pytest.mark.parametrize(
    ("visitor", "token", "site"),
    [
        (READER, "t0ken", "same-origin"),
        (EDITOR, "", "same-origin"),
        (EDITOR, "gue§§ed", "same-origin"),
        (EDITOR, "t0ken", "cross-site"),
        (EDITOR, "t0ken", "same-site"),  # as another port of this host is
    ],
)
def test_only_an_editors_own_form_changes_what_is_live(
    tmp_path, store, runs, action, visitor, token, site
):
    address = "/rollback/spam" if action == "rollback" else f"/releases/spam/{runs[2].release_id}"
    form = {"token": token, "live": store.live_id()}

    reply = client(tmp_path, visitor).post(address, data=form, headers={"Sec-Fetch-Site": site})

    assert (reply.status_code, store.live_id()) == (403, runs[1].release_id)


def test_the_export_table_follows_a_button(sample_workspace, tmp_path):
    sample = api.Movies(copy_of(sample_workspace, tmp_path)).release.id
    publish_altered(tmp_path, "z", lambda film: {})
    (tmp_path / "reelsift.toml").write_text(f'[export]\nurl = "sqlite:///{tmp_path}/app.db"\n')
    web = client(tmp_path, READER)  # who may edit the movie DAG

    web.post("/rollback/movies", data=form_of(web.get("/rollback/movies")))

    with closing(sqlite3.connect(tmp_path / "app.db")) as database:
        assert list(database.execute("select distinct release from recommendations")) == [(sample,)]


def test_a_button_takes_erased_users_out_of_the_release_that_was_live(sample_workspace, tmp_path):
    store = publish_altered(copy_of(sample_workspace, tmp_path), "z", lambda film: {})
    Erased(store.folder).add(["7"])
    web = client(tmp_path, READER)

    web.post("/rollback/movies", data=form_of(web.get("/rollback/movies")))

    users = pq.read_table(store.folder / "z/recommendations.parquet")["user_id"].to_pylist()
    assert ("7" in users, "8" in users) == (False, True)


def test_a_reader_sees_everything_but_the_buttons(tmp_path, runs):
    web = client(tmp_path, READER)
    review = web.get(f"/releases/spam/{runs[2].release_id}")

    assert "Why it was stopped" in review.text
    assert form_of(review) == {}
    assert "frame-ancestors 'self'" in review.headers["content-security-policy"]
    for button in ("Promote…", "Roll back…"):
        assert button not in web.get("/").text
        assert button in client(tmp_path).get("/").text


@pytest.mark.parametrize("file", ["LIVE/model", "LIVE/manifest.json", "live.json"])
def test_damage_is_a_notice_in_that_card_alone(sample_workspace, tmp_path, store, runs, file):
    shutil.copytree(sample_workspace / "releases" / "movies", tmp_path / "releases" / "movies")
    (store.folder / file.replace("LIVE", store.live_id())).write_text("{")
    web = client(tmp_path)

    for address in ("/", "/try"):
        movies, _, spam = text_of(web.get(address).text).partition("Spam filter")
        assert "Movie recommendations live" in movies
        assert ("damaged" in movies, "is damaged" in spam) == (False, True)
    for address in ("/trends/spam", f"/runs/spam/{runs[1].name}/report.html"):
        assert web.get(address).status_code == 200
    if file != "live.json":
        web.post("/rollback/spam", data=form_of(web.get("/rollback/spam")))
        assert store.live().id == runs[0].release_id


def test_charts_outlast_pruning_and_tell_refused_runs_apart(tmp_path, store, runs):
    for place, path in enumerate(sorted(tmp_path.glob("ledger/spam/*"))[1:], start=1):
        baselines = {"most popular": 0.3, "chart": 0.25}
        live = {"release": "r", "measure": "nDCG@10", "score": place / 10, "baselines": baselines}
        write_json(path, read_json(path) | {"live": live})
    gone = runs[0].release_id
    for folder in (store.folder / gone, runs[0].folder):
        shutil.rmtree(folder)
    web = client(tmp_path)

    page = web.get("/trends/spam").text

    fared, tested, volume = re.findall(r"<figure.*?</figure>", page, re.S)
    assert "live now. Live release: 0.100. Best chart: 0.250." in fared
    assert re.findall(r'class="dot (\w+)', tested) == ["published", "live", "refused"]
    assert len(re.findall(r'points="(.*?)"', volume)[0].split()) == 2  # the line passes it by
    assert f"release {gone}, went live. Rows: 1,000." in volume
    assert page.count('<rect class="passed"') == 3
    first = re.search(r'href="(.*?)"', volume)[1].replace("&amp;", "&")
    assert "Rows 1,000 300 -70.0%" in text_of(web.get(first).text)


def test_the_report_of_a_pruned_release_says_so(tmp_path, store, runs):
    shutil.rmtree(store.folder / runs[2].release_id)
    web = client(tmp_path)

    assert now_in_report(web, runs[2]).startswith("Its release has been pruned.")
    assert "may have been pruned" in text_of(web.get(f"/releases/spam/{runs[2].release_id}").text)


def test_looking_at_the_overview_closes_a_killed_run(tmp_path):
    killed = start(tmp_path, SPAM, attended=True)
    killed.data.mkdir()

    assert "Last run: failed" in client(tmp_path).get("/").text
    assert not killed.data.exists()
    assert ledger.find(killed.workspace, SPAM, "latest").status == "failed"


def test_a_person_who_is_logged_out_gets_the_login_and_a_program_gets_json(tmp_path):
    def refuse():
        raise HTTPException(401, "Token Expired")

    web = client(tmp_path, guards=[refuse], follow_redirects=False)

    assert (
        web.get("/trends/spam?runs=9").headers["location"]
        == "/login?next=%2Ftrends%2Fspam%3Fruns%3D9"
    )
    assert web.get("/api/history/1").json() == {"detail": "Token Expired"}
