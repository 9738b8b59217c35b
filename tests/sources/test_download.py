import base64
import gzip
import hashlib
import logging
import shutil
import ssl
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from reelsift.errors import InvalidDataError, ReelsiftError, TransientError
from reelsift.sources import folders, limits
from reelsift.sources.fetch import cache, editions, http

DATA = b"1,2,3\n" * 1000
SHA256 = hashlib.sha256(DATA).hexdigest()
SIGNATURE = "X-Signature=hunter2"


def answer(status=200, body=DATA, headers=None, *, stall=False):
    def respond(request):
        request.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(body)
        if stall:
            request.rfile.read(1)  # until the client hangs up

    return respond


@pytest.fixture
def serve(monkeypatch):
    """Start a local server that gives these answers in turn, and then the last again."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(*answers, certificate=None):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self)
                answers[min(len(requests), len(answers)) - 1](self)

            def log_message(self, *_):
                pass

        server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.callback(server.shutdown)
        scheme = "https" if certificate else "http"
        return f"{scheme}://127.0.0.1:{server.server_port}/r.csv?{SIGNATURE}", requests

    with ExitStack() as servers:
        yield serve


@pytest.fixture
def cached(tmp_path):
    return tmp_path / "workspace/cache" / SHA256


def test_a_download_shows_progress_and_no_query(serve, fetch, caplog):
    caplog.set_level(logging.DEBUG)
    url, requests = serve(answer(302, headers={"Location": f"/moved?{SIGNATURE}"}), answer())
    progress = []

    fetched = fetch(url, progress=lambda *figures: progress.append(figures))

    assert (fetched.path.read_bytes(), fetched.sha256, fetched.size) == (DATA, SHA256, len(DATA))
    assert progress[-1] == (len(DATA), len(DATA))
    assert requests[0].path.endswith(SIGNATURE)
    assert "GET /moved" in caplog.text
    assert "hunter2" not in f"{fetched}{caplog.text}"


def test_only_a_pinned_url_is_served_from_the_cache(serve, fetch):
    url, requests = serve(answer(), answer(body=b"4,5,6\n"))

    pinned = [fetch(url, sha256=SHA256.upper()).sha256 for _ in range(2)]

    assert (pinned, len(requests)) == ([SHA256, SHA256], 1)
    assert fetch(url).path.read_bytes() == b"4,5,6\n"


def test_a_damaged_cache_heals(serve, fetch, cached):
    url, _ = serve(answer())
    fetch(url, sha256=SHA256)
    cached.write_bytes(DATA[:100])

    assert fetch(url, sha256=SHA256).path.read_bytes() == cached.read_bytes() == DATA


def test_runs_at_once_share_the_cache(serve, fetch, cached):
    url, _ = serve(answer())

    with ThreadPoolExecutor(8) as pool:
        fetched = list(pool.map(lambda run: fetch(url, run, sha256=SHA256), "abcdefgh"))

    assert {one.path.read_bytes() for one in fetched} == {DATA}
    assert list(cached.parent.iterdir()) == [cached]


def trickle(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    with suppress(OSError):
        while request.wfile.write(b"1"):
            time.sleep(0.02)


GZIP_REPLY = b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(DATA)
FAULTS = {
    "gzip cut off": (
        lambda request: request.wfile.write(GZIP_REPLY[:-12]),
        TransientError,
        "cut off",
    ),
    "trickle": (trickle, TransientError, "stalled"),
    "522": (answer(522), TransientError, "answered 522"),
    "cut off": (answer(headers={"Content-Length": 10**6}), TransientError, "was cut off"),
    "hung up": (lambda request: None, TransientError, "could not be reached"),
    "silent": (lambda request: request.rfile.read(1), TransientError, "stalled"),
    "stalled": (answer(headers={"Content-Length": 10**6}, stall=True), TransientError, "stalled"),
    "503": (answer(503), TransientError, "answered 503"),
    "404": (answer(404, b"<html>"), ReelsiftError, "answered 404 .*not a zip"),
    "403": (answer(403), ReelsiftError, "netrc"),
    "web page": (
        answer(body=b"\n<!DOCTYPE html>"),
        ReelsiftError,
        "200 with a web page, not a zip",
    ),
    "replaced": (answer(body=b"new"), InvalidDataError, f"expected {SHA256}.*set sha256=11507a0e"),
    "huge": (answer(headers={"Content-Length": 10**12}), InvalidDataError, "limit of 20 GB"),
    "bomb": (
        answer(body=gzip.compress(b"0" * 10**7) * 9, headers={"Content-Encoding": "gzip"}),
        InvalidDataError,
        "200 times",
    ),
}


@pytest.mark.parametrize(("fault", "kind", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_leaves_nothing_cached_and_the_next_try_succeeds(
    serve, fetch, cached, monkeypatch, fault, kind, message
):
    url, _ = serve(fault, answer())

    with monkeypatch.context() as patch, pytest.raises(kind, match=message) as caught:  # noqa: PT012
        if message == "stalled":
            patch.setattr(http, "PATIENCE_SECONDS", 0.2)
        fetch(url, sha256=SHA256)

    assert caught.type is kind  # only a TransientError is retried
    assert url.partition("?")[0] in str(caught.value)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    assert not cached.parent.exists()
    assert fetch(url, sha256=SHA256).path.read_bytes() == DATA


@pytest.mark.parametrize("published", [DATA, gzip.compress(DATA, mtime=0)], ids=["csv", "csv.gz"])
def test_a_gzip_encoded_reply_has_its_publishers_checksum(serve, fetch, published):
    url, _ = serve(answer(body=gzip.compress(DATA, mtime=0), headers={"Content-Encoding": "gzip"}))

    assert fetch(url, sha256=hashlib.sha256(published).hexdigest()).path.read_bytes() == published


def test_ratings_can_be_dropped_from_the_cache(serve, fetch, cached):
    fetch(serve(answer())[0], sha256=SHA256)
    messages = cached.with_name(editions.of("spam")["sms-spam-collection"].sha256)
    messages.touch()

    cache.keep_only_clean(cached.parent, "any list")

    assert list(cached.parent.iterdir()) == [messages]


def test_linked_folders_are_followed_once(fetch, save):
    folder = save({"2024/a.csv": DATA, "_metadata": "x", "_common_metadata": "x"})
    (folder / "1-latest").symlink_to(folder / "2024")
    (folder / "2024/up").symlink_to(folder.parent)
    (folder / "old").symlink_to(save({"b.csv": DATA}))

    copy = fetch(folder).path

    assert folders.files(copy) == [copy / "2024/a.csv", copy / "old/b.csv"]
    (folder / "unmounted").symlink_to(folder / "nowhere")
    with pytest.raises(ReelsiftError, match="unmounted leads nowhere"):
        fetch(folder)


@pytest.mark.parametrize(
    ("mark", "name"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x.properties", "Hudi")]
)
def test_other_lakes_are_refused_by_name(fetch, save, mark, name):
    with pytest.raises(InvalidDataError, match=name):
        fetch(save({"data/a.csv": DATA, mark: "{}"}))


def test_a_download_of_unstated_size_stops_at_the_limit(serve, fetch, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_BYTES", 1000)
    url, _ = serve(lambda request: request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + DATA))

    with pytest.raises(InvalidDataError, match="over the limit"):
        fetch(url)


def test_an_expired_certificate_is_named_and_not_retried(serve, fetch, monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    expired = authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    valid = authority.issue_cert("127.0.0.1")

    with pytest.raises(ReelsiftError, match=f"has expired.*mirror.*sha256={SHA256}") as caught:
        fetch(serve(answer(), certificate=expired)[0], sha256=SHA256)

    assert caught.type is ReelsiftError
    assert fetch(serve(answer(), certificate=valid)[0]).sha256 == SHA256


def test_a_login_comes_from_netrc(serve, fetch, monkeypatch, save):
    monkeypatch.setenv("NETRC", str(save("machine 127.0.0.1 login ann password pw")))
    url, requests = serve(answer())

    fetch(url)

    assert requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ann:pw').decode()}"


def test_an_edition_is_pinned_by_the_catalogue(serve, fetch, monkeypatch, save):
    url, _ = serve(answer(body=b"new"), answer())
    entry = f'[movies.tiny]\nurl = "{url}"\nsha256 = "{SHA256}"'
    monkeypatch.setattr(editions, "CATALOGUE", save(entry))

    with pytest.raises(InvalidDataError, match="checksum"):
        fetch("tiny")

    fetched = fetch("tiny")
    assert (fetched.label, fetched.kind) == ("tiny", "catalogue")


def test_a_local_file_is_copied_so_that_replacing_it_changes_nothing(fetch, save):
    path = save(DATA)

    fetched = fetch(path, sha256=SHA256)
    path.write_text("replaced")

    assert (fetched.kind, fetched.path.read_bytes()) == ("path", DATA)


def test_a_file_that_grows_while_it_is_copied_is_tried_again(fetch, save, monkeypatch):
    copy = shutil.copyfile
    monkeypatch.setattr(shutil, "copyfile", lambda a, b: (copy(a, b), a.write_bytes(DATA * 2)))

    with pytest.raises(TransientError, match="changed while it was copied"):
        fetch(save(DATA))


def test_a_folders_checksum_follows_its_data_and_skips_the_workspace(fetch, save, tmp_path):
    first = fetch(save({"a/r.csv": DATA}, tmp_path))
    assert folders.files(first.path) == [first.path / "a/r.csv"]

    assert fetch(save({".DS_Store": "x"}, tmp_path), "second").sha256 == first.sha256
    assert fetch(save({"a/r.csv": "4,5,6"}, tmp_path)).sha256 != first.sha256


def test_a_renamed_file_changes_a_folders_checksum(fetch, save, tmp_path):
    folder = save({"ratings-1.csv": DATA, "spare.csv": "4,5,6"}, tmp_path)
    before = fetch(folder).sha256

    (tmp_path / "spare.csv").rename(tmp_path / "ratings-2.csv")

    assert fetch(folder).sha256 != before


def test_an_unknown_source_lists_the_known_ones(fetch):
    with pytest.raises(ReelsiftError, match=r"no file or folder .*ml-100K.*sample, ml-100k, "):
        fetch("ml-100K")
    with pytest.raises(ReelsiftError, match="s3, postgresql or sqlite address"):
        fetch("ftp://127.0.0.1/ratings.csv")
