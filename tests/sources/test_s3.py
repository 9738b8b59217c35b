import logging
import os
import socket
import traceback
from concurrent.futures import ThreadPoolExecutor

import deltalake
import pyarrow as pa
import pytest
from botocore.config import Config

from reelsift.errors import InvalidDataError, ReelsiftError, TransientError
from reelsift.releases.erased import Erased
from reelsift.settings.pipelines import MovieSettings
from reelsift.sources import folders, ratings
from reelsift.sources.erasure import Sieve
from reelsift.sources.fetch import cache, s3
from tests.s3 import bucket, s3_server  # noqa: F401

# ruff: noqa: F811

pytestmark = pytest.mark.slow


def put(bucket, objects):
    with ThreadPoolExecutor(4) as pool:
        upload = bucket.meta.client.put_object
        list(pool.map(lambda key: upload(Bucket=bucket.name, Key=key, Body=objects[key]), objects))


def kept(tmp_path):
    return sorted(
        file.read_text() for file in folders.files(tmp_path / "workspace/cache") if file.exists()
    )


def test_one_object(bucket, fetch):
    put(bucket, {"a b/r.csv": "1,7,4\n", "a b/r.csv.old": "2,7,4\n"})

    fetched = fetch(f"s3://{bucket.name}/a b/r.csv")

    assert (fetched.kind, fetched.path.name, fetched.path.read_text()) == ("s3", "r.csv", "1,7,4\n")


def test_a_prefix_is_a_folder_however_many_pages_list_it(bucket, fetch):
    put(bucket, {f"events/{day}.csv": "1,7\n" for day in range(1010)})
    put(bucket, {"events/_SUCCESS": "", "events-old/1.csv": "2,7\n"})

    assert len(folders.files(fetch(f"s3://{bucket.name}/events").path)) == 1010


def test_only_what_changed_is_fetched_again_and_what_vanished_is_dropped(bucket, fetch, tmp_path):
    url, fetched = f"s3://{bucket.name}/", []
    put(bucket, {"1.csv": "gone", "2.csv": "same", "3.csv": "old"})
    first = fetch(url)

    assert fetch(url, progress=lambda done, _: fetched.append(done)).sha256 == first.sha256
    assert fetched == []

    bucket.Object("1.csv").delete()
    put(bucket, {"3.csv": "new", "4.csv": "added"})
    second = fetch(url, progress=lambda done, _: fetched.append(done))

    assert fetched[-1] == len("new" + "added")
    assert [file.read_text() for file in folders.files(second.path)] == ["same", "new", "added"]
    assert kept(tmp_path) == ["added", "new", "same"]
    assert (tmp_path / "workspace/cache/objects").stat().st_mode & 0o077 == 0


def test_only_objects_found_to_hold_no_erased_user_stay_cached(bucket, fetch, tmp_path):
    days = {"day-1.csv": "user,item\nann,1\nbob,1\n", "day-2.csv": "user,item\nbob,2\n"}
    put(bucket, days | {"notes.md": "ann liked 1"})
    downloads, erased = tmp_path / "workspace/cache", Erased(tmp_path)
    erased.add(["ann"])

    def cached():
        cache.keep_only_clean(downloads, erased.version)
        return [file.read_text() for file in downloads.glob("objects/*/*")]

    source = fetch(f"s3://{bucket.name}").path
    loaded = ratings.load(source, tmp_path, MovieSettings(), sieve=Sieve(erased, downloads))

    assert loaded.rows == 2
    assert "Left out 1 row(s) of erased users" in loaded.warnings[0]
    assert cached() == [days["day-2.csv"]]
    erased.add(["bob"])
    assert cached() == []


def test_a_prefix_that_is_no_longer_read_is_dropped(bucket, fetch, tmp_path):
    put(bucket, {"a/1.csv": "a", "b/1.csv": "b"})
    fetch(f"s3://{bucket.name}/a")
    os.utime(next((tmp_path / "workspace/cache/objects").iterdir()), (0, 0))

    fetch(f"s3://{bucket.name}/b")

    assert kept(tmp_path) == ["b"]


def test_messages_are_not_kept(bucket, fetch, tmp_path):
    put(bucket, {"1.csv": "ham,Hi\n"})

    assert fetch(f"s3://{bucket.name}", pipeline="spam").size == 7
    assert kept(tmp_path) == []


def test_deleted_rows_of_a_delta_table_are_not_even_fetched(bucket, fetch, load_ratings, tmp_path):
    lake = tmp_path / "lake"
    deltalake.write_deltalake(lake, pa.table({"user": ["ann", "bob"], "item": [7, 8]}))
    deltalake.DeltaTable(lake).delete("item = 7")
    put(bucket, {f"t/{file.relative_to(lake)}": file.read_bytes() for file in folders.files(lake)})

    copy = fetch(f"s3://{bucket.name}/t").path

    assert (load_ratings(copy).column("user_id"), len(list(copy.glob("*.parquet")))) == (["bob"], 1)


def test_an_object_replaced_after_the_listing_is_tried_again(bucket, fetch, monkeypatch):
    put(bucket, {"1.csv": "old"})
    listing = s3._listing
    monkeypatch.setattr(s3, "_listing", lambda *a: (listing(*a), put(bucket, {"1.csv": "new"}))[0])

    with pytest.raises(TransientError, match="changed while it was read"):
        fetch(f"s3://{bucket.name}")


def test_faults_are_named_without_secrets(bucket, fetch, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    url = f"s3://{bucket.name}/events"
    with pytest.raises(InvalidDataError, match=f"no object at or under {url}"):
        fetch(url)
    with pytest.raises(ReelsiftError, match="NoSuchBucket"):
        fetch("s3://no-such-bucket/events")

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    with pytest.raises(ReelsiftError, match="AWS_SECRET_ACCESS_KEY") as refused:
        fetch(url)
    assert refused.type is ReelsiftError
    assert "hunter2" not in "".join(traceback.format_exception(refused.value))
    assert "Signature=" not in caplog.text

    monkeypatch.setattr(s3, "CLIENT", Config(retries={"total_max_attempts": 1}))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(TransientError, match=f"{url} could not be reached"):
            fetch(url)
