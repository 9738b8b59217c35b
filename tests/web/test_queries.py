"""The query routes' limits, headers and errors, which the plugin and `serve` share."""

import json

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from reelsift import api
from reelsift.web import queries, replies, schemas
from reelsift.workspace import Workspace


@pytest.fixture(scope="module")
def web(sample_workspace):
    app = FastAPI()
    queries.add_routes(app, "", queries.Following(Workspace(sample_workspace)))
    replies.explain_errors(app)
    return TestClient(app)


def test_headers_name_the_release_the_films_taken_and_those_skipped(web, sample_workspace):
    movies, recent = api.Movies(sample_workspace), ["shrek", "千\r\nX: y"]

    reply = web.get("/recommend/7", params={"recent": recent})

    assert reply.json() == movies.recommend("7", recent=recent)
    assert reply.headers["reelsift-release"] == movies.release.id
    assert json.loads(reply.headers["reelsift-took"])[0]["title"] == "Shrek (2001)"
    assert json.loads(reply.headers["reelsift-skipped"])[0]["asked"] == recent[1]


def test_headers_stay_small_enough_for_a_proxy(web):
    reply = web.get("/recommend/" + "é" * 500, params={"recent": list(range(150, 350))})

    assert sum(len(name) + len(value) + 4 for name, value in reply.headers.items()) < 4000
    lists = [json.loads(reply.headers[name]) for name in (replies.TOOK, replies.SKIPPED)]
    assert sum(entry.get("more", 1) for entries in lists for entry in entries) == 200


def test_a_question_lists_its_candidates(web):
    reply = web.get("/similar/star wars")

    assert reply.status_code == 404
    assert reply.headers["reelsift-release"]
    assert reply.json()["candidates"] == web.get("/search?q=star+wars").json()


def test_slips_in_an_address_get_the_answer_meant(web):
    assert web.get("/recommend/?liked=Heat").json() == web.get("/recommend?liked=Heat").json()
    assert web.get("/recommend/7%20").json() == web.get("/recommend/7?genre=&recent=").json()
    assert web.get("/history/7%20").json() == web.get("/history/7").json()


def test_half_an_emoji_gets_a_verdict(web):
    reply = web.post("/classify", content=rb'{"texts": ["Hi \ud83d"], "explain": true}')

    assert reply.json()[0]["text"] == "Hi \ufffd"


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/recommend", 400, "Name either"),
        ("/recommend/7?liked=Heat", 400, "Name either"),
        ("/recommend/7?where=director", 400, "NAME=VALUE"),
        ("/recommend/7?n=1001", 422, "1000"),
        ("/recommend/7?" + "recent=1&" * 201, 422, "at most 200"),
        ("/similar/" + "x" * 501, 400, "500 characters"),
        ("/search", 422, "required"),
        ("/history/nobody", 404, "no user"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_question_is_told_why(web, path, status, said):
    reply = web.get(path)

    assert reply.status_code == status
    assert said in str(reply.json()["detail"])


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (json.dumps({"texts": ["x" * schemas.MOST_BYTES]}), 413, "4,000,000 bytes"),
        (json.dumps({"texts": ["secret"] * (schemas.MOST_TEXTS + 1)}), 422, "at most 10000"),
        ('{"texts": "secret"}', 422, "list"),
        ('{"texts": ["secret', 422, "not JSON"),
        ("[" * 100_000, 422, "not JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_body_is_refused_and_not_repeated(web, body, status, said):
    reply = web.post("/classify", content=body)

    assert reply.status_code == status
    assert said in reply.text
    assert "secret" not in reply.text
