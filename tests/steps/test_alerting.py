import logging
import socket

import pytest

from reelsift import alerts
from reelsift.errors import ReelsiftError
from reelsift.pipelines import MOVIES, SPAM
from reelsift.results import Ending, Result
from reelsift.runs import TaskRecord
from reelsift.settings.deployment import Deployment
from reelsift.steps import closing, lifecycle
from reelsift.workspace import Workspace
from tests.driving import run_movies, simulated_ratings, start, write_ratings
from tests.inbox import TOKEN, listening


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with listening() as inbox:
        Workspace(tmp_path).config.write_text(f"[notify]\nurls = '{inbox.url}'\n")
        yield inbox


def end(workspace, status, pipeline=MOVIES, **record):
    run = start(workspace, pipeline, **record)
    run.store("load", TaskRecord(ending=Ending(status, f"Why it is {status}.")))
    assert closing.finish(run).status == status
    return run


def test_each_bad_run_is_told_and_the_first_good_one_after(inbox, tmp_path):
    for status in ("published", "invalid", "refused", "failed", "unchanged", "published"):
        end(tmp_path, status)

    told = ["invalid", "refused", "failed", "unchanged"]
    assert inbox.titles == [f"Movie recommendations: {status}" for status in told]
    assert [message["type"] for message in inbox.messages] == [*["failure"] * 3, "success"]


def test_a_run_is_told_once_and_neither_a_check_nor_the_other_pipeline_ends_it(inbox, tmp_path):
    run = end(tmp_path, "refused")

    closing.finish(run)
    end(tmp_path, "published", SPAM)
    end(tmp_path, "valid", stop_after="validate_values")
    end(tmp_path, "invalid", stop_after="validate_values")

    [message] = inbox.messages
    assert message["message"].split() == [*["Why", "it", "is", "refused."], run.report.as_uri()]


def test_the_link_goes_to_the_ui_if_its_address_is_known(inbox, tmp_path):
    with Workspace(tmp_path).config.open("a") as file:
        file.write("ui_url = 'https://example.org/airflow/'")

    run = end(tmp_path, "failed")

    link = f"https://example.org/airflow/reelsift/runs/movies/{run.name}/report.html"
    assert inbox.messages[0]["message"].endswith(link)


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (ValueError("Cannot parse 'hunter2, call me'. Its log has"), "stopped with ValueError."),
        (ReelsiftError("No db://ann:hunter2@db/films?key=hunter2."), "No db://db/films."),
    ],
)
def test_no_secret_is_told(inbox, tmp_path, error, told):
    def load() -> Result:
        raise error

    run = start(tmp_path, SPAM)
    with pytest.raises(type(error)):
        lifecycle.perform(run, load)
    closing.finish(run)

    assert told in inbox.messages[0]["message"]
    assert "hunter2" not in str(inbox.messages)


def test_a_bad_row_is_told_by_its_line_alone(spark, inbox, tmp_path):
    lines = ["ann@example.org,f1,7,1600000000", *simulated_ratings(users=4)]

    run = run_movies(tmp_path, write_ratings(tmp_path / "ratings.csv", lines))

    assert "ann@example.org" in run.summary()["message"]
    assert "first at line 2 of ratings.csv." in inbox.messages[0]["message"]
    assert "ann@" not in str(inbox.messages)


@pytest.mark.parametrize("endpoint", ["refuses", "is silent", "errs", "is no URL"])
def test_a_dead_endpoint_fails_nothing_and_the_others_hear(
    inbox, tmp_path, monkeypatch, caplog, endpoint
):
    caplog.set_level(logging.INFO)
    with socket.socket() as deaf, listening() as broken:
        deaf.bind(("127.0.0.1", 0))
        if endpoint == "is silent":
            deaf.listen()
        broken.status = 500
        dead = {"errs": broken.url, "is no URL": f"slak://{TOKEN}"}.get(
            endpoint, f"json://127.0.0.1:{deaf.getsockname()[1]}/{TOKEN}"
        )
        monkeypatch.setenv("REELSIFT_NOTIFY_URLS", f"{dead} {inbox.url}")

        end(tmp_path, "failed")

    assert len(inbox.messages) == 1
    assert "reached 1 of the 2" in caplog.text
    assert TOKEN not in caplog.text


def test_news_that_reached_nobody_is_sent_at_the_next_chance(inbox, tmp_path):
    trouble, all_well = alerts.Alert("down", "Why.", trouble="down"), alerts.Alert("up", "Over.")

    for alert in (trouble, all_well):
        for inbox.status in (503, 200, 200):
            alerts.send(Workspace(tmp_path), "database", alert)

    assert inbox.titles == ["down", "up"]


def test_a_url_that_apprise_does_not_know_is_a_problem_and_is_not_shown(tmp_path):
    Workspace(tmp_path).config.write_text(f"[notify]\nurls = ['slak://{TOKEN}']")

    [problem] = Deployment.of(Workspace(tmp_path)).problems()

    assert "URL 1 of [notify]" in problem
    assert TOKEN not in problem
