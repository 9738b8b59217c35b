"""The run's ratings in blocks, and the Spark tasks that work on them."""

from reelsift.movies.data.layout import Layout
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.runs import Run
from reelsift.spark.session import session


def layout_of(run: Run) -> Layout:
    return Layout(run.data / "blocks")


def workers_of(run: Run) -> SparkWorkers:
    return SparkWorkers(session(), run.data)
