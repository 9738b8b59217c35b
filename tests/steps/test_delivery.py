"""The export table comes to match the live release, whatever made them differ."""

import shutil
import socket
from unittest.mock import patch

import psycopg
import pytest

from reelsift import api
from reelsift.errors import ReelsiftError
from reelsift.exports import sql
from reelsift.releases.store import Store
from reelsift.steps import delivery, erasing
from reelsift.workspace import Workspace
from tests.driving import reelsift, run_movies, simulated_ratings, write_ratings
from tests.exports.test_export_sql import run, url  # noqa: F401
from tests.inbox import listening
from tests.postgres import postgres  # noqa: F401

PICKS = 60 * 10


@pytest.fixture(scope="module")
def two_nights(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("feed")
    source = write_ratings(folder / "ratings.csv", simulated_ratings())
    runs = [run_movies(folder / "workspace", source, force=True) for _ in range(2)]
    return folder / "workspace", *(each.summary()["release"] for each in runs)


@pytest.fixture
def nights(two_nights, tmp_path, url):  # noqa: F811
    """A workspace that exports to `url`, its older release and its live one."""
    workspace = Workspace(shutil.copytree(two_nights[0], tmp_path / "workspace"))
    workspace.config.write_text(f"[export]\nurl = '{url}'\n")
    return workspace, *two_nights[1:]


def held(workspace):
    return sql.rows_by_release(delivery.Deployment.of(workspace).export.url, "recommendations")


def test_the_table_follows_a_rollback_and_a_promote(nights):
    workspace, older, newer = nights
    assert delivery.deliver(workspace)
    assert held(workspace) == {newer: PICKS}

    assert "Delivered 600 picks" in reelsift(workspace.root, "rollback", "movies").stderr
    assert held(workspace) == {older: PICKS}

    reelsift(workspace.root, "promote", "movies", newer)
    assert held(workspace) == {newer: PICKS}


@pytest.mark.parametrize(
    "damage", ["DELETE FROM recommendations WHERE user_id = 'u1'", "DROP TABLE recommendations"]
)
def test_a_table_that_matches_is_left_and_one_that_was_damaged_is_mended(nights, url, damage):  # noqa: F811
    workspace, _, live = nights
    delivery.deliver(workspace)
    assert delivery.deliver(workspace) is None

    run(url, damage)

    assert delivery.deliver(workspace)
    assert held(workspace) == {live: PICKS}


def test_an_erasure_that_could_not_be_delivered_is_caught_up(nights):
    workspace, _, live = nights
    delivery.deliver(workspace)

    erasing.forget(workspace, ["u1"])

    assert delivery.deliver(workspace, may_take_over=True)
    assert held(workspace) == {live: PICKS - 10}
    assert delivery.deliver(workspace) is None


def test_a_rollback_during_an_export_is_delivered_too(nights):
    workspace, older, _ = nights
    store, export = Store(workspace.releases("movies")), api.Movies.export

    def interrupted(*arguments, **options):
        if not store.pointer().rolled_back:
            store.rollback()
        return export(*arguments, **options)

    with patch.object(api.Movies, "export", interrupted):
        delivery.deliver(workspace)

    assert held(workspace) == {older: PICKS}


def test_another_workspaces_lists_are_replaced_only_by_the_scheduler(nights, url):  # noqa: F811
    workspace, _, live = nights
    delivery.deliver(workspace)
    run(url, "UPDATE recommendations SET release = 'theirs'")

    assert "holds release theirs" in delivery.after_command(workspace)
    assert held(workspace) == {"theirs": PICKS}
    with patch("reelsift.releases.release.Release.sample", True), pytest.raises(ReelsiftError):
        delivery.deliver(workspace, may_take_over=True)

    delivery.deliver(workspace, may_take_over=True)
    assert held(workspace) == {live: PICKS}


def test_an_outage_stops_no_rollback_is_told_once_and_is_caught_up(nights, monkeypatch):
    workspace, older, _ = nights
    delivery.deliver(workspace)
    with listening() as inbox, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("REELSIFT_NOTIFY_URLS", inbox.url)
        down = f"postgresql://ann:hunter2@127.0.0.1:{deaf.getsockname()[1]}/films"
        monkeypatch.setenv("REELSIFT_EXPORT_URL", down)

        assert "table is behind" in reelsift(workspace.root, "rollback", "movies").stderr
        delivery.after_command(workspace)
        monkeypatch.delenv("REELSIFT_EXPORT_URL")
        delivery.deliver(workspace)

    assert held(workspace) == {older: PICKS}
    assert inbox.titles == ["Delivery: behind", "Delivery: caught up"]
    assert "hunter2" not in str(inbox.messages)


@pytest.mark.parametrize("url", [pytest.param("postgres", marks=pytest.mark.slow)], indirect=True)
@pytest.mark.parametrize("mode", ["SHARE", "ACCESS EXCLUSIVE"])
def test_a_locked_table_is_not_waited_for_without_end(nights, url, monkeypatch, mode):  # noqa: F811
    workspace, older, _ = nights
    delivery.deliver(workspace)
    Store(workspace.releases("movies")).rollback()
    monkeypatch.setattr(sql, "LOCK_SECONDS", 1)

    with psycopg.connect(url) as other:
        other.execute(f"LOCK TABLE recommendations IN {mode} MODE")
        with pytest.raises(ReelsiftError, match="lock timeout"):
            delivery.deliver(workspace)

    delivery.deliver(workspace)
    assert held(workspace) == {older: PICKS}
