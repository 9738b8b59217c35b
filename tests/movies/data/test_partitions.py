"""Through Spark: neither the order of the rows nor the number of blocks changes the model."""

import random

import numpy as np

from reelsift.movies.data import shuffle
from reelsift.movies.data.csr import History
from reelsift.movies.data.layout import PARTS, Layout, Stage
from reelsift.movies.data.split import Cut
from reelsift.movies.engine.workers import SparkWorkers
from reelsift.movies.signals.blend import FITTED, load_signals
from reelsift.movies.training.stages import train
from reelsift.settings.pipelines import MovieSettings
from tests.movies.making import fans

SCHEMA = "user_id string, item_id string, rating double, timestamp long, position long, tie long"


def laid_out(spark, folder, rows, blocks):
    folder.mkdir()
    # In a queue of four, the last three positions are one part each.
    rows, cut = [(*row[:4], PARTS.index(row[4]) + 2, row[5]) for row in rows], Cut(0.3, length=4)
    layout, workers = Layout(folder / "blocks"), SparkWorkers(spark, folder)
    table = spark.createDataFrame(random.Random(blocks).sample(rows, len(rows)), SCHEMA)
    titled = spark.createDataFrame([("unrated",)], "item_id string")
    shuffle.into_blocks(table.repartition(blocks), titled, layout, cores=2, blocks=blocks)
    cut.apply(layout, workers)
    return layout, workers


def test_one_partition_and_eight_give_the_same_model(spark, tmp_path):
    # Times are coarsened, so that many tie.
    rows = [(*row[:3], row[3] // 300_000, row[4], hash(row[:2])) for row in fans()]
    settings = MovieSettings(stars_iterations=4, taste_iterations=2)
    scores = []
    for blocks in (1, 8):
        layout, workers = laid_out(spark, tmp_path / f"in {blocks}", rows, blocks)
        for side, ids in {"users": layout.users, "items": layout.items}.items():
            np.save(layout.side_features(side), np.zeros((len(ids), 0), np.float32))
        train(layout, FITTED, [Stage.TUNING], settings, workers)
        users = History.joined(list(map(layout.ratings(Stage.TUNING).history, range(blocks))))
        signals = load_signals(layout.signals(Stage.TUNING))
        scores.append(
            {name: each.user_factors(users) @ each.items.T for name, each in signals.items()}
        )

    assert len(scores[0]) == 7
    for name, whole in scores[0].items():
        assert np.abs(scores[1][name] - whole).max() <= 2e-3 * np.abs(whole).max(), name


def test_each_stage_sees_its_parts_in_order_of_time(spark, tmp_path):
    rows = [
        ("007", "a", 1.0, 30, "train", 0),
        ("007", "b", 2.0, 10, "test", 0),
        ("007", "c", 3.0, 20, "validation", 2),
        ("007", "d", 4.0, 20, "train", 1),
        ("007", "e", 4.5, None, "train", 0),
    ]

    layout, _ = laid_out(spark, tmp_path / "more blocks than users", rows, blocks=3)

    def films(read):
        return "".join(
            layout.items.texts(History.joined([read(block) for block in range(3)]).indices)
        )

    stages = [layout.ratings(stage) for stage in Stage]
    assert [films(ratings.history) for ratings in stages] == ["eda", "edca", "ebdca"]
    assert [films(ratings.held_out) for ratings in stages] == ["c", "b", ""]
