import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from reelsift import api
from reelsift.files import write_json
from tests.asking import copy_of, publish_altered
from tests.deployment.harness import alive, family, until
from tests.driving import reelsift
from tests.server.serving import serving

API = "/reelsift/api"


@pytest.fixture(scope="module")
def server(sample_workspace):
    with serving(sample_workspace, "--workers=2") as started:
        yield started


def afresh(http, path):
    """On a new connection, which any worker may take."""
    return http.get(path, headers={"Connection": "close"})


def test_it_answers_as_the_api_does_and_only_on_loopback(server, sample_workspace):
    process, http = server
    movies, texts = api.Movies(sample_workspace), ["Free prize, call now"] * 20

    assert http.get(f"{API}/recommend/7").json() == movies.recommend("7")
    assert http.get(f"{API}/recommend/7?recent=1").json() == movies.recommend("7", recent="1")
    assert http.post(f"{API}/classify", json={"texts": texts}).json() == api.Spam(
        sample_workspace
    ).classify(texts)
    assert http.get("/health").json()["movies"] == movies.release.id
    sockets = [each for member in family(process.pid) for each in member.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic abc"])
def test_every_route_but_health_wants_the_token(server, header):
    with httpx.Client(
        base_url=server[1].base_url, headers={"Authorization": header}, trust_env=False
    ) as stranger:
        routes = stranger.get("/openapi.json").json()["paths"]
        statuses = {
            path: stranger.request(how, path).status_code for path in routes for how in routes[path]
        }

    assert statuses.pop("/health") == 200
    assert len(statuses) == 7
    assert set(statuses.values()) == {401}


def test_metrics_count_the_requests_of_all_workers(server):
    http = server[1]

    def samples():
        families = text_string_to_metric_families(afresh(http, "/metrics").text)
        return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}

    for _ in range(30):
        afresh(http, f"{API}/history/nobody")

    assert until(lambda: samples()["reelsift_request_seconds_count", "404", "history"] == 30, "all")
    assert samples()["reelsift_release_unreadable", "movies"] == 0


@pytest.mark.slow
def test_the_openapi_page_asks_a_question_without_the_internet(server):
    from playwright.sync_api import expect, sync_playwright

    http, asked = server[1], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{http.base_url}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").fill(http.headers["Authorization"].split()[1])
        page.locator(".auth-container button.authorize").click()
        page.locator(".auth-container button.btn-done").click()
        page.get_by_text("Search", exact=True).click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_placeholder("q", exact=True).fill("shre")
        page.get_by_role("button", name="Execute").click()

        expect(page.locator(".live-responses-table")).to_contain_text("Shrek (2001)")
    assert all(url.startswith((str(http.base_url), "data:")) for url in asked)


def test_promoting_and_rolling_back_drop_no_request_and_mix_no_releases(sample_workspace, tmp_path):
    workspace = copy_of(sample_workspace, tmp_path)
    store = publish_altered(workspace, "new", lambda film: {"title": f"New {film['title']}"})
    old, done, replies = store.rollback(), threading.Event(), []

    def load():
        while not done.is_set():
            replies.append(http.get(f"{API}/recommend/7?recent=1"))

    def wait_for(release):
        until(
            lambda: {each.headers["reelsift-release"] for each in replies[-40:]} == {release},
            release,
        )

    with serving(workspace, "--workers=2") as (_, http), ThreadPoolExecutor() as pool:
        loads = [pool.submit(load) for _ in range(4)]
        try:
            for _ in range(2):
                store.promote("new")
                wait_for("new")
                store.rollback()
                wait_for(old)
        finally:
            done.set()
        assert [each.result() for each in loads] == [None] * 4

    assert {reply.status_code for reply in replies} == {200}
    assert {
        (reply.headers["reelsift-release"], pick["title"].startswith("New "))
        for reply in replies
        for pick in reply.json()
    } == {("new", True), (old, False)}


def test_it_waits_for_a_first_release_and_outlasts_a_damaged_one(sample_workspace, tmp_path):
    with serving(tmp_path, "--workers=1", REELSIFT_SERVE_TOKEN="my-own") as (process, http):

        def health():
            return http.get("/health").json()

        assert "my-own" not in process.said
        assert health() == {"status": "ok", "movies": None, "spam": None}
        assert "reelsift run movies" in http.get(f"{API}/recommend/7").json()["detail"]

        pointer = tmp_path / "releases" / "movies" / "live.json"
        pointer.parent.mkdir(parents=True)
        write_json(pointer, {"release": "gone"})
        until(lambda: health()["status"] == "failing", "the fault to show")
        assert http.get("/health").status_code == 503
        assert http.get(f"{API}/recommend/7").status_code == 503

        sound = api.Movies(sample_workspace).release
        shutil.copytree(sound.folder, pointer.parent / sound.id)
        write_json(pointer, {"release": sound.id})
        until(lambda: health() == {"status": "ok", "movies": sound.id, "spam": None}, "a release")

        write_json(pointer, {"release": "gone"})
        shutil.rmtree(pointer.parent / sound.id)
        until(lambda: health()["status"] == "stale", "the fault to show")
        reply = http.get(f"{API}/recommend/7?genre=drama&recent=shrek")
        assert (len(reply.json()), reply.headers["reelsift-release"]) == (10, sound.id)
        assert 'reelsift_release_unreadable{pipeline="movies"} 1' in http.get("/metrics").text


@pytest.mark.parametrize(
    ("workers", "ending"), [(1, signal.SIGTERM), (2, signal.SIGINT), (2, signal.SIGKILL)]
)
def test_no_process_outlives_it(tmp_path, workers, ending):
    with serving(tmp_path, f"--workers={workers}", TMPDIR=str(tmp_path)) as (process, _):
        started = family(process.pid)

        process.send_signal(ending)

        assert process.wait() == (-ending if ending == signal.SIGKILL else 0)
        until(lambda: not alive(started), "the workers to end")
    assert ending == signal.SIGKILL or not list(tmp_path.iterdir())


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = reelsift(tmp_path, "serve", "--port", taken.getsockname()[1], status=1)

    assert "Choose another --port" in done.stderr
