"""Watches with no stars, alone or among ratings."""

import numpy as np
import pytest

from reelsift import api
from reelsift.errors import UsageError
from tests.driving import reelsift
from tests.movies.making import fans, trained, write

EVENTS = ("user_id", "item_id", "timestamp")
WATCHES = [(user, film, time) for user, film, rating, time in fans() if rating >= 4]


@pytest.fixture(scope="module")
def run(spark, tmp_path_factory):
    again = [("comedy-fan-0", WATCHES[0][1], 1_100_000_000)]
    return trained(tmp_path_factory.mktemp("events"), WATCHES + again, EVENTS)


def test_events_need_no_settings_and_have_their_own_suite(run):
    summary = run.summary()

    assert (summary["status"], summary["warnings"]) == ("published", [])
    assert summary["data"]["rows"] == len(WATCHES) + 1
    assert summary["metrics"]["ndcg"] > 2 * summary["metrics"]["ndcg_trending"]
    assert summary["metrics"]["rmse"] is None
    assert list(run.results["validate_values"].checks) == ["events_values"]
    assert not run.results["train_stars"].models


def test_every_answer_makes_sense_without_stars(run, tmp_path):
    movies = api.Movies(run.workspace)

    for picks in (movies.recommend("horror-fan-1"), movies.recommend(liked="horror-1")):
        assert {(pick["item_id"][:6], pick["stars"]) for pick in picks} == {("horror", None)}
    assert movies.history("comedy-fan-0")[0] == dict.fromkeys(
        ["item_id", "title"], WATCHES[0][1]
    ) | {"rating": None}
    assert movies.similar("horror-1")[0]["item_id"].startswith("horror")
    assert movies.export(tmp_path / "lists.csv") == 1500
    with pytest.raises(UsageError, match="no stars"):
        movies.predict(write(tmp_path / "pairs.csv", EVENTS, WATCHES[:1]))


def test_no_page_or_table_speaks_of_stars(run):
    shown = reelsift(run.workspace.root, "recommend", "horror-fan-1").stdout

    assert "None" not in shown
    assert "RMSE" not in run.run.report.read_text()
    assert "What each source contributes" in run.run.report.read_text()


def test_a_file_that_mixes_ratings_and_watches_loses_none(spark, tmp_path):
    rows = [(u, film, None if n % 7 else r, t) for n, (u, film, r, t) in enumerate(fans(60))]

    run = trained(tmp_path, rows)

    movies, own = api.Movies(run.workspace), {row[1] for row in rows[:20]}
    assert run.summary()["data"]["rows"] == len(rows)
    assert run.summary()["warnings"][0].startswith("Rows with no rating: 1,028.")
    assert {row["item_id"] for row in movies.history(rows[0][0], n=99)} == own
    assert all(p["stars"] and p["item_id"] not in own for p in movies.recommend(rows[0][0], n=99))


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (("u", "f", 10**9, "share", 1), "share"),
        (("u", "f", 10**9, "buy", "many"), "many"),
    ],
)
def test_an_unknown_kind_or_an_impossible_weight_stops_the_run(spark, tmp_path, row, said):
    rows = [*((*watch, "view", 1) for watch in WATCHES[:50]), row]
    header = (*EVENTS, "event", "weight")

    summary = trained(tmp_path, rows, header, event_weights={"view": 1, "buy": 5}).summary()

    assert summary["status"] == "invalid"
    assert "line 52" in summary["message"]
    assert said in summary["message"]


def test_if_personal_lists_lose_to_the_chart_everyone_gets_the_chart(spark, tmp_path):
    """Users keep to their own genre, until all take up the same few hits at the very end."""
    draw = np.random.default_rng(0)
    hits = [
        (f"loner {n}", f"hit-{n % 4}" if k == 14 else f"own {n} {k}", 10**9 + 140_000 * k)
        for n in range(200)
        for k in range(17)
    ]
    users = sorted({row[0] for row in WATCHES})
    last = [(user, f"hit-{draw.integers(4)}", 1_100_000_000) for user in users]

    run = trained(tmp_path, WATCHES + hits + last, EVENTS, split="next")

    summary, picks = run.summary(), api.Movies(run.workspace).recommend(users[0])
    assert summary["status"] == "published"
    assert "every list is the chart" in summary["warnings"][0]
    assert summary["metrics"]["ndcg"] == summary["metrics"]["ndcg_trending"]
    assert [(pick["item_id"][:3], pick["personal"]) for pick in picks[:3]] == [("hit", False)] * 3
