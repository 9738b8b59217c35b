"""Dataclasses of arrays and plain values, kept as a folder of .npy files and one JSON file."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from reelsift.files import emptied

T = TypeVar("T")
VALUES = "values.json"


def save(record: Any, folder: Path) -> None:
    # A reader that has an earlier try mapped keeps its files, rather than see them cut short.
    emptied(folder)
    values = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, np.ndarray):
            np.save(folder / f"{field.name}.npy", value, allow_pickle=False)
        else:
            values[field.name] = value
    (folder / VALUES).write_text(json.dumps(values, allow_nan=False))


def load(kind: type[T], folder: Path) -> T:
    """Memory-mapped, so that opening costs the same whatever the size."""
    values = json.loads((folder / VALUES).read_bytes())
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name not in values:
            # Copy-on-write: Numba would compile each kernel a second time for read-only arrays.
            values[field.name] = np.asarray(np.load(folder / f"{field.name}.npy", mmap_mode="c"))
    return kind(**values)
