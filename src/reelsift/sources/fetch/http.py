"""One download, with each way that it fails put in words. Airflow retries a TransientError."""

import logging
import re
import ssl
from collections.abc import Callable, Iterator
from pathlib import Path

import requests

from reelsift.errors import ReelsiftError, TransientError
from reelsift.files import replacing
from reelsift.sources import limits

PATIENCE_SECONDS = 20
MAY_PASS = {408, 425, 429, 500, 502, 503, 504}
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
    progress: Callable[[int, int | None], None] | None,
) -> None:
    """Download to `target`, whole or not at all. requests takes any login from ~/.netrc."""
    try:
        with (
            requests.get(url, stream=True, timeout=PATIENCE_SECONDS) as response,
            replacing(target) as aside,
            aside.open("wb") as file,
        ):
            _check_status(response, label)
            length = response.headers.get("Content-Length", "")
            total = int(length) if length.isdecimal() else None
            limits.check_size(label, total or 0)
            for chunk in response.iter_content(1 << 18):
                if not file.tell() and WEB_PAGE.match(chunk):
                    raise ReelsiftError(
                        f"{label} answered {response.status_code} with a web page, not a zip or "
                        "a table. Give the address of the file itself."
                    )
                file.write(chunk)
                limits.check_size(label, file.tell())
                limits.check_unzipped(label, response.raw.tell() or file.tell(), file.tell())
                if progress:
                    progress(response.raw.tell() or file.tell(), total)
    except requests.RequestException as error:
        # The original error quotes the URL in full, so it must stay out of the traceback.
        raise _in_words(error, label, pinned) from None


def _check_status(response: requests.Response, label: str) -> None:
    if response.status_code == 200:
        return
    answer = f"{label} answered {response.status_code} {response.reason}, not a zip or a table."
    if response.status_code in MAY_PASS:
        raise TransientError(f"{answer} Try again later.")
    if response.status_code in (401, 403):
        raise ReelsiftError(f"{answer} Put its login in ~/.netrc, or renew the signed link.")
    raise ReelsiftError(f"{answer} Check the address.")


def _in_words(error: requests.RequestException, label: str, pinned: str | None) -> ReelsiftError:
    same_file = f", with sha256={pinned}" if pinned else ""
    otherwise = f"give a local copy or a mirror as the source{same_file}"
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ReelsiftError(
                f"The certificate of {label} cannot be trusted ({cause.verify_message}). "
                f"Until its owner mends that, {otherwise}."
            )
    if isinstance(error, ValueError | requests.TooManyRedirects):
        return ReelsiftError(f"{label} does not lead to a file. Give an http or https address.")
    if any(isinstance(cause, TimeoutError) for cause in _causes(error)):
        fault = f"stalled: nothing came for {PATIENCE_SECONDS} seconds"
    elif isinstance(error, requests.ConnectionError):
        fault = "failed: the server could not be reached"
    else:
        fault = "was cut off"
    return TransientError(f"The download of {label} {fault}. Try again, or {otherwise}.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
