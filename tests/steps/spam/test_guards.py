"""A broken feed never replaces a good filter."""

import random
import shutil

import pytest

from reelsift import bundle
from reelsift.files import read_json
from reelsift.releases.store import Store
from reelsift.spam.filter import Filter
from tests.driving import run_spam
from tests.movies.making import write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("spark")]

WORDS = {
    "spam": "win free prize cash claim urgent bonus offer voucher winner reward jackpot",
    "ham": "lunch home later meeting sorry dinner train walk film tomorrow mum garden",
}
OTHER = {"spam": "ham", "ham": "spam"}
RULES = {
    rule["description"]: rule["kwargs"]["column"]
    for rule in read_json(bundle.SUITES / "spam_changes.json")["expectations"]
}


def simulated(spam, ham, seed):
    draw = random.Random(seed)
    labels = ["spam"] * spam + ["ham"] * ham
    return [(label, " ".join(draw.choices(WORDS[label].split(), k=8))) for label in labels]


def flipped(rows):
    return [(OTHER[label], text) for label, text in rows]


OLD, NEW = simulated(500, 500, seed=0), simulated(60, 60, seed=1)
BROKEN = {
    "relabelled": flipped(OLD + NEW),
    "spam_lost": OLD[480:] + NEW,
    "ham_lost": OLD[:700] + NEW,
    "new_labels": OLD + simulated(0, 100, seed=2),
    "live_filter_errs": OLD + flipped(NEW[30:90]),
}


def run_on(folder, rows, **options):
    source = write(folder / "messages.csv", ["label", "text"], rows)
    return run_spam(folder / "workspace", source, **options)


def alarms(run):
    checks = run.results["publish"].checks["spam_changes"]
    return {RULES[check.rule]: check for check in checks if not check.passed}


@pytest.fixture(scope="module")
def first(spark, tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("feed"), OLD)


@pytest.fixture
def folder(first, tmp_path):
    shutil.copytree(first.workspace.root, tmp_path / "workspace")
    return tmp_path


def test_every_rule_has_a_case_here():
    assert {*BROKEN, "rows_lost_lately", "filter_behind_live"} == set(RULES.values())


@pytest.mark.parametrize("rule", BROKEN)
def test_a_broken_feed_leaves_the_live_filter_alone(first, folder, rule):
    run = run_on(folder, BROKEN[rule])

    assert rule in alarms(run)
    assert Store(run.workspace.releases("spam")).live_id() == first.summary()["release"]
    assert "prize" not in run.run.report.read_text()


def test_growth_goes_live_and_slow_loss_does_not(folder):
    grown, shrunk = run_on(folder, OLD[45:] + NEW), run_on(folder, OLD[95:] + NEW)

    assert grown.summary()["status"] == "published"
    assert (grown.summary()["live"]["rows"], grown.summary()["live"]["score"]) == (120, 1)
    assert list(alarms(shrunk)) == ["rows_lost_lately"]


def test_a_filter_that_is_worse_than_the_live_one_is_refused(folder):
    run = run_on(folder, OLD + simulated(150, 150, seed=3), until="refit")
    gated = Filter.open(run.results["train_classifier"].folder)
    Filter(gated.idf, -gated.weights, 0.5).save(run.results["train_classifier"].folder)

    assert list(alarms(run.until())) == ["filter_behind_live"]
