import socket
import sqlite3
import traceback
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pytest

from reelsift.errors import ReelsiftError, TransientError, UsageError
from tests.postgres import postgres  # noqa: F401

# ruff: noqa: F811

TABLES = """
    CREATE TABLE events (user_id text, item_id int, rating numeric(3, 1), rated_at timestamp);
    INSERT INTO events VALUES ('007', 7, 4.5, '2024-01-31 00:00:00'), ('bob', 8, NULL, NULL);
    CREATE VIEW "odd; name" AS SELECT * FROM events WHERE item_id = 7;
    CREATE TABLE films (id int, title text, available boolean);
    INSERT INTO films VALUES (107, 'Heat', false), (108, 'Up', true);
    CREATE TABLE links (item_id int, shop_id int);
    INSERT INTO links VALUES (7, 107), (8, 108);
"""


@pytest.fixture
def server(postgres, monkeypatch):
    """An open connection, and the URL that a run would be given."""
    password = urlsplit(postgres).password
    monkeypatch.setenv("PGPASSWORD", password)
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; {TABLES}")
        yield connection, postgres.replace(f":{password}", "")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("server")[1]
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(TABLES)
    return f"sqlite:///{tmp_path}/shop.db"


def test_a_table_with_its_catalogue(url, fetch, load_ratings):
    fetched = fetch(url, table="events", catalogue="films, links")

    result = load_ratings(fetched.path, fetched.catalogue.path)

    assert result.rows("file", "line", "user_id", "item_id", "rating", "timestamp") == [
        ("events", 1, "007", "7", "4.5", "1706659200"),
        ("events", 2, "bob", "8", None, None),
    ]
    items = [(item["item_id"], item["title"], item["available"]) for item in result.table("items")]
    assert items == [("7", "Heat", False), ("8", "Up", True)]
    assert fetch(url, "again", table="events").sha256 == fetched.sha256


def test_a_view_of_any_name(url, fetch, load_ratings):
    assert load_ratings(fetch(url, table="odd; name").path).column("user_id") == ["007"]


def test_a_catalogue_in_a_database_beside_events_in_a_file(url, fetch, save, load_ratings):
    fetched = fetch(save("user,item\n1,107\n"), catalogue=url, catalogue_table="films")

    assert load_ratings(fetched.path, fetched.catalogue.path).table("items")[0]["title"] == "Heat"


@pytest.mark.parametrize("table", [None, "events; DROP TABLE films"])
def test_a_missing_table_lists_those_there_are(url, fetch, table):
    with pytest.raises(UsageError, match="Choose from events, films, links, odd; name"):
        fetch(url, table=table)


def test_a_missing_sqlite_file_is_not_made(fetch, tmp_path):
    with pytest.raises(ReelsiftError, match="There is no database"):
        fetch(f"sqlite:///{tmp_path}/none.db")

    assert not (tmp_path / "none.db").exists()


@pytest.mark.slow
def test_postgres_types(server, fetch, load_ratings):
    connection, url = server
    user = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    connection.execute(f"""
        CREATE TYPE kind AS ENUM ('view');
        CREATE VIEW seen AS SELECT '{user}'::uuid AS "User", 7::numeric(38, 10) AS item,
            'view'::kind AS event, '2024-01-31 09:00+09'::timestamptz AS time, 'Heat' AS title,
            ARRAY['a, b', 'c'] AS tags, '{{}}'::jsonb AS extra""")

    result = load_ratings(fetch(url, table="public.seen").path, item_features="tags")

    assert result.rows("user_id", "item_id", "event", "timestamp") == [
        (user, "7", "view", "1706659200")
    ]
    assert result.table("items")[0]["features"] == ["tags=a, b", "tags=c"]


@pytest.mark.slow
def test_events_and_catalogue_come_from_one_snapshot(server, fetch, load_ratings):
    connection, url = server

    def meanwhile(done, total):
        connection.execute("DELETE FROM films")

    fetched = fetch(url, table="events", catalogue="films,links", progress=meanwhile)

    assert len(load_ratings(fetched.path, fetched.catalogue.path).table("items")) == 2


@pytest.mark.slow
def test_a_connection_lost_midway_is_tried_again(server, fetch):
    connection, url = server
    connection.execute("CREATE VIEW many AS SELECT repeat('x', 1000), generate_series(1, 200000)")

    def cut(done, total):
        others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
        connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")

    with pytest.raises(TransientError, match=r"Cannot read postgresql://127\.0\.0\.1"):
        fetch(url, table="many", progress=cut)


@pytest.mark.slow
def test_a_wrong_password_is_neither_shown_nor_tried_again(server, fetch, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "hunter2")

    with pytest.raises(ReelsiftError, match=r"authentication failed.*PGPASSWORD") as caught:
        fetch(server[1], table="events")

    assert caught.type is ReelsiftError
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_is_down_is_tried_again(fetch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}/shop"
        with pytest.raises(TransientError, match=f"Cannot read postgresql://{address}"):
            fetch(f"postgresql://me@{address}", table="events")
