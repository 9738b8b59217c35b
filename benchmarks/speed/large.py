"""Large data: the whole movie run and its parts, beside MLlib and `implicit`."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.speed import meter, runs
from benchmarks.speed.meter import Cost, row
from reelsift.spark.sizing import GB, Size


def whole(size: str) -> Iterator[str]:
    ours, (script, _) = runs.movies(size).cost, runs.mllib(size)
    peer = replace(script, seconds=script.seconds - script.during("top 10", "factors").seconds)
    yield row(f"Whole movie run, {size}", ours, "a plain MLlib script", peer)


def fit(size: str) -> Iterator[str]:
    ours, peer = runs.our_als(size), runs.mllib(size)[0].during("implicit fit")
    measure = f"Implicit fit through Spark, rank 64, 10 sweeps, {size}"
    yield row(measure, ours.during("blocks", "sweeps"), "MLlib's ALS", peer)
    yield row("… of which laying out the blocks", ours.during("blocks"))


def top_ten(size: str) -> Iterator[str]:
    ours, peer = runs.our_als(size).during("top 10"), runs.mllib(size)[0].during("top 10")
    measure = f"Top 10 for all users, rated films masked, {size}"
    yield row(measure, ours, "`recommendForAllUsers`, same factors, unmasked", peer)


def kernel(size: str) -> Iterator[str]:
    both = meter.job("kernels", runs.source(size) / "ratings.csv")
    measure = f"The kernel alone, one core, rank 64, 3 sweeps, {size}"
    yield row(measure, both.during("ours"), "`implicit`", both.during("implicit"))


def validation(size: str) -> Iterator[str]:
    seconds = runs.movies(size).summary["seconds"]
    yield row(f"Reading the file, {size}", Cost(seconds["load"]))
    checking = seconds["validate_schema"] + seconds["validate_values"]
    yield row(f"Validating schema and values, Spark's start included, {size}", Cost(checking))


def growth(size: str) -> Iterator[str]:
    run = runs.movies(size)
    millions, tasks = run.summary["data"]["rows"] / 1e6, run.summary["seconds"]
    longest = sorted(tasks, key=tasks.get, reverse=True)[:4]
    detail = ", ".join(f"{task} {tasks[task]:.0f} s" for task in longest)
    pace = f"{run.cost.seconds / millions:.1f} s a million"
    yield row(f"Whole movie run, {size}: {pace} ({detail})", run.cost)


def retrain(size: str) -> Iterator[str]:
    """A nightly run: the live release lacks the newest 1% of the rows."""
    ratings, earlier = pyarrow.csv.read_csv(runs.source(size) / "ratings.csv"), runs.scratch()
    [cut_off] = pc.quantile(ratings["timestamp"], 0.99)
    pyarrow.csv.write_csv(ratings.filter(pc.field("timestamp") < cut_off), earlier / "ratings.csv")
    shutil.copy(runs.source(size) / "movies.csv", earlier)
    del ratings
    workspace = runs.publish("movies", earlier).workspace
    cost = runs.reelsift(workspace, "run", "movies", "--source", runs.source(size))
    nightly, first = runs.Published(workspace, cost), runs.movies(size)

    def scores(run: runs.Published) -> str:
        return "nDCG@10 {ndcg:.4f}, RMSE {rmse:.4f}".format(**run.summary["metrics"])

    measure = f"Retraining with 1% new rows, {size} ({scores(nightly)})"
    yield row(measure, cost, f"a first run ({scores(first)})", first.cost)


def laptop(size: str) -> Iterator[str]:
    """Java is told of 8 GB, so reelsift sizes itself for that; and runs as many tasks as it may."""
    tasks = Size.of(8 * GB, cores=16).tasks
    cost = runs.reelsift(
        runs.warm_workspace(),
        *("run", "movies", "--source", runs.source(size)),
        JAVA_TOOL_OPTIONS="-XX:MaxRAM=8g",
        REELSIFT_SPARK_MASTER=f"local[{tasks}]",
        REELSIFT_SPARK_CONF=f"spark.sql.shuffle.partitions={tasks}",
    )
    yield row(f"Whole movie run, {size}, sized for 8 GB and {tasks} tasks at once", cost)
