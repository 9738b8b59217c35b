"""The real editions, from source to published lists."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from tests.driving import as_json, reelsift, run_movies

pytestmark = pytest.mark.slow


def test_ml_100k_goes_in_as_a_zip_and_comes_out_as_lists(real_data, tmp_path):
    shutil.make_archive(tmp_path / "ml-100k", "zip", real_data, "ml-100k")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    workspace = tmp_path / "workspace"

    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/ml-100k.zip?signature=open-sesame"
        summary = as_json(workspace, "run", "movies", "--source", url)
        server.shutdown()
    reelsift(workspace, "export", tmp_path / "lists.parquet")

    picks = pd.read_parquet(tmp_path / "lists.parquet")
    names = ["user_id", "item_id", "rating", "time"]
    ratings = pd.read_csv(real_data / "ml-100k/u.data", sep="\t", names=names, dtype=str)
    counts = picks.item_id.map(ratings.item_id.value_counts())
    assert len(picks) == 9430
    assert picks.merge(ratings, on=["user_id", "item_id"]).empty
    assert (counts <= 5).mean() < 0.02
    assert summary["metrics"]["ndcg"] > 2 * summary["metrics"]["ndcg_popular"]
    files = [path for path in workspace.rglob("*") if path.is_file()]
    assert [path for path in files if b"open-sesame" in path.read_bytes()] == []


def test_one_seven_in_100_000_ratings_is_found(spark, real_data, tmp_path):
    lines = (real_data / "ml-100k/u.data").read_text().splitlines()
    lines[54_320] = "1\t1682\t7\t881250949"
    (tmp_path / "u.data").write_text("\n".join(lines))

    summary = run_movies(tmp_path / "workspace", tmp_path / "u.data").summary()

    assert summary["status"] == "invalid"
    assert "line 54321 of u.data (user_id 1, item_id 1682, rating 7," in summary["message"]


@pytest.mark.parametrize(
    ("source", "size"),
    [
        ("ml-latest-small", [100_836, 610, 9724]),
        ("ml-1m-all-ratings-no-timestamps.dat.gz", [1_000_209, 6040, 3706]),
    ],
)
def test_other_editions_run_too(spark, real_data, tmp_path, source, size):
    summary = run_movies(tmp_path, real_data / source).summary()

    assert summary["status"] == "published", summary["message"]
    assert [summary["data"][name] for name in ("rows", "users", "items")] == size
    assert summary["metrics"]["ndcg"] > summary["metrics"]["ndcg_popular"]
    assert summary["metrics"]["rmse"] < summary["metrics"]["rmse_baseline"]
