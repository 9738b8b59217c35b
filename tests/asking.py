"""Releases to ask, made from the sample's without training again."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq

from reelsift.releases.release import seal
from reelsift.releases.store import Store


def copy_of(workspace, folder):
    shutil.copytree(workspace / "releases", folder / "releases")
    return folder


def publish_altered(workspace, name, alter):
    """Make live a copy of the live movie release, in which `alter` has changed each film's row."""
    store = Store(workspace / "releases" / "movies")
    live = store.live()
    folder = shutil.copytree(live.folder, store.folder / name)
    films = pq.read_table(folder / "items.parquet").to_pylist()
    altered = pa.Table.from_pylist([film | alter(film) for film in films])
    pq.write_table(altered, folder / "items.parquet")
    seal(folder, live.manifest)
    store.promote(name)
    return store


def ids(rows):
    return [row["item_id"] for row in rows]
