"""The spam pipeline's steps, one after another, without Airflow."""

import csv
import json
import random
from dataclasses import replace

import numpy as np
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
import pytest

from reelsift import api, bundle
from reelsift.errors import InvalidDataError, RefusedError
from reelsift.pipelines import SPAM
from reelsift.runs import Run, now
from reelsift.spam.filter import Filter
from reelsift.steps import closing, fetching, gating, lifecycle
from reelsift.steps.spam import data, models, publishing
from reelsift.workspace import Workspace

CHECKING = [fetching.unzip, data.load, data.validate_schema, data.cast, data.validate_values]
TRAINING = [data.split, models.train_naive_bayes, models.train_classifier]
JUDGING = [models.evaluate, gating.gate]
SECRET = "meet me behind the zanzibar"

with (bundle.DATASETS / "sample-messages.csv").open(encoding="utf-8", newline="") as file:
    SAMPLE = list(csv.reader(file))[1:]


@pytest.fixture
def start(spark, tmp_path):
    """Begin a run on (label, text) rows."""

    def begin(rows, **settings):
        source = tmp_path / "messages.csv"
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("label", "text"), *rows])
        run = Run.of(Workspace.at(tmp_path / "work space").create(), SPAM, now())
        run.note(started=now())
        fetching.download(run, {"source": str(source), **settings})
        return run

    return begin


def perform(run, *steps):
    for step in steps:
        lifecycle.perform(run, step.__name__, step)


def files_holding(word, run):
    """Of all that a finished run leaves in the workspace."""
    closing.finish(run)

    def content(path):
        if path.suffix == ".parquet":
            return json.dumps(pq.read_table(path).to_pydict()).encode()
        return path.read_bytes()

    files = [path for path in run.workspace.root.rglob("*") if path.is_file()]
    return [path for path in files if word.encode() in content(path)]


def test_a_filter_is_published_with_bad_rows_set_aside_and_no_text_kept(start):
    run = start([*SAMPLE, ("ham", SECRET), (SECRET, "ham"), ("spam", " ")], max_bad_share=0.01)

    perform(run, *CHECKING, *TRAINING, *JUDGING, models.refit, publishing.publish)

    assert run.facts["data"] == {"rows": 301, "ham": 215, "spam": 86}
    assert arrow_csv.read_csv(run.rejected)["line"].to_pylist() == [303, 304]
    assert sum(run.facts["confusion"].values()) == run.facts["split"]["sizes"]["test"]
    verdicts = api.Spam(run.workspace).classify(["Claim your FREE prize now", "See you at home"])
    assert [verdict["label"] for verdict in verdicts] == ["spam", "ham"]
    assert not files_holding("zanzibar", run)


def test_a_message_in_the_label_field_is_reported_by_its_line_alone(start):
    run = start([*SAMPLE[:40], (SECRET, "ham")])

    with pytest.raises(InvalidDataError, match=r"Every label means spam.*line 42 of messages\.csv"):
        perform(run, *CHECKING)

    assert not files_holding("zanzibar", run)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row for row in SAMPLE if row[0] == "ham"], "two classes, spam and ham” failed: found 1"),
        ([("ham", "hello"), ("spam", "hello")] * 20, "Too few different ham messages"),
    ],
    ids=["one class", "all texts the same"],
)
def test_data_with_nothing_to_learn_is_refused_before_training(start, rows, cause):
    with pytest.raises(InvalidDataError, match=cause):
        perform(start(rows), *CHECKING, data.split)


def test_a_dozen_messages_give_a_filter_and_say_that_they_are_too_few_to_judge_it(start):
    spam = [("spam", f"WIN a free {prize}! Call 07700 900123") for prize in ("car", "tv", "hat")]
    run = start([row for row in SAMPLE if row[0] == "ham"][:9] + spam)

    perform(run, *CHECKING, *TRAINING, *JUDGING)

    assert {each["verdict"] for each in run.facts["gate"]} == {"too few"}


def test_the_gate_refuses_a_filter_trained_on_shuffled_labels(start):
    labels, texts = zip(*SAMPLE, strict=True)
    run = start(zip(random.Random(0).sample(labels, len(labels)), texts, strict=True))
    perform(run, *CHECKING, *TRAINING)

    with pytest.raises(RefusedError, match="for chance"):
        perform(run, *JUDGING)


def test_a_filter_that_always_says_ham_passes_neither_the_gate_nor_publishing(start):
    run = start(SAMPLE)
    perform(run, *CHECKING, *TRAINING, *JUDGING)
    sound = Filter.open(run.data / "candidate")
    always_ham = replace(sound, weights=np.append(0 * sound.weights[:-1], -2))

    always_ham.save(run.draft)
    with pytest.raises(RefusedError, match=r"refitted on all rows has a spam F1 of 0\.000"):
        publishing.publish(run)

    always_ham.save(run.data / "candidate")
    with pytest.raises(RefusedError, match=r"F1 is 0\.000 against .* for chance"):
        perform(run, *JUDGING)
