"""Each catalogue name, downloaded from a server of our own that has that edition's layout."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from reelsift.pipelines import PIPELINES
from reelsift.sources.fetch import editions
from tests.driving import Driver

pytestmark = pytest.mark.slow

# The archives' other files, simulated. Some look much like ratings.
TAGGED = {
    "links.csv": "movieId,imdbId,tmdbId\n1,0000101,11\n2,0000102,12\n",
    "tags.csv": "userId,movieId,tag,timestamp\n1,1,toys,1400000000\n1,2,dice,1400000001\n",
}
GENOME = {
    "genome-scores.csv": "movieId,tagId,relevance\n1,1,0.5\n1,2,0.25\n",
    "genome-tags.csv": "tagId,tag\n1,toys\n2,dice\n",
}
TEN_MILLION = {
    "tags.dat": "1::1::toys::1400000000\n1::2::dice::1400000001\n",
    "allbut.pl": "#!/usr/bin/env perl\n",
    "split_ratings.sh": "#!/bin/sh\n",
}
# The folder of real files, the file that holds the rows, and what else the archive has.
LAYOUTS = {
    "ml-100k": ("ml-100k", "u.data", {"allbut.pl": "#!/usr/bin/env perl\n"}),
    "ml-latest-small": ("ml-latest-small", "ratings.csv", {}),
    "ml-1m": ("ml-1m", "ratings.dat", {}),
    "ml-10m": ("layouts/ml-10M100K", "ratings.dat", TEN_MILLION),
    "ml-20m": ("layouts/ml-20m", "ratings.csv", TAGGED | GENOME),
    "ml-25m": ("layouts/ml-25m", "ratings.csv", TAGGED | GENOME),
    "ml-32m": ("layouts/ml-32m", "ratings.csv", TAGGED | {"checksums.txt": "0f  tags.csv\n"}),
    "sms-spam-collection": ("sms", "SMSSpamCollection", {}),
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "edition",
    [edition for name in PIPELINES for edition in editions.of(name).values()],
    ids=lambda edition: edition.name,
)
def test_it_is_downloaded_once_and_passes_its_checks(
    spark, real_data, server, tmp_path, monkeypatch, edition
):
    real, rows_file, others = LAYOUTS[edition.name]
    files = tmp_path / "archive" / (real_data / real).name
    shutil.copytree(real_data / real, files, ignore=shutil.ignore_patterns("spam.csv"))
    files.chmod(0o700)
    for name, text in others.items():
        (files / name).write_text(text)
    address = urlsplit(edition.url)
    archive = tmp_path / "served" / address.path.lstrip("/")
    top = files.parent if edition.pipeline == "movies" else files
    shutil.make_archive(archive.with_suffix(""), "zip", top)
    catalogue = tmp_path / "catalogue.toml"
    catalogue.write_text(
        editions.CATALOGUE.read_text("utf-8")
        .replace(f"https://{address.netloc}", f"http://{server}")
        .replace(edition.sha256, hashlib.sha256(archive.read_bytes()).hexdigest()),
        "utf-8",
    )
    monkeypatch.setattr(editions, "CATALOGUE", catalogue)
    run = partial(Driver, tmp_path / "workspace", PIPELINES[edition.pipeline], source=edition.name)

    checked = run().until("validate_values")
    archive.unlink()
    cached = run().until("download")

    summary, lines = checked.summary(), (files / rows_file).read_bytes().splitlines()
    assert summary["status"] == "running", summary["message"]
    assert summary["data"]["rows"] == len(lines) - rows_file.endswith(".csv")
    assert edition.settings.items() <= checked.run.latest("settings").items()
    assert cached.results["download"].source.sha256 == checked.results["download"].source.sha256
