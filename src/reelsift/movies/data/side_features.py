"""One-hot features of users and items, from whatever the source tells of them."""

from collections.abc import Sequence

from pyspark.ml import Pipeline
from pyspark.ml.feature import CountVectorizer, OneHotEncoder, StringIndexer, VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

# A column with more categories than this is a name or an id, and would only widen every row.
MOST_CATEGORIES = 100


def of_users(users: DataFrame) -> DataFrame | None:
    banded = users.withColumn("age_band", F.floor(F.col("age") / 10))
    return one_hot(banded, "user_id", ["age_band", "sex", "occupation"])


def of_items(items: DataFrame) -> DataFrame | None:
    dated = items.withColumn("decade", F.floor(F.col("year") / 10))
    described = dated.withColumnRenamed("features", "attributes")  # the encoder writes `features`
    return one_hot(described, "item_id", ["decade"], ["genres", "attributes"])


def one_hot(
    table: DataFrame, id_column: str, categorical: Sequence[str], lists: Sequence[str] = ()
) -> DataFrame | None:
    """`id_column` and `features`, or None if no column tells one row from another."""
    [varied] = table.agg(
        *(F.size(F.collect_set(c)).between(2, MOST_CATEGORIES).alias(c) for c in categorical),
        *((F.count_if(F.size(c) > 0) > 0).alias(c) for c in lists),
    ).collect()
    categorical, lists = ([c for c in columns if varied[c]] for columns in (categorical, lists))
    if not categorical and not lists:
        return None
    for column in lists:
        table = table.withColumn(column, F.coalesce(column, F.array()))
    encoded = encoder(categorical, lists).fit(table).transform(table)
    return encoded.select(
        id_column, vector_to_array(F.col("features"), "float32").alias("features")
    )


def encoder(categorical: Sequence[str], lists: Sequence[str] = ()) -> Pipeline:
    """A pipeline that writes `features`. Missing and unseen categories encode as all zeros."""
    indexes = [f"{column}_index" for column in categorical]
    vectors = [f"{column}_vector" for column in (*categorical, *lists)]
    stages: list = [
        CountVectorizer(
            inputCol=column, outputCol=f"{column}_vector", binary=True, vocabSize=MOST_CATEGORIES
        )
        for column in lists
    ]
    if categorical:
        stages += [
            StringIndexer(inputCols=list(categorical), outputCols=indexes, handleInvalid="keep"),
            OneHotEncoder(inputCols=indexes, outputCols=vectors[: len(indexes)]),
        ]
    return Pipeline(stages=[*stages, VectorAssembler(inputCols=vectors, outputCol="features")])
