"""Work on several batches at once. Arrow lets go of Python's lock, so threads use more cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import pyarrow as pa

MOST_THREADS = 4  # more would only wait for the one that writes the table


def ahead[T, R](function: Callable[[T], R], batches: Iterable[T]) -> Iterator[R]:
    """As `map`, but a few batches ahead. Whoever wants only the first, as a sample, reads no more.

    `Executor.map` would read every batch into memory first.
    """
    batches, threads = iter(batches), min(pa.cpu_count(), MOST_THREADS)
    yield from map(function, islice(batches, 1))
    pool, begun = ThreadPoolExecutor(threads), deque[Future[R]]()
    try:
        for batch in batches:
            begun.append(pool.submit(function, batch))
            if len(begun) > threads:
                yield begun.popleft().result()
        yield from (each.result() for each in begun)
    finally:
        # The garbage collector may close this generator in any thread, even one of the pool's.
        pool.shutdown(wait=False, cancel_futures=True)
