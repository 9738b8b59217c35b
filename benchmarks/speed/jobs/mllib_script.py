"""The peer: the plain MLlib script that one would write, given a native BLAS and ample memory."""

import os
import sys
from pathlib import Path

import numpy as np
import psutil
from pyspark.ml.evaluation import RankingEvaluator, RegressionEvaluator
from pyspark.ml.recommendation import ALS, ALSModel
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from benchmarks.speed.meter import phase
from reelsift.spark import java

CORES = os.cpu_count() or 1
FETCHED = 50  # before rated films are taken out: quick, though keen users get short lists


def main(ratings_file: str, folder: str) -> None:
    spark = _session(folder)
    schema = "user int, item int, rating float, timestamp long"
    ratings = spark.read.csv(ratings_file, schema, header=True).drop("timestamp").cache()
    train, test = ratings.randomSplit([0.8, 0.2], seed=0)
    common = {"maxIter": 10, "regParam": 0.1, "seed": 0, "coldStartStrategy": "drop"}
    explicit = ALS(rank=20, **common).setNumBlocks(CORES)
    implicit = ALS(rank=64, implicitPrefs=True, **common).setNumBlocks(CORES)

    rmse = RegressionEvaluator(labelCol="rating").evaluate(explicit.fit(train).transform(test))
    print(f"RMSE {rmse:.3f}, nDCG@10 {_ndcg(_unrated(implicit.fit(train), train), test):.3f}")

    stars = explicit.fit(ratings)
    with phase("implicit fit"):
        taste = implicit.fit(ratings)
    stars.transform(_unrated(taste, ratings)).write.parquet(f"{folder}/lists")

    # For the other measures. This part is not counted in the script's time.
    with phase("top 10"):
        taste.recommendForAllUsers(10).write.format("noop").save(mode="overwrite")
    with phase("factors"):
        for side, factors in {"users": taste.userFactors, "items": taste.itemFactors}.items():
            ids, vectors = factors.toArrow().columns
            np.savez(Path(folder, side), ids=ids.to_numpy(), vectors=np.stack(vectors.to_numpy()))


def _session(folder: str) -> SparkSession:
    java.select()
    os.environ.update(OPENBLAS_NUM_THREADS="1", SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.driver.memory": f"{min(8192, psutil.virtual_memory().total >> 21)}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.sql.shuffle.partitions": 2 * CORES,
        "spark.checkpoint.dir": f"{folder}/checkpoints",
        "spark.ui.enabled": "false",
    }
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    netlib = spark._jvm.dev.ludovic.netlib
    loaded = [str(library.getInstance()) for library in (netlib.blas.BLAS, netlib.lapack.LAPACK)]
    if not all("JNI" in name for name in loaded):
        sys.exit(f"MLlib would be timed without a native BLAS ({loaded}). Install OpenBLAS.")
    return spark


def _unrated(model: ALSModel, rated: DataFrame) -> DataFrame:
    fetched = model.recommendForAllUsers(FETCHED).select("user", F.inline("recommendations"))
    unrated = fetched.join(rated, ["user", "item"], how="left_anti")
    rank = F.row_number().over(Window.partitionBy("user").orderBy(F.desc("rating")))
    return unrated.select("user", "item", rank.alias("rank")).where("rank <= 10")


def _ndcg(picks: DataFrame, test: DataFrame) -> float:
    item = F.col("item").cast("double").alias("item")
    in_order = F.sort_array(F.collect_list(F.struct("rank", item)))["item"]
    lists = picks.groupBy("user").agg(in_order.alias("prediction"))
    likes = test.where("rating >= 4").groupBy("user").agg(F.collect_list(item).alias("label"))
    return RankingEvaluator(metricName="ndcgAtK", k=10).evaluate(lists.join(likes, "user"))
