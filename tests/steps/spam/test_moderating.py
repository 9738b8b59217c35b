"""The moderator's loop: find wrong labels, choose a threshold, and correct the filter."""

import csv
import random

import pytest

from reelsift import api
from reelsift.errors import UsageError
from tests.driving import as_json, run_spam
from tests.steps.spam.test_steps import SAMPLE, SECRET, files_holding

OTHER = {"spam": "ham", "ham": "spam"}
FLIPPED = sorted(random.Random(0).sample(range(len(SAMPLE)), 8))
NOISY = [(OTHER[row[0]], row[1]) if at in FLIPPED else row for at, row in enumerate(SAMPLE)]


def write(path, rows, header=("label", "text")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return str(path)


def mistakes(driven):
    with driven.run.mistakes.open() as file:
        return list(csv.DictReader(file))


def labels(workspace, texts, **options):
    return [verdict["label"] for verdict in api.Spam(workspace).classify(texts, **options)]


@pytest.fixture(scope="module")
def noisy(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("noisy")
    return run_spam(folder / "workspace", write(folder / "feed.csv", NOISY))


def test_wrong_labels_lead_the_mistakes_whichever_side_of_the_split_they_fell(noisy):
    listed, confusion = mistakes(noisy), noisy.results["evaluate"].confusion

    first = {int(row["line"]) - 2 for row in listed[: len(FLIPPED) + 2]}
    assert len(first.intersection(FLIPPED)) >= len(FLIPPED) - 2
    assert all(row["label"] == NOISY[int(row["line"]) - 2][0] != row["verdict"] for row in listed)
    sureness = [abs(float(row["spam_probability"]) - 0.5) for row in listed]
    assert sureness == sorted(sureness, reverse=True)
    tested = [row for row in listed if row["part"] == "test"]
    assert len(listed) > len(tested) == confusion["spam_missed"] + confusion["ham_blocked"]
    assert 'href="mistakes.csv"' in noisy.run.report.read_text()


def test_the_table_of_thresholds_trades_ham_blocked_for_spam_missed(noisy):
    evaluated = noisy.results["evaluate"]
    blocked, missed = (
        [row[name] for row in evaluated.thresholds] for name in ("ham_blocked", "spam_missed")
    )

    assert {"threshold": 0.5, **evaluated.confusion} in evaluated.thresholds
    assert (blocked, missed) == (sorted(blocked, reverse=True), sorted(missed))
    assert blocked[0] > blocked[-1]
    assert missed[0] < missed[-1]


def test_a_threshold_moves_the_verdict_without_retraining(noisy):
    workspace, text = noisy.workspace.root, "Claim your FREE prize now"
    [verdict] = api.Spam(workspace).classify(text)
    chance = verdict["spam_probability"]

    assert labels(workspace, text, threshold=chance - 1e-6) == ["spam"]
    assert as_json(workspace, "classify", text, "--threshold", chance) == [
        verdict | {"label": "ham"}
    ]
    for wrong in (-0.1, 50, float("nan"), "high"):
        with pytest.raises(UsageError, match="from 0 to 1"):
            labels(workspace, text, threshold=wrong)


def test_every_correction_holds_from_the_next_release_on(spark, tmp_path):
    workspace = tmp_path / "workspace"
    source = write(tmp_path / "feed.csv", SAMPLE * 5, header=("kind of thing", "what it said"))
    settings = {"label_column": "kind of thing", "text_column": "what it said"}
    settings["corrections"] = write(tmp_path / "fixes.csv", [])
    assert run_spam(workspace, source, **settings).summary()["status"] == "published"
    # All one way, and in another case: as new rows of the feed, these would be refused.
    spam = [text.upper() for label, text in SAMPLE if label == "spam"][:20]
    assert set(labels(workspace, spam)) == {"spam"}
    rows = [("ham", SECRET), *(("ham", text) for text in spam), ("spam", SECRET)]
    write(tmp_path / "fixes.csv", rows)

    driven = run_spam(workspace, source, **settings)

    assert driven.summary()["status"] == "published", driven.summary()["message"]
    for threshold in (None, 0, 1):
        assert labels(workspace, [*spam, SECRET], threshold=threshold) == ["ham"] * 20 + ["spam"]
    explained = api.Spam(workspace).classify([SECRET, "Lunch?"], explain=True)
    assert [verdict["corrected"] for verdict in explained] == [True, False]
    validated = driven.results["validate_values"]
    assert validated.data["rows"] == 5 * len(SAMPLE) + 1
    assert (validated.description["corrected"], validated.description["conflicts"]) == (21, 0)
    named = {(SAMPLE * 5)[int(row["line"]) - 2][1].upper() for row in mistakes(driven)}
    assert named.isdisjoint(spam)
    assert not files_holding("zanzibar", driven.run)
    assert run_spam(workspace, source, **settings).summary()["status"] == "unchanged"


def test_an_unusable_correction_stops_the_run_at_its_line(spark, tmp_path):
    fixes = write(tmp_path / "fixes.csv", [("ham", "Lunch?"), ("hma", SECRET)])

    driven = run_spam(tmp_path / "w", write(tmp_path / "feed.csv", SAMPLE), corrections=fixes)

    assert driven.summary()["status"] == "invalid"
    assert "line 3 of corrections/fixes.csv" in driven.summary()["message"]
    assert not files_holding("zanzibar", driven.run)
