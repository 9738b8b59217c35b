"""From a table of events to blocks: ids become indexes, and Spark gathers each block's events."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from math import ceil
from pathlib import Path
from typing import cast

import numpy as np
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from reelsift.files import replacing
from reelsift.movies.data.census import Census
from reelsift.movies.data.events import Events
from reelsift.movies.data.ids import Ids
from reelsift.movies.data.interactions import LARGE, cuts, work
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.rows import NO_TIME, NUMBERS, ROW, grouped, in_order
from reelsift.spark.batches import Batches, in_bulk

BLOCK_SIZE = 6_000_000
LOTS = 1 << 20


def into_blocks(
    events: DataFrame,
    census: Census,
    titled: Iterable[str],
    layout: Layout,
    cores: int,
    seed: int = 0,
    blocks: int | None = None,
) -> None:
    """Store the blocks of users. `titled` names items that may have no events."""
    users, counts = Ids.of(census.users["user_id"].to_pylist()), census.users["count"].to_numpy()
    items = Ids.of([*census.items["item_id"].to_pylist(), *titled])
    blocks = blocks or _blocks_for(work(counts, len(items)), cores)
    layout.start(users, items, cuts(counts, blocks))

    # Parcels go from task to task as files, which spares them two trips through the JVM.
    with tempfile.TemporaryDirectory(dir=layout.root, ignore_cleanup_errors=True) as folder:
        # A stable hash orders the events of one moment, and draws each pair's lot.
        hashed = events.withColumn("tie", F.xxhash64(F.lit(seed), "user_id", "item_id"))
        pack = partial(_pack, layout.inside_task, Path(folder))
        hashed.mapInArrow(pack, "nothing int").collect()
        layout.over_blocks(partial(_unpack, Path(folder)))


def _blocks_for(work: int, cores: int) -> int:
    return 1 if work <= LARGE else cores * ceil(work / BLOCK_SIZE / cores)


def _pack(layout: Layout, parcels: Path, batches: Batches) -> Batches:
    """Write one partition's parcel for each block. Each try writes its own, and renames them."""
    users, items, blocks = layout.users, layout.items, layout.blocks
    block_of_user = np.repeat(np.array(blocks, np.int32), np.diff(layout.user_cuts))
    partition = cast(TaskContext, TaskContext.get()).partitionId()
    with ExitStack() as written:
        paths = [
            written.enter_context(replacing(parcels / f"{block}.{partition}", durable=False))
            for block in blocks
        ]
        for path in paths:
            path.touch()
        for batch in in_bulk(batches):
            rows = np.empty(len(batch), ROW)
            rows["user"] = users.find_many(batch["user_id"])
            rows["item"] = items.find_many(batch["item_id"])
            for name in NUMBERS:
                column = batch[name].fill_null(NO_TIME) if name == "timestamp" else batch[name]
                rows[name] = column.to_numpy()
            rows, indptr = grouped([rows], block_of_user, len(blocks))
            for path, theirs in zip(paths, np.split(rows, indptr[1:-1]), strict=True):
                with path.open("ab") as parcel:
                    parcel.write(theirs.data)
    yield from ()


def _unpack(parcels: Path, layout: Layout, block: int) -> None:
    paths = [path for path in sorted(parcels.glob(f"{block}.*")) if path.stat().st_size]
    first, end = layout.user_cuts[block : block + 2]
    rows, indptr = in_order([np.asarray(np.memmap(path, ROW, "c")) for path in paths], first, end)
    users, counts = np.arange(first, end), np.diff(indptr)
    items, ratings, weights = (rows[name].copy() for name in ("item", "rating", "weight"))
    times = rows["timestamp"].astype(float)
    times[times == NO_TIME] = np.nan
    # The hash's low bits, since its high ones order the ties.
    lots = ((rows["tie"] & (LOTS - 1)) + 1).astype(np.float32) / LOTS
    layout.store_events(block, Events(users, counts, items, ratings, weights, times, lots))
