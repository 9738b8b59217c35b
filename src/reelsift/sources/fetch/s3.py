"""An object in a bucket, or all under a prefix. boto3 finds the endpoint and the keys."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from reelsift.errors import InvalidDataError, ReelsiftError, TransientError
from reelsift.sources import folders, limits
from reelsift.sources.fetch import cache, mirror

AT_ONCE = 8
CLIENT = Config(
    connect_timeout=10, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 3}
)
Listing = dict[PurePosixPath, dict[str, Any]]

# At the debug level, it logs each request's signature and session token.
logging.getLogger("botocore").setLevel(logging.INFO)


def save(
    url: str, folder: Path, keep_in: Path | None, progress: Callable[[int, int | None], None]
) -> Path:
    """Fetch into `folder` what is not yet in the cache `keep_in`, if there is one."""
    bucket, _, prefix = url.partition("://")[2].partition("/")
    try:
        client = boto3.Session().client("s3", config=CLIENT)
        listing = _one_object(client, bucket, prefix)
        target = folder if listing else folder / "folder"
        listing = listing or _listing(client, bucket, prefix, url)
        address = f"{client.meta.endpoint_url} {url.rstrip('/')}"
        kept = cache.Objects(keep_in, address) if keep_in else None
        fetcher = _Fetcher(client, bucket, listing, target, kept, progress)
        mirror.mirror(listing, target, fetcher.get)
    except (exceptions.BotoCoreError, exceptions.ClientError, ValueError) as error:
        raise _in_words(error, url) from None
    if kept:
        kept.keep_only(fetcher.versions)
    if not listing:
        raise InvalidDataError(f"There is no object at or under {url}. Check the address.")
    return target / next(iter(listing)) if target == folder else target


class _Fetcher:
    def __init__(
        self,
        client: Any,
        bucket: str,
        listing: Listing,
        target: Path,
        kept: cache.Objects | None,
        progress: Callable[[int, int | None], None],
    ) -> None:
        self._client, self._bucket, self._listing = client, bucket, listing
        self._target, self._kept, self._progress = target, kept, progress
        self._done, self._total, self._counting = 0, 0, threading.Lock()
        self.versions: list[str] = []

    def get(self, names: list[PurePosixPath]) -> None:
        limits.check_size(f"s3://{self._bucket}", sum(self._listing[n]["Size"] for n in names))
        new = []
        for name in names:
            entry, place = self._listing[name], self._target / name
            place.parent.mkdir(parents=True, exist_ok=True)
            self.versions.append(version := f"{entry['Key']} {entry['ETag']}")
            if not (self._kept and self._kept.get(version, entry["Size"], place)):
                new.append((entry, place, version))
                self._total += entry["Size"]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(lambda each: self._download(*each), new))

    def _download(self, entry: dict[str, Any], place: Path, version: str) -> None:
        reply = self._client.get_object(
            Bucket=self._bucket, Key=entry["Key"], IfMatch=entry["ETag"]
        )
        with place.open("wb") as file:
            for chunk in reply["Body"].iter_chunks(1 << 20):
                file.write(chunk)
                with self._counting:
                    self._done += len(chunk)
                    self._progress(self._done, self._total)
        if self._kept:
            self._kept.put(version, place)


def _one_object(client: Any, bucket: str, key: str) -> Listing:
    if not key or key.endswith("/"):
        return {}
    try:
        head = client.head_object(Bucket=bucket, Key=key)
    except exceptions.ClientError as error:
        # A key that may only list its own prefix gets 403 for an object that is not there.
        if _status(error) in (403, 404):
            return {}
        raise
    name = PurePosixPath(PurePosixPath(key).name.lstrip(".") or "object")
    size = head["ContentLength"]  # an empty object may only mark a folder
    return {name: {"Key": key, "ETag": head["ETag"], "Size": size}} if size else {}


def _listing(client: Any, bucket: str, prefix: str, url: str) -> Listing:
    """The prefix is taken as a folder, so that `events` does not bring in `events-old`."""
    prefix = f"{prefix.rstrip('/')}/" if prefix else ""
    listing: Listing = {}
    for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix):
        for entry in page.get("Contents", ()):
            name = PurePosixPath(entry["Key"].removeprefix(prefix).lstrip("/"))
            # Litter includes "..", so no key leads outside the folder.
            if not entry["Key"].endswith("/") and folders.is_data(name):
                listing[name] = entry
        limits.check_files(url, len(listing))
    # Hadoop marks a folder with an empty object of its name.
    markers = {parent for name in listing for parent in name.parents}
    return {name: entry for name, entry in listing.items() if name not in markers}


def _status(error: exceptions.ClientError) -> int:
    return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)


def _in_words(error: Exception, url: str) -> ReelsiftError:
    """Only the error's code is told: its message may quote a key or a signature."""
    keys = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may list and read it."
    if isinstance(error, exceptions.ClientError):
        status, code = _status(error), error.response.get("Error", {}).get("Code")
        if status == 412 or code == "NoSuchKey":
            return TransientError(
                f"{url} changed while it was read. Run again once it is complete."
            )
        if status >= 500 or status == 429:
            return TransientError(f"{url} answered {code}. Try again later.")
        remedy = "Check the bucket's name and AWS_ENDPOINT_URL." if status == 404 else keys
        return ReelsiftError(f"{url} answered {code}. {remedy}")
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return ReelsiftError(f"There are no keys for {url}. {keys}")
    if isinstance(error, exceptions.SSLError):
        return ReelsiftError(f"The certificate of {url} cannot be trusted. Check AWS_CA_BUNDLE.")
    broken = (
        exceptions.ConnectionError | exceptions.HTTPClientError | exceptions.IncompleteReadError
    )
    if isinstance(error, broken | exceptions.FlexibleChecksumError):
        return TransientError(
            f"{url} could not be reached, or was cut off. Try again, or check AWS_ENDPOINT_URL."
        )
    return ReelsiftError(
        f"Cannot read {url} ({type(error).__name__}). Check the address and the AWS_ variables."
    )
