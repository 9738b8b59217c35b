"""The Arrow batches that Spark hands to a Python task."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

Batches = Iterable[pa.RecordBatch]
AT_ONCE = 32


def in_bulk(batches: Batches) -> Iterator[pa.Table]:
    """A million rows or so at a time, for work that has a high cost for each call."""
    rest = iter(batches)
    while some := list(islice(rest, AT_ONCE)):
        yield pa.Table.from_batches(some)
