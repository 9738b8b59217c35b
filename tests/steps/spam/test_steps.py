"""The spam pipeline's steps, one after another, without Airflow."""

import csv
import json
import random
import re
from dataclasses import replace

import numpy as np
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
import pytest

from reelsift import api, bundle
from reelsift.spam.filter import Filter
from reelsift.steps import closing
from tests.driving import run_spam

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
        return run_spam(tmp_path / "work space", source, until="download", **settings)

    return begin


def assert_ended(driven, status, pattern):
    assert driven.summary()["status"] == status
    assert re.search(pattern, driven.summary()["message"])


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
    rows = [*SAMPLE, ("ham", SECRET), (SECRET, "ham"), ("spam", " ")]

    driven = start(rows, max_bad_share=0.01).until()

    run, results = driven.run, driven.results
    assert results["validate_values"].data == {"rows": 301, "ham": 215, "spam": 86}
    assert arrow_csv.read_csv(run.rejected)["line"].to_pylist() == [303, 304]
    assert sum(results["evaluate"].confusion.values()) == results["split"].sizes["test"]
    verdicts = api.Spam(run.workspace).classify(["Claim your FREE prize now", "See you at home"])
    assert [verdict["label"] for verdict in verdicts] == ["spam", "ham"]
    assert not files_holding("zanzibar", run)


def test_a_message_in_the_label_field_is_reported_by_its_line_alone(start):
    driven = start([*SAMPLE[:40], (SECRET, "ham")]).until()

    assert_ended(driven, "invalid", r"Every label means spam.*line 42 of messages\.csv")
    assert not files_holding("zanzibar", driven.run)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row for row in SAMPLE if row[0] == "ham"], "two classes, spam and ham” failed: found 1"),
        ([("ham", "hello"), ("spam", "hello")] * 20, "Too few different ham messages"),
    ],
    ids=["one class", "all texts the same"],
)
def test_data_with_nothing_to_learn_is_refused_before_training(start, rows, cause):
    assert_ended(start(rows).until("split"), "invalid", cause)


def test_a_dozen_messages_give_a_filter_and_say_that_they_are_too_few_to_judge_it(start):
    spam = [("spam", f"WIN a free {prize}! Call 07700 900123") for prize in ("car", "tv", "hat")]

    driven = start([row for row in SAMPLE if row[0] == "ham"][:9] + spam).until("gate")

    assert {each.verdict for each in driven.results["gate"].findings} == {"too few"}
    assert "too few to tell" in driven.summary()["warnings"][0]


def test_the_gate_refuses_a_filter_trained_on_shuffled_labels(start):
    labels, texts = zip(*SAMPLE, strict=True)
    driven = start(zip(random.Random(0).sample(labels, len(labels)), texts, strict=True))

    assert_ended(driven.until("gate"), "refused", "for chance")


def test_a_filter_that_always_says_ham_passes_neither_the_gate_nor_publishing(start):
    driven = start(SAMPLE).until("refit")
    gated = driven.results["train_classifier"].folder
    sound = Filter.open(gated)
    always_ham = replace(sound, weights=np.append(0 * sound.weights[:-1], -2))

    always_ham.save(driven.results["refit"].folder)
    assert not driven.do("publish")
    assert "on all rows has a spam F1 of 0.000" in driven.run.tasks["publish"].ending.message

    always_ham.save(gated)
    assert (driven.do("evaluate"), driven.do("gate")) == (True, False)
    assert re.search(r"F1 is 0\.000 against .* for chance", driven.results["gate"].ending.message)
