import pytest
from pyspark.ml.classification import NaiveBayes
from pyspark.sql import Window
from pyspark.sql import functions as F

from reelsift.spam import evaluation, naive_bayes
from reelsift.spam.describe import describe
from reelsift.spam.metrics import Confusion
from reelsift.spam.split import split


def confusion(model, test):
    return evaluation.confusion(naive_bayes.predict(model, test), "baseline")


def test_the_recipe_as_usually_taught_hides_its_blocked_ham_behind_a_weighted_f1(collection):
    """It splits by row, and fits vocabulary and IDF on the test rows too."""
    draw = F.pmod(F.xxhash64(F.row_number().over(Window.orderBy("text"))), F.lit(10))
    rows = collection.withColumn("tested", draw < 3).localCheckpoint()
    model = naive_bayes.train(rows)
    training = model.transform(naive_bayes.with_inputs(rows.where("not tested")))
    model.stages[-1] = NaiveBayes().fit(training.select("features", "label"))

    spam = confusion(model, rows.where("tested"))

    ham = Confusion(spam.ham_passed, spam.ham_blocked, spam.spam_missed, spam.spam_caught)
    assert 0.134 * spam.f1 + 0.866 * ham.f1 == pytest.approx(0.92, abs=0.015)
    assert spam.f1 == pytest.approx(0.76, abs=0.04)
    assert spam.metrics()["ham_blocked"] == pytest.approx(0.09, abs=0.02)
    assert describe(collection).mean_length == pytest.approx({"ham": 71.5, "spam": 138.7}, abs=0.05)


def test_the_baseline_fitted_on_training_rows_alone(collection):
    parts = split(collection, test_share=0.3, seed=0).localCheckpoint()

    model = naive_bayes.train(parts.where("part = 'train'"))

    found = confusion(model, parts.where("part = 'test'"))
    assert found.f1 == pytest.approx(0.894, abs=0.005)
    assert found.metrics()["ham_blocked"] == pytest.approx(0.0175, abs=0.002)


def test_texts_made_only_of_stop_words_are_no_error(messages_of):
    messages = messages_of([("ham", "me"), ("ham", "you"), ("spam", "it is"), ("spam", "the")])

    assert len(naive_bayes.predict(naive_bayes.train(messages), messages).collect()) == 4
