"""Find the rows of a table that may repeat another, without sorting the table.

Only a hash of each row is shuffled, in parcels that NumPy sorts. Equal rows have equal hashes, so
no repeat is missed. The caller tells true repeats from the rare rows that only share a hash.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from reelsift.spark.batches import Batches, in_bulk

FEW_ROWS = 300_000  # up to this many, the driver sorts the hashes itself
MOST_LISTED = 1_000_000  # hashes; with more, sorting the whole table wastes little
BUCKET_STARTS = np.arange(256, dtype=np.uint64) << 56


def surely_none(table: DataFrame) -> bool:
    """True if no two rows are equal. False proves nothing."""
    return _is_empty(_repeated_hashes(table))


def surely_disjoint(one: DataFrame, other: DataFrame) -> bool:
    """True if no row is in both, though rows may repeat within each. False proves nothing."""
    # The lowest bit of a hash gives way to tell which table it is from.
    even, odd = F.xxhash64("*").bitwiseAND(-2), F.xxhash64("*").bitwiseOR(1)
    return _is_empty(_listed(one.select(even).union(other.select(odd)), differing_by=1))


def apart(table: DataFrame, keys: Sequence[str]) -> tuple[DataFrame, DataFrame]:
    """The rows whose `keys` no other row has, and the rest, which may hold some such rows too."""
    hashes = _repeated_hashes(table.select(*keys))
    if hashes is None:
        return table.limit(0), table
    if not len(hashes):
        return table, table.limit(0)
    listed = F.broadcast(table.sparkSession.createDataFrame(hashes))
    is_listed = F.xxhash64(*keys) == listed["hash"]
    return table.join(listed, is_listed, "left_anti"), table.join(listed, is_listed, "left_semi")


def sort_keys(keys: Sequence[str]) -> list[Column | str]:
    """Spark sorts quickly as long as the first key settles the order, which a hash does."""
    return [F.xxhash64(*keys), *keys]


def _is_empty(listed: pa.Table | None) -> bool:
    return listed is not None and not len(listed)


def _repeated_hashes(table: DataFrame) -> pa.Table | None:
    return _listed(table.select(F.xxhash64("*")), differing_by=0)


def _listed(hashes: DataFrame, differing_by: int) -> pa.Table | None:
    """Those with a twin that differs in just these bits. None if too many for a list to help."""

    def in_bucket(bucket: pa.Table) -> pa.Table:
        joined = np.frombuffer(b"".join(bucket["hashes"].to_pylist()), np.int64)
        return _with_twins(joined, differing_by)

    if hashes.count() <= FEW_ROWS:
        found = _with_twins(hashes.toArrow()[0].to_numpy(), differing_by)
    else:
        parcels = hashes.mapInArrow(_parcels, "bucket int, hashes binary").groupBy("bucket")
        found = parcels.applyInArrow(in_bucket, "hash long").limit(MOST_LISTED + 1).toArrow()
    return found if len(found) <= MOST_LISTED else None


def _parcels(batches: Batches) -> Batches:
    for rows in in_bulk(batches):
        hashes = np.sort(rows[0].to_numpy().view(np.uint64))
        buckets = np.split(hashes, hashes.searchsorted(BUCKET_STARTS[1:]))
        numbers = np.arange(len(buckets), dtype=np.int32)
        yield pa.record_batch({"bucket": numbers, "hashes": [each.tobytes() for each in buckets]})


def _with_twins(hashes: np.ndarray, differing_by: int) -> pa.Table:
    hashes = np.sort(hashes)
    return pa.table({"hash": np.unique(hashes[1:][hashes[1:] ^ hashes[:-1] == differing_by])})
