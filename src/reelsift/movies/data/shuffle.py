"""From the split table to blocks: ids become indexes, and Spark gathers each block's ratings."""

import tempfile
from contextlib import ExitStack
from functools import partial
from math import ceil
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame

from reelsift.files import replacing
from reelsift.movies.data.csr import History
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.interactions import LARGE, cuts, work
from reelsift.movies.data.layout import Layout
from reelsift.movies.engine import arrays
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.spark.batches import Batches, in_bulk

BLOCK_SIZE = 6_000_000
NUMBERS = {"rating": "f4", "position": "u4", "timestamp": "f8", "tie": "i8"}
ROW = np.dtype([("user", "i4"), ("item", "i4"), *NUMBERS.items()])  # NumPy moves 32 bytes quickly


def into_blocks(
    split: DataFrame,
    titled: DataFrame,
    layout: Layout,
    cores: int,
    blocks: int | None = None,
) -> None:
    """Store the blocks of users. `titled` names films, by `item_id`, that may have no ratings."""
    # All that reaches the driver: a row for each user and for each film.
    by_user = split.groupBy("user_id").count().toArrow().sort_by("user_id")
    films = split.select("item_id").union(titled.select("item_id")).distinct().toArrow()
    counts = by_user["count"].to_numpy()
    blocks = blocks or _blocks_for(work(counts, len(films)), cores)
    users, items = Ids.of(by_user["user_id"].to_pylist()), Ids.of(films["item_id"].to_pylist())
    layout.start(users, items, cuts(counts, blocks))

    # Parcels go from task to task as files, which spares them two trips through the JVM.
    with tempfile.TemporaryDirectory(dir=layout.root, ignore_cleanup_errors=True) as folder:
        split.mapInArrow(partial(_pack, layout, Path(folder)), "nothing int").collect()
        workers = SparkWorkers(split.sparkSession, layout.root)
        workers(partial(_unpack, layout, Path(folder)), range(blocks))


def _blocks_for(work: int, cores: int) -> int:
    return 1 if work <= LARGE else cores * ceil(work / BLOCK_SIZE / cores)


def _pack(layout: Layout, parcels: Path, batches: Batches) -> Batches:
    """Write one partition's parcel for each block. Each try writes its own, and renames them."""
    users, items, user_cuts = layout.users, layout.items, layout.user_cuts
    partition = cast(TaskContext, TaskContext.get()).partitionId()
    with ExitStack() as written:
        paths = [
            written.enter_context(replacing(parcels / f"{block}.{partition}", durable=False))
            for block in range(len(user_cuts) - 1)
        ]
        for path in paths:
            path.touch()
        for batch in in_bulk(batches):
            rows = np.empty(len(batch), ROW)
            rows["user"] = users.find_many(batch["user_id"])
            rows["item"] = items.find_many(batch["item_id"])
            for name in NUMBERS:
                rows[name] = batch[name].to_numpy()
            block_of = user_cuts.searchsorted(rows["user"], "right") - 1
            for block, path in enumerate(paths):
                with path.open("ab") as parcel:
                    parcel.write(rows.take(np.flatnonzero(block_of == block)).data)
    yield from ()


def _unpack(layout: Layout, parcels: Path, block: int) -> None:
    packed = b"".join(path.read_bytes() for path in sorted(parcels.glob(f"{block}.*")))
    rows = _in_order(np.frombuffer(packed, ROW))
    users = np.arange(*layout.user_cuts[block : block + 2])
    counts = np.diff(rows["user"].searchsorted(users, "right"), prepend=0)
    history = History.of(users, counts, rows["item"], rows["rating"], rows["timestamp"])
    arrays.save(history, layout.events(block))
    arrays.save_array(rows["position"], layout.events(block) / "positions.npy")


def _in_order(rows: np.ndarray) -> np.ndarray:
    """As the split orders them: by time, with none counting as the oldest, and then by `tie`."""
    times = np.nan_to_num(rows["timestamp"], nan=-np.inf)
    keys = pa.table({"user": rows["user"], "time": times, "tie": rows["tie"]})
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])
    return rows.take(order.to_numpy().astype(np.int64))
