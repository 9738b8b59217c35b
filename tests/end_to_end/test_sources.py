"""Whole runs on data where it lives."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import deltalake
import openpyxl
import psycopg
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from benchmarks.speed import simulate
from reelsift.api import Movies, Spam
from tests.asking import ids
from tests.driving import as_json, reelsift, run_movies, run_spam, simulated_ratings, write_ratings
from tests.postgres import postgres  # noqa: F401
from tests.s3 import bucket, s3_server  # noqa: F401
from tests.steps.spam.test_steps import SAMPLE

# ruff: noqa: F811

pytestmark = pytest.mark.usefixtures("spark")
DIRECTORS, NEW = ["Varda", "Ozu", "Ray"], ["hated", "withdrawn", "new"]


def lists(workspace):
    Movies(workspace).export(workspace / "lists.parquet")
    rows = pq.read_table(workspace / "lists.parquet").sort_by(
        [("user_id", "ascending"), ("rank", "ascending")]
    )
    return rows.select(["user_id", "rank", "item_id", "title"])


def holding(folder, secret):
    return [
        file
        for file in folder.rglob("*")
        if file.is_file() and secret.encode() in file.read_bytes()
    ]


@pytest.mark.slow
def test_the_same_ratings_give_the_same_lists_from_five_sources(
    tmp_path, postgres, bucket, monkeypatch
):
    ratings, films = simulate.simulate(simulate.SIZES["100K"])
    files, book = tmp_path / "files", openpyxl.Workbook(write_only=True)
    files.mkdir()
    password = urlsplit(postgres).password
    monkeypatch.setenv("PGPASSWORD", password)
    with psycopg.connect(postgres) as database:
        database.execute(
            "CREATE TABLE ratings (user_id int, item_id int, rating numeric, ts bigint)"
        )
        database.execute("CREATE TABLE films (id int, title text, genres text)")
        for name, table in {"ratings": ratings, "films": films}.items():
            pyarrow.csv.write_csv(table, files / f"{name}.csv")
            with database.cursor().copy(f"COPY {name} FROM STDIN CSV HEADER") as copy:
                copy.write((files / f"{name}.csv").read_bytes())
            deltalake.write_deltalake(tmp_path / "lake" / name, table)
            sheet = book.create_sheet(name)
            for row in [table.column_names, *zip(*table.to_pydict().values(), strict=True)]:
                sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    for day in range(3):  # shuffled over daily parts
        part = pa.BufferOutputStream()
        pq.write_table(ratings.take(list(range(day, len(ratings), 3))), part)
        bucket.put_object(Key=f"ratings/day-{day}.parquet", Body=part.getvalue().to_pybytes())
    bucket.upload_file(str(files / "films.csv"), "films.csv")
    sources = {
        "csv": (files, {}),
        "postgres": (
            postgres.replace(f":{password}", ""),
            {"table": "ratings", "catalogue": "films"},
        ),
        "s3": (f"s3://{bucket.name}/ratings", {"catalogue": f"s3://{bucket.name}/films.csv"}),
        "delta": (tmp_path / "lake/ratings", {"catalogue": str(tmp_path / "lake/films")}),
        "workbook": (tmp_path / "book.xlsx", {}),
    }

    for name, (source, settings) in sources.items():
        summary = run_movies(tmp_path / name, source, **settings).summary()

        assert (summary["status"], summary["data"]["rows"]) == ("published", len(ratings)), summary
        assert lists(tmp_path / name).equals(lists(tmp_path / "csv")), name
    assert not holding(tmp_path / "postgres", password)


@pytest.mark.slow
def test_corrections_may_be_a_table_beside_the_messages(tmp_path, postgres, monkeypatch):
    password, text = urlsplit(postgres).password, next(t for label, t in SAMPLE if label == "spam")
    monkeypatch.setenv("PGPASSWORD", password)
    with psycopg.connect(postgres) as database:
        for name, rows in {"inbox": SAMPLE, "overruled": [("ham", text)]}.items():
            database.execute(f"CREATE TABLE {name} (label text, text text)")
            database.cursor().executemany(f"INSERT INTO {name} VALUES (%s, %s)", rows)
    source = postgres.replace(f":{password}", "")

    summary = run_spam(tmp_path, source, table="inbox", corrections="overruled").summary()

    assert summary["status"] == "published", summary["message"]
    [verdict] = Spam(tmp_path).classify(text, explain=True)
    assert (verdict["label"], verdict["corrected"]) == ("ham", True)


@pytest.fixture(scope="module")
def catalogued(spark, tmp_path_factory):
    """Each group of users keeps to one director. Nobody has seen "new" or "withdrawn"."""
    folder = tmp_path_factory.mktemp("catalogued")
    hated = [f"u{user},hated,0.5,1600000001" for user in range(0, 60, 3)]
    source = write_ratings(folder / "ratings.csv", simulated_ratings(300) + hated)
    films = [f"f{n},Film {n},Drama,{DIRECTORS[n // 30]},{n % 6 > 0}" for n in range(90)]
    films += [f"{name},The {name} one,Drama,Varda,{name != 'withdrawn'}" for name in NEW]
    header = "id,title,genres,director,available\n"
    (folder / "films.csv").write_text(header + "\n".join(films))
    settings = {"catalogue": str(folder / "films.csv"), "item_features": "director"}
    summary = run_movies(folder / "workspace", source, **settings).summary()
    assert summary["status"] == "published", summary
    return folder / "workspace"


def test_a_film_that_is_not_available_is_in_no_list(catalogued):
    gone, movies = {"withdrawn", *(f"f{n}" for n in range(0, 90, 6))}, Movies(catalogued)
    answers = [
        lists(catalogued).to_pylist(),
        pq.read_table(movies.release.folder / "fallback.parquet").to_pylist(),
        as_json(catalogued, "recommend", "u0", "-n", "200"),
        movies.recommend("nobody", n=200),
        movies.recommend("u1", genre="drama"),
        movies.recommend("u0", where="director=Varda", n=200),
        movies.recommend("u1", recent="f6"),
        movies.recommend(liked=["f6", "f12"]),
        movies.similar("f6", 200),
        movies.similar("new", 200),
    ]

    assert all(answers)
    assert [gone & set(ids(answer)) for answer in answers] == [set()] * len(answers)
    assert gone & set(ids(movies.history("u0", 200)))


def test_a_list_can_be_held_to_a_feature(catalogued):
    picks = as_json(catalogued, "recommend", "u0", "--where", "director=ozu")

    assert len(picks) == 10
    assert set(ids(picks)) <= {f"f{n}" for n in range(30, 60)}
    reelsift(catalogued, "recommend", "u0", "--where=director=Oz", status=1)


def test_a_film_without_events_is_like_its_directors_and_reaches_their_viewers(catalogued):
    picks = lists(catalogued).to_pylist()
    offered = {name: {int(p["user_id"][1:]) for p in picks if p["item_id"] == name} for name in NEW}

    near = ids(as_json(catalogued, "similar", "The new one"))
    assert len(near) == 10
    assert set(near) <= {"hated", *(f"f{n}" for n in range(30))}
    assert {user % 3 for user in offered["new"]} == {0}
    assert len(offered["hated"]) < len(offered["new"]) / 2


def test_a_changed_catalogue_alone_starts_a_new_run(tmp_path):
    source = write_ratings(tmp_path / "ratings.csv", simulated_ratings())
    (workspace := tmp_path / "workspace").mkdir()
    (workspace / "reelsift.toml").write_text("[movies]\ncatalogue = 'sqlite:///films.db'\n")
    statuses = []
    with closing(sqlite3.connect(workspace / "films.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE films (ref, title)")
        database.executemany(
            "INSERT INTO films VALUES (?, ?)", [(f"f{n}", f"Film {n}") for n in range(90)]
        )
        statuses += [run_movies(workspace, source).summary()["status"] for _ in range(2)]
        database.execute("UPDATE films SET title = title || '!'")
        statuses.append(run_movies(workspace, source).summary()["status"])

    assert statuses == ["published", "unchanged", "published"]
    assert Movies(workspace).recommend("u1")[0]["title"].endswith("!")


def test_the_later_day_wins_where_ratings_have_no_times(tmp_path, spark):
    (source := tmp_path / "days").mkdir()
    (source / "ratings-2024-9-30.csv").write_text("user,item,rating\na,x,1\n")
    (source / "ratings-2024-10-1.csv").write_text("user,item,rating\na,x,5\n")

    cast = run_movies(tmp_path / "workspace", source, until="cast").results["cast"]

    assert [row["rating"] for row in pq.read_table(cast.table).to_pylist() if row["counts"]] == [
        "5"
    ]


def test_another_scale_is_not_mended_by_setting_most_rows_aside(tmp_path):
    source = write_ratings(
        tmp_path / "r.csv", [f"u{n},f{n},{n % 10 + 1},1600000000" for n in range(100)]
    )

    message = run_movies(tmp_path / "workspace", source).summary()["message"]

    assert "max_rating" in message
    assert "max_bad_share" not in message


@pytest.mark.slow
def test_messages_from_a_bucket_leave_no_text_behind(tmp_path, bucket):
    for label in ("ham", "spam"):
        lines = "".join(f'{{"text": "{label} confidential {"x" * n}"}}\n' for n in range(60))
        bucket.put_object(Key=f"label={label}/part-0.json", Body=lines)

    summary = run_spam(tmp_path, f"s3://{bucket.name}").summary()

    assert summary["data"]["rows"] == 120
    assert not holding(tmp_path, "ham confidential")


@pytest.mark.slow
def test_a_password_typed_into_the_source_is_refused_and_kept_nowhere(tmp_path):
    done = reelsift(
        tmp_path, "check", "movies", "--source", "postgresql://me:hunter2@127.0.0.1/db", status=2
    )

    assert "PGPASSWORD" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    assert not holding(tmp_path, "hunter2")


def test_unrated_watches_among_ratings_are_kept(tmp_path):
    rows = [f"u{n},f{n},{'' if n % 7 else 4},1600000000" for n in range(140)]
    source = write_ratings(tmp_path / "r.csv", rows)

    checked = run_movies(tmp_path, source, until="validate_values").results["validate_values"]

    assert (checked.ending, checked.data["rows"]) == (None, 140)
    assert "Rows with no rating: 120" in checked.warnings[0]


def test_messages_given_as_ratings_leave_no_text_behind(tmp_path, real_data):
    source = real_data / "sms/SMSSpamCollection"

    summary = run_movies(tmp_path, source).summary()

    assert summary["status"] == "invalid"
    assert not holding(tmp_path, "jurong") + holding(tmp_path, "Joking")
