"""Run a function over some jobs: as Spark tasks, or, inside a task, one after another."""

import gc
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipimport import zipimporter

import joblib
from threadpoolctl import ThreadpoolController

from reelsift.errors import ReelsiftError
from reelsift.files import replacing

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Workers = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


def in_turn(function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
    return [function(job) for job in jobs]


@dataclass(frozen=True)
class SparkWorkers:
    """One `mapInArrow` task a job.

    The function's arrays, and the results, travel as files in `scratch`, on the shared mount.
    Every task maps the same pages, which is far quicker than a broadcast through the JVM.
    """

    spark: SparkSession
    scratch: Path

    def __call__(self, function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as name:
            folder = Path(name)
            joblib.dump((function, jobs), folder / "work")
            numbers = self.spark.range(len(jobs), numPartitions=len(jobs))
            numbers.mapInArrow(partial(_task, folder), "id long").collect()
            results = [joblib.load(folder / str(n), mmap_mode="c") for n in range(len(jobs))]
        for result in results:
            if isinstance(result, ReelsiftError):
                raise result
        return results


def _task(folder: Path, batches: Iterable[Any]) -> Iterator[Any]:
    # Spark evaluates these annotations, so they cannot name Arrow, which queries do not import.
    function, jobs = joblib.load(folder / "work", mmap_mode="c")
    for batch in batches:
        for number in batch["id"].to_pylist():
            try:
                with one_thread():
                    result = function(jobs[number])
            except ReelsiftError as error:  # Spark would bury its sentence in a Java traceback
                result = error
            with replacing(folder / str(number), durable=False) as aside:
                joblib.dump(result, aside)
        yield batch
    _spare_the_next_task()


def _spare_the_next_task() -> None:
    """Between tasks, a Python worker rereads the index of every zip that it has imported from, and
    collects garbage among all that it has loaded. A fit has dozens of tasks that take less long."""
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]
    gc.collect()  # first, for what is frozen is never collected
    gc.freeze()


@contextmanager
def one_thread() -> Iterator[None]:
    """Spark gives each task a core, on which others' idle BLAS threads would spin."""
    with _thread_pools().limit(limits=1):
        yield


_thread_pools = cache(ThreadpoolController)
