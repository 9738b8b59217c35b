"""One download, with each way that it fails put in words. Airflow retries a TransientError."""

import gzip
import hashlib
import logging
import re
import ssl
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import requests
from urllib3.exceptions import HTTPError

from reelsift.errors import ReelsiftError, TransientError
from reelsift.files import replacing
from reelsift.sources import limits

PATIENCE_SECONDS = 20
TRICKLE_BYTES = 2000  # fewer in that time count as nothing
MAY_PASS = {408, 425, 429, *range(500, 600)} - {501, 505}
ACCEPTED = {"Accept-Encoding": "gzip"}
BROKEN_GZIP = (EOFError, gzip.BadGzipFile, zlib.error)
WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)


def _without_query(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"\?\S+", "", record.getMessage()), ()
    return True


# urllib3 logs whole URLs, and the query of a signed one is as good as a password.
for _module in ("connection", "connectionpool", "poolmanager", "util.retry"):
    logging.getLogger(f"urllib3.{_module}").addFilter(_without_query)


def save(
    url: str,
    target: Path,
    *,
    label: str,
    pinned: str | None,
    progress: Callable[[int, int | None], None],
) -> None:
    """Download to `target`, whole or not at all. requests takes any login from ~/.netrc."""
    try:
        with (
            requests.get(url, headers=ACCEPTED, stream=True, timeout=PATIENCE_SECONDS) as response,
            replacing(target) as aside,
        ):
            _check_status(response, label)
            with aside.open("wb") as file:
                checksum = _receive(response, file, label, progress)
            # Some servers call a .csv.gz gzip-encoded, and its publisher's checksum is of that.
            if "gzip" in response.headers.get("Content-Encoding", "") and checksum != pinned:
                _decode(aside, label)
            with aside.open("rb") as file:
                if WEB_PAGE.match(file.read(1000)):
                    raise ReelsiftError(
                        f"{label} answered {response.status_code} with a web page, not a zip or "
                        "a table. Give the address of the file itself."
                    )
    except (requests.RequestException, HTTPError, TimeoutError, *BROKEN_GZIP) as error:
        # The original error quotes the URL in full, so it must stay out of the traceback.
        raise _in_words(error, label, pinned) from None


def _receive(
    response: requests.Response,
    file: BinaryIO,
    label: str,
    progress: Callable[[int, int | None], None],
) -> str:
    """Write the bytes as they were sent, and give their checksum."""
    length = response.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() else None
    limits.check_size(label, total or 0)
    checksum, mark, marked = hashlib.sha256(), 0, time.monotonic()
    while chunk := response.raw.read1(1 << 20, decode_content=False):
        file.write(chunk)
        checksum.update(chunk)
        limits.check_size(label, file.tell())
        progress(file.tell(), total)
        if file.tell() - mark >= TRICKLE_BYTES:
            mark, marked = file.tell(), time.monotonic()
        elif time.monotonic() - marked > PATIENCE_SECONDS and file.tell() != total:
            raise TimeoutError
    return checksum.hexdigest()


def _decode(path: Path, label: str) -> None:
    """Not left to urllib3, which takes a gzip stream that was cut short for a whole one."""
    size = path.stat().st_size
    with replacing(path) as aside, gzip.open(path) as packed, aside.open("wb") as file:
        while chunk := packed.read(1 << 20):
            file.write(chunk)
            limits.check_unzipped(label, size, file.tell())


def _check_status(response: requests.Response, label: str) -> None:
    if response.status_code == 200:
        return
    answer = f"{label} answered {response.status_code} {response.reason}, not a zip or a table."
    if response.status_code in MAY_PASS:
        raise TransientError(f"{answer} Try again later.")
    if response.status_code in (401, 403):
        raise ReelsiftError(f"{answer} Put its login in ~/.netrc, or renew the signed link.")
    raise ReelsiftError(f"{answer} Check the address.")


def _in_words(error: Exception, label: str, pinned: str | None) -> ReelsiftError:
    same_file = f", with sha256={pinned}" if pinned else ""
    otherwise = f"give a local copy or a mirror as the source{same_file}"
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ReelsiftError(
                f"The certificate of {label} cannot be trusted ({cause.verify_message}). "
                f"Until its owner mends that, {otherwise}."
            )
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return ReelsiftError(
            f"{label} does not lead to a file. Give an http(s), s3, postgresql or sqlite address."
        )
    if any(isinstance(cause, TimeoutError) for cause in _causes(error)):
        fault = f"stalled: next to nothing came for {PATIENCE_SECONDS} seconds"
    elif isinstance(error, requests.ConnectionError):
        fault = "failed: the server could not be reached"
    else:
        fault = "was cut off"
    return TransientError(f"The download of {label} {fault}. Try again, or {otherwise}.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
