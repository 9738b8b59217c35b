import secrets
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
import sqlalchemy as sa

from reelsift.errors import ReelsiftError, UsageError
from reelsift.exports import export, shown
from tests.postgres import postgres  # noqa: F401

TITLES = ["=1+1", "", None, "x'); DROP TABLE t; --", 'a "b",\r\nc', "\\.", "\\N", "千と千尋"]


def lists(release, titles=TITLES):
    rows = [
        {"user_id": "007", "rank": rank, "title": title, "stars": 3.5, "personal": True}
        for rank, title in enumerate(titles)
    ]
    return pa.Table.from_pylist([row | {"release": release} for row in rows])


def with_pause(table, pause):
    """The table's rows, with a call of `pause` after the first two."""

    def batches():
        yield from table[:2].to_batches()
        pause()
        yield from table[2:].to_batches()

    return pa.RecordBatchReader.from_batches(table.schema, batches())


def run(url, statement):
    engine = sa.create_engine(url.replace("ql://", "ql+psycopg://"), poolclass=sa.NullPool)
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement)
        return [dict(row) for row in result.mappings()] if result.returns_rows else None


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/lists.db"
    server, database = request.getfixturevalue("postgres"), f"test_{secrets.token_hex(4)}"
    engine = sa.create_engine(server.replace("ql://", "ql+psycopg://"), poolclass=sa.NullPool)
    with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {database}")
    return f"{server.rpartition('/')[0]}/{database}"


def stored(url, table="recommendations"):
    return run(url, f"SELECT * FROM {table} ORDER BY rank")


def test_rows_are_replaced_exactly_and_views_survive(url):
    export(lists("old").to_reader(), url)
    run(url, "CREATE VIEW picks AS SELECT * FROM recommendations")

    assert export(lists("new").to_reader(3), url) == len(TITLES)

    assert stored(url, "picks") == lists("new").to_pylist()


def test_readers_see_the_old_rows_until_the_new_are_all_there(url):
    export(lists("old").to_reader(), url)
    seen = []

    export(with_pause(lists("new"), lambda: seen.extend(stored(url))), url)

    assert seen == lists("old").to_pylist()


def test_an_export_that_fails_midway_leaves_the_old_rows(url):
    export(lists("old").to_reader(), url)

    with pytest.raises(ZeroDivisionError):
        export(with_pause(lists("new"), lambda: 1 / 0), url)

    assert stored(url) == lists("old").to_pylist()


@pytest.mark.parametrize("table_exists", [False, True])
def test_exports_at_once_do_not_double_the_rows(url, table_exists):
    if table_exists:
        export(lists("old").to_reader(), url)
    arrivals, both_midway = threading.Semaphore(1), threading.Event()

    def pause():
        both_midway.wait(0.3) if arrivals.acquire(blocking=False) else both_midway.set()

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: export(with_pause(lists(name), pause), url), "ab"))

    assert stored(url) in (lists("a").to_pylist(), lists("b").to_pylist())


def test_a_table_of_other_columns_is_left_alone(url):
    run(url, 'CREATE TABLE "My lists" (rank integer)')
    run(url, 'INSERT INTO "My lists" VALUES (1)')

    with pytest.raises(ReelsiftError, match=r"My lists.*user_id.*as they were"):
        export(lists("new").to_reader(), url, table="My lists")

    assert stored(url, '"My lists"') == [{"rank": 1}]


@pytest.mark.slow
def test_grants_survive_in_a_schema_of_the_users_choice(postgres):  # noqa: F811
    run(postgres, "CREATE SCHEMA shop; CREATE ROLE website")
    export(lists("old").to_reader(), postgres, table="shop.picks")
    run(postgres, "GRANT SELECT ON shop.picks TO website")

    export(lists("new").to_reader(), postgres.replace("postgresql", "postgres"), table="shop.picks")

    may = run(postgres, "SELECT has_table_privilege('website', 'shop.picks', 'SELECT') AS read")
    assert may == [{"read": True}]
    assert stored(postgres, "shop.picks") == lists("new").to_pylist()


@pytest.mark.slow
def test_a_wrong_password_is_not_shown(postgres):  # noqa: F811
    wrong = postgres.replace("reelsift:", "reelsift:wrong")

    with pytest.raises(ReelsiftError, match="authentication failed") as caught:
        export(lists("new").to_reader(), wrong)

    assert sa.make_url(postgres).password not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("target", "kind"),
    [
        ("postgresql://ann:hunter2@127.0.0.1:{port}/shop", ReelsiftError),
        ("postgresql://ann@127.0.0.1:{port}/shop?password=hunter2", ReelsiftError),
        ("postgresql://ann:x@hunter2@127.0.0.1:{port}/shop", UsageError),
        ("postgresql://ann:hunter2/shop", UsageError),
        ("nosuchsql://ann:hunter2@127.0.0.1:{port}/shop", UsageError),
        ("sqlite://", UsageError),
    ],
)
def test_no_error_shows_the_password(target, kind):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(kind) as caught:
            export(lists("new").to_reader(), target.format(port=deaf.getsockname()[1]))

    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("postgresql://ann:p@s:/?s@db:5432/shop", "postgresql://ann:***@db:5432/shop"),
        ("postgresql://db/shop?password=a@b&port=1", "postgresql://db/shop?password=***&port=1"),
        ("sqlite:///lists.db", "sqlite:///lists.db"),
        ("out/lists.csv", "out/lists.csv"),
    ],
)
def test_shown_hides_passwords_only(target, expected):
    assert shown(target) == expected
