"""The commands, as a user types them, on the samples."""

import csv
import json
import os
import re
import runpy
import shutil
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from reelsift import bundle
from tests.driving import as_json, command, reelsift


def ids(rows):
    return [row["item_id"] for row in rows]


def test_a_run_publishes_both_pipelines_and_sheds_its_data(sample_run):
    workspace, (movies, spam) = sample_run

    assert [movies["status"], spam["status"]] == ["published", "published"]
    assert (
        " ".join(movies) == "status message release report data metrics seconds warnings live split"
    )
    assert " ".join(movies["data"]) == "rows users items mean_rating"
    assert " ".join(sorted(spam["data"])) == "ham rows spam"
    assert movies["metrics"]["ndcg"] > 1.5 * movies["metrics"]["ndcg_popular"]
    assert "simulated" in movies["message"]
    assert "simulated" in Path(movies["report"]).read_text()
    assert (Path(movies["report"]).parent / "data_docs" / "index.html").exists()
    assert not list(workspace.glob("runs/*/*/data"))
    assert stat.S_IMODE(workspace.stat().st_mode) == 0o700


def test_a_second_run_is_unchanged_and_still_shows_its_results(sample_workspace, tmp_path):
    done = reelsift(shutil.copytree(sample_workspace, tmp_path / "moved"), "run")

    assert done.stdout.count("Unchanged") == done.stdout.count("report.html") == 2
    assert re.search(r"nDCG@10 +0\.\d+.*Top 10 for user.*\n +10 ", done.stdout, re.DOTALL)
    assert len(done.stderr.splitlines()) == 4  # two titles, two downloads, and no log noise


def test_check_describes_without_training(tmp_path):
    summary = as_json(tmp_path, "check", "movies")

    assert (summary["status"], summary["release"], summary["data"]["users"]) == ("valid", None, 500)
    assert "split" not in summary["seconds"]


def test_recommend_gives_the_exported_list(sample_workspace, tmp_path):
    picks = as_json(sample_workspace, "recommend", "7")
    reelsift(sample_workspace, "export", tmp_path / "lists.csv")

    rows = list(csv.DictReader((tmp_path / "lists.csv").read_text("utf-8-sig").splitlines()))
    assert " ".join(picks[0]) == "rank item_id title stars personal because"
    assert list(rows[0]) == ["user_id", *picks[0], "release"]
    assert ids(row for row in rows if row["user_id"] == "7") == ids(picks)
    assert len(rows) == 5000
    assert "simulated" in rows[0]["release"]
    assert all(pick["personal"] for pick in picks)
    assert any(pick["because"] for pick in picks)
    assert not set(ids(picks)) & set(ids(as_json(sample_workspace, "history", "7", "-n", 999)))


def test_filters_leave_the_list_full(sample_workspace):
    first = ids(as_json(sample_workspace, "recommend", "7"))
    without = ["--exclude", ",".join(first[:2]), "--exclude", first[2]]

    rest = ids(as_json(sample_workspace, "recommend", "7", *without))
    horror = as_json(sample_workspace, "recommend", "nobody", "--genre", "horror")

    assert (rest[:7], len(set(rest) - set(first))) == (first[3:], 3)
    films = (bundle.DATASETS / "films.toml").read_text("utf-8")
    assert len(horror) == 10
    assert all(re.search(rf"{re.escape(pick['title'])} .*Horror", films) for pick in horror)
    assert not any(pick["personal"] for pick in horror)


def test_someone_new_gets_films_like_theirs(sample_workspace, tmp_path):
    own = tmp_path / "mine.csv"
    own.write_text("title,rating\nToy Story,5\nshrek,5\nFinding Nemo,4.5\n")
    liked = ["--liked", "godfather", "--liked", "goodfelas", "--liked", "heat"]

    family = as_json(sample_workspace, "recommend", "--ratings", own)
    crime = as_json(sample_workspace, "recommend", *liked)

    assert "The Lion King (1994)" in [pick["title"] for pick in family]
    assert "Pulp Fiction (1994)" in [pick["title"] for pick in crime]
    assert "Goodfellas (1990)" not in [pick["title"] for pick in crime]


def test_similar_films_share_a_circle(sample_workspace):
    near = as_json(sample_workspace, "similar", "the godfather")
    [far] = as_json(sample_workspace, "similar", "the godfather", "--to", "Frozen")

    assert len(near) == 10
    assert all(27 <= int(film) <= 50 for film in ids(near))
    assert far["similarity"] < near[-1]["similarity"]


def test_predict_answers_every_row_in_order(sample_workspace, tmp_path):
    pairs = [("9", "26"), ("nobody", "1"), ("1", "nothing"), ("9", "26")]
    (tmp_path / "pairs.csv").write_text("\n".join(["user_id,item_id", *map(",".join, pairs)]))

    rows = as_json(sample_workspace, "predict", tmp_path / "pairs.csv")

    assert [(row["user_id"], row["item_id"]) for row in rows] == pairs
    assert all(0.5 <= row["stars"] <= 5 for row in rows)


@pytest.mark.parametrize("query", [["recommend", "1"], ["classify", "Lunch at one?", ""]])
def test_queries_need_neither_java_nor_airflow(sample_workspace, query):
    done = subprocess.run(
        command(sample_workspace, *query, "--json"),
        env=os.environ | {"PATH": "", "JAVA_HOME": "", "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )

    assert len(json.loads(done.stdout)) > 1
    assert not re.search(r"\| +(airflow|pyspark|pandas\.core)$", done.stderr, re.MULTILINE)


def test_rollback_and_promote_move_the_live_release(sample_workspace, tmp_path):
    workspace = shutil.copytree(sample_workspace, tmp_path / "workspace")
    [first] = (entry["release"] for entry in as_json(workspace, "releases", "spam"))
    shutil.copytree(workspace / "releases/spam" / first, workspace / "releases/spam/9")

    assert as_json(workspace, "promote", "spam", "9") == {"release": "9"}
    assert as_json(workspace, "rollback", "spam") == {"release": first}
    listing = as_json(workspace, "releases", "spam")
    assert [(each["release"], each["live"]) for each in listing] == [("9", False), (first, True)]


def test_init_never_overwrites(tmp_path):
    (tmp_path / "reelsift.toml").write_text("# mine")

    reelsift(tmp_path, "init")

    assert (tmp_path / "reelsift.toml").read_text() == "# mine"
    assert len(list(tmp_path.glob("expectations/*.json"))) == 9


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["run", "--source", "x.csv"], 2, "needs a pipeline"),
        (["run", "movies", "--set", "top_m=3"], 2, "Did you mean top_n"),
        (["run", "movies", "--source", ""], 2, "source is empty"),
        (["recommend"], 2, "Name either a user"),
        (["recommend", "1"], 1, "reelsift run movies"),
        (["rollback", "spam"], 1, "no earlier spam release"),
    ],
)
def test_a_mistake_gets_one_sentence(tmp_path, arguments, status, said):
    done = reelsift(tmp_path, *arguments, "--json", status=status)

    assert said in done.stderr
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_a_workspace_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()

    done = reelsift(tmp_path / "file" / "workspace", "run", status=1)

    assert "Cannot write to the workspace" in done.stderr


def test_the_sample_is_what_its_script_makes():
    made = runpy.run_path(str(bundle.DATASETS / "simulate_sample.py"))["contents"]()

    with zipfile.ZipFile(bundle.DATASETS / "sample-movies.zip") as sample:
        assert {name: sample.read(f"sample-movies/{name}").decode() for name in made} == made


def test_help_loads_nothing_heavy():
    code = "import sys, reelsift.cli.app; print(*{'numpy', 'pydantic'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
