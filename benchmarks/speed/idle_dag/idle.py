"""The peer of a DAG run: as many tasks in the same shape, that each start Spark and count a row."""

import os

from airflow.sdk import chain, dag, task


@task(do_xcom_push=False)
def count() -> None:
    from pyspark.sql import SparkSession

    from reelsift.spark import java

    java.select()
    spark = (
        SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
    )
    spark.range(1).count()


@dag(schedule=None, is_paused_upon_creation=False)
def idle() -> None:
    first, second, *others = (count() for _ in range(int(os.environ["IDLE_TASKS"])))
    chain([first, second], *others)  # two run at once, as the two models train


idle()
