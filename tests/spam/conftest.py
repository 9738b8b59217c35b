import csv

import pytest

from reelsift import bundle
from reelsift.spam import cast, classifier


@pytest.fixture(scope="session")
def messages_of(spark):
    """Make the table that the models learn from, out of (label, text) pairs."""

    def make(pairs):
        loaded = spark.createDataFrame(
            [("messages.csv", line, *pair, None) for line, pair in enumerate(pairs, 1)],
            "file string, line long, label string, text string, fault string",
        )
        return cast.labelled(cast.cast(loaded, ["spam"], ["ham"])).localCheckpoint()

    return make


@pytest.fixture(scope="session")
def sample():
    with (bundle.DATASETS / "sample-messages.csv").open(encoding="utf-8", newline="") as file:
        return [(row["label"], row["text"]) for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def sample_messages(messages_of, sample):
    return messages_of(sample)


@pytest.fixture(scope="session")
def sample_filter(sample_messages):
    return classifier.train(sample_messages, seed=0)


@pytest.fixture(scope="session")
def collection(real_data, messages_of):
    lines = (real_data / "sms" / "SMSSpamCollection").read_bytes().splitlines()
    return messages_of([line.decode().split("\t", 1) for line in lines])
