"""The baseline: the classic `pyspark.ml` recipe of length, word counts, IDF and Naive Bayes."""

from pyspark.ml import Estimator, Pipeline, PipelineModel, Transformer
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import IDF, CountVectorizer, StopWordsRemover, Tokenizer, VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def train(messages: DataFrame) -> PipelineModel:
    stages: list[Estimator | Transformer] = [
        Tokenizer(inputCol="marked", outputCol="tokens"),
        StopWordsRemover(inputCol="tokens", outputCol="words", locale="en_US"),
        CountVectorizer(inputCol="words", outputCol="counts"),
        IDF(inputCol="counts", outputCol="tf_idf"),
        VectorAssembler(inputCols=["tf_idf", "length"], outputCol="features"),
        NaiveBayes(),
    ]
    return Pipeline(stages=stages).fit(with_inputs(messages))


def predict(model: PipelineModel, messages: DataFrame) -> DataFrame:
    """Add `baseline`, a struct of `log_odds` and `blocked`."""
    log_likelihoods = vector_to_array(F.col("rawPrediction"))
    prediction = F.struct(
        (log_likelihoods[1] - log_likelihoods[0]).alias("log_odds"),
        (F.col("prediction") == 1).alias("blocked"),
    )
    scored = model.transform(with_inputs(messages))
    return scored.select(*messages.columns, prediction.alias("baseline"))


def with_inputs(messages: DataFrame) -> DataFrame:
    return messages.withColumns(
        {
            # An empty vocabulary is an error. A word that all messages hold has an IDF of 0.
            "marked": F.concat("text", F.lit(" <end>")),
            "length": F.length("text"),
            "label": F.col("spam").cast("double"),
        }
    )
