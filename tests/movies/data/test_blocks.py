"""Through Spark: neither the order of the rows nor the number of blocks changes the model."""

import random
from functools import partial

import numpy as np
import pyarrow as pa
import pytest

from reelsift.movies.data import shuffle
from reelsift.movies.data.census import Census
from reelsift.movies.data.layout import Layout
from reelsift.movies.data.rows import NUMBERS, ROW
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.training.examples import load
from tests.movies.making import fans, trained

SCHEMA = "user_id string, item_id string, rating double, weight double, timestamp long"


def shuffled(spark, folder, rows, blocks):
    layout, table = Layout(folder, SparkWorkers(spark, folder)), spark.createDataFrame(rows, SCHEMA)
    shuffle.into_blocks(table.repartition(2), Census.of(table), [], layout, 2, blocks=blocks)
    return layout


@pytest.mark.slow
def test_one_block_and_three_give_the_ranker_the_same_examples(spark, tmp_path, monkeypatch):
    rows, found = [(*row[:3], row[3] // 300_000 + 10**9) for row in fans()], []  # many times tie
    for blocks in (1, 3):
        monkeypatch.setattr(shuffle, "_blocks_for", lambda work, cores, blocks=blocks: blocks)
        in_any_order = random.Random(blocks).sample(rows, len(rows))
        few_jobs = {"stars_iterations": 4, "taste_iterations": 2, "split": "next"}
        run = trained(tmp_path / str(blocks), in_any_order, until="recommend", **few_jobs)
        examples = load(Layout(run.results["split"].blocks), range(2))
        found.append((examples.features[~np.isnan(examples.labels)], run.summary()["metrics"]))

    (features, metrics), (features_in_three, metrics_in_three) = found
    assert np.abs(features - features_in_three).max() < 0.01
    assert metrics_in_three["rmse"] == pytest.approx(metrics["rmse"], abs=0.002)
    assert metrics_in_three["ndcg"] == pytest.approx(metrics["ndcg"], abs=0.03)


def test_events_lie_in_order_of_time_with_none_as_the_oldest(spark, tmp_path):
    times = {"a": 30, "b": 10, "c": 20, "d": None}
    rows = [("007", film, 1.0, 1.0, time) for film, time in times.items()]

    layout = shuffled(spark, tmp_path, rows, blocks=3)  # more blocks than users

    items = np.concatenate([layout.events(block).items for block in layout.blocks])
    assert layout.items.texts(items) == ["d", "b", "c", "a"]


def test_two_tries_of_one_task_at_once_leave_one_whole_parcel(spark, tmp_path, monkeypatch):
    layout = shuffled(spark, tmp_path, [("u", "a", 1.0, 1.0, 1)], blocks=1).inside_task
    row = {"user_id": ["u"], "item_id": ["a"]} | {name: [1] for name in NUMBERS}
    monkeypatch.setattr("pyspark.TaskContext.get", lambda: type("Try", (), {"partitionId": int}))
    pack = partial(shuffle._pack, layout, tmp_path)

    def overtaken():
        yield pa.record_batch(row)
        list(pack([pa.record_batch(row)] * 2))
        yield pa.record_batch(row)

    list(pack(overtaken()))

    assert (tmp_path / "0.0").stat().st_size == 2 * ROW.itemsize
