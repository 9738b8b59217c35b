"""Files that appear whole or not at all, and folders that start empty."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write, which then takes the place of `target` in one step.

    Working data need not be `durable`: a run does not outlive its machine.
    """
    aside = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield aside
        if durable:
            flush(aside)
        aside.replace(target)
    finally:
        aside.unlink(missing_ok=True)


def emptied(folder: Path) -> Path:
    """A folder with nothing left in it from an earlier try."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def flush(path: Path) -> None:
    """Have a file or a folder's listing on disk before anything points to it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as aside:
        aside.write_text(text, encoding="utf-8")


def write_json(target: Path, value: Any) -> None:
    write_text(target, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
