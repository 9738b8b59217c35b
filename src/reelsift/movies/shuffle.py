"""From the split table to blocks: ids become indexes, and Spark gathers each block's ratings."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.movies.blocks import History
from reelsift.movies.ids import Ids
from reelsift.movies.layout import PARTS, Layout
from reelsift.movies.ratings import LARGE, cuts, work
from reelsift.movies.workers import SparkWorkers

BLOCK_SIZE = 6_000_000
NUMBERS = {"rating": "f4", "part": "i4", "timestamp": "f8", "tie": "i8"}
ROW = np.dtype([("user", "i4"), ("item", "i4"), *NUMBERS.items()])


def into_blocks(
    split: DataFrame, titled: DataFrame, layout: Layout, cores: int, blocks: int | None = None
) -> None:
    """Store the blocks of users. `titled` names films, by `item_id`, that may have no ratings."""
    # All that reaches the driver: a row for each user and for each film.
    by_user = split.groupBy("user_id").count().toArrow().sort_by("user_id")
    films = split.select("item_id").union(titled.select("item_id")).distinct().toArrow()
    counts = by_user["count"].to_numpy()
    blocks = blocks or _blocks_for(work(counts), cores)
    users, items = Ids.of(by_user["user_id"].to_pylist()), Ids.of(films["item_id"].to_pylist())
    layout.start(users, items, cuts(counts, blocks))

    numbered = split.withColumn("part", F.array_position(F.lit(list(PARTS)), F.col("part")) - 1)
    # Parcels go from task to task as files, which spares them two trips through the JVM.
    with tempfile.TemporaryDirectory(dir=layout.root, ignore_cleanup_errors=True) as folder:
        numbered.mapInArrow(partial(_pack, layout, Path(folder)), "nothing int").collect()
        workers = SparkWorkers(split.sparkSession, layout.root)
        workers(partial(_unpack, layout, Path(folder)), range(blocks))


def _blocks_for(work: int, cores: int) -> int:
    return 1 if work <= LARGE else cores * ceil(work / BLOCK_SIZE / cores)


def _pack(
    layout: Layout, parcels: Path, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Write one partition's parcel for each block, over those of any earlier try."""
    users, items, user_cuts = layout.users.as_arrow(), layout.items.as_arrow(), layout.user_cuts
    partition = cast(TaskContext, TaskContext.get()).partitionId()
    paths = [parcels / f"{block}.{partition}" for block in range(len(user_cuts) - 1)]
    for path in paths:
        path.write_bytes(b"")
    for batch in _merged(batches):
        rows = np.empty(len(batch), ROW)
        rows["user"] = pc.index_in(batch["user_id"], users)
        rows["item"] = pc.index_in(batch["item_id"], items)
        for name in NUMBERS:
            rows[name] = batch[name].to_numpy()
        block_of = user_cuts.searchsorted(rows["user"], "right") - 1
        for block, path in enumerate(paths):
            with path.open("ab") as parcel:
                parcel.write(rows.take(np.flatnonzero(block_of == block)).data)
    yield from ()


def _merged(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Each look-up hashes all the ids anew, so it should serve many ratings."""
    rest = iter(batches)
    while some := list(islice(rest, 32)):
        yield pa.Table.from_batches(some)


def _unpack(layout: Layout, parcels: Path, block: int) -> None:
    packed = b"".join(path.read_bytes() for path in sorted(parcels.glob(f"{block}.*")))
    rows = _in_order(np.frombuffer(packed, ROW))
    users = np.arange(*layout.user_cuts[block : block + 2])
    counts = np.diff(rows["user"].searchsorted(users, "right"), prepend=0)
    history = History.of(users, counts, rows["item"], rows["rating"], rows["timestamp"])
    layout.store(block, history, rows["part"])


def _in_order(rows: np.ndarray) -> np.ndarray:
    """As the split orders them: by time, with none counting as the oldest, and then by `tie`."""
    times = np.nan_to_num(rows["timestamp"], nan=-np.inf)
    keys = pa.table({"user": rows["user"], "time": times, "tie": rows["tie"]})
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])
    return rows.take(order.to_numpy().astype(np.int64))
