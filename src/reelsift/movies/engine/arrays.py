"""Dataclasses of arrays and plain values, kept as a folder of .npy files and one JSON file."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from reelsift.files import replacing

VALUES = "values.json"


def save(record: Any, folder: Path) -> None:
    """Each file appears whole, since Spark may run two tries of one task at once."""
    folder.mkdir(parents=True, exist_ok=True)
    values = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, np.ndarray):
            save_array(value, folder / f"{field.name}.npy")
        else:
            values[field.name] = value
    with replacing(folder / VALUES, durable=False) as aside:
        aside.write_text(json.dumps(values, allow_nan=False))


def save_array(array: np.ndarray, path: Path) -> None:
    with replacing(path, durable=False) as aside:
        np.save(aside, array, allow_pickle=False)


def join_files(parts: list[Path], path: Path) -> None:
    """Stack stored arrays as one, with no more than a part in memory."""
    first, rows = load_array(parts[0]), sum(len(load_array(part)) for part in parts)
    header = np.lib.format.header_data_from_array_1_0(first) | {"shape": (rows, *first.shape[1:])}
    with replacing(path, durable=False) as aside, aside.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for part in parts:
            file.write(load_array(part).data)


def load[T](kind: type[T], folder: Path) -> T:
    """Memory-mapped, so that opening costs the same whatever the size."""
    values = json.loads((folder / VALUES).read_bytes())
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name not in values:
            values[field.name] = load_array(folder / f"{field.name}.npy")
    return kind(**values)


def load_array(path: Path) -> np.ndarray:
    # Copy-on-write: Numba would compile each kernel a second time for read-only arrays.
    return np.asarray(np.load(path, mmap_mode="c"))
