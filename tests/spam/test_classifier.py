import random

import numpy as np
import pytest
from pyspark.sql import functions as F

from reelsift.spam import classifier, evaluation
from reelsift.spam.split import split


def unspaced_messages(count, seed):
    """Simulated: runs of Chinese characters, of which spam favours a few."""
    chance = random.Random(seed)
    common = [chr(code) for code in range(0x4E00, 0x4E80)]
    favoured = common + [chr(code) for code in range(0x5000, 0x5010)] * 6
    labels = chance.choices(["ham", "spam"], [4, 1], k=count)
    return [
        (label, "".join(chance.choices(favoured if label == "spam" else common, k=20)))
        for label in labels
    ]


def test_spark_and_classify_give_the_same_verdicts(sample_messages, sample_filter):
    scored = classifier.predict(sample_filter, sample_messages)
    texts, blocked = zip(*scored.select("text", "ours.blocked").collect(), strict=True)

    assert [each["label"] == "spam" for each in sample_filter.classify(texts)] == list(blocked)


def test_many_blocks_and_tasks_learn_the_same_filter_whatever_the_order(messages_of, monkeypatch):
    monkeypatch.setattr(classifier, "BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr(classifier, "BLOCKS_PER_TASK", 3)
    messages = messages_of(unspaced_messages(1500, seed=0))
    labels, texts = zip(*unspaced_messages(500, seed=1), strict=True)

    model = classifier.train(messages.coalesce(1), seed=0)
    again = classifier.train(messages.repartition(8).sortWithinPartitions(F.rand(1)), seed=0)

    np.testing.assert_array_equal(again.weights, model.weights)
    verdicts = [verdict["label"] for verdict in model.classify(texts)]
    assert np.mean(np.array(verdicts) == labels) > 0.98


def test_a_limit_on_blocked_ham_holds_on_new_messages(messages_of):
    def noisy(count, seed):
        pairs = unspaced_messages(count, seed)
        return [("ham" if at % 5 == 0 else label, text) for at, (label, text) in enumerate(pairs)]

    model = classifier.train(messages_of(noisy(2000, seed=0)), seed=0, max_ham_blocked=0.02)

    verdicts = model.classify([text for label, text in noisy(4000, seed=1) if label == "ham"])
    assert np.mean([each["spam_probability"] > 0.5 for each in verdicts]) > 0.04
    assert np.mean([each["label"] == "spam" for each in verdicts]) == pytest.approx(0.02, abs=0.01)


def test_the_filter_is_accurate_on_the_sms_collection(collection):
    parts = split(collection, test_share=0.2, seed=0).localCheckpoint()

    model = classifier.train(parts.where("part = 'train'"), seed=0)

    scored = classifier.predict(model, parts.where("part = 'test'"))
    assert evaluation.confusion(scored, "ours").mcc > 0.94
