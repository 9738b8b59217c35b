"""Publishing needs no Spark, so these runs are filled in directly."""

import itertools
import multiprocessing
import os
import re
import shlex
import sys
from functools import partial

import pytest

from reelsift.drift import Changes, Measure
from reelsift.gate import Comparison
from reelsift.pipelines import SPAM
from reelsift.releases.release import Release
from reelsift.releases.store import KEEP_NEWEST, Store
from reelsift.reports.tense import in_the_past
from reelsift.runs import TaskRecord, as_json, now
from reelsift.settings.pipelines import SpamSettings
from reelsift.steps import closing, gating, lifecycle, publishing
from reelsift.steps.checks import Validated
from reelsift.steps.fetching import Downloaded, Source
from reelsift.steps.publishing import Candidate
from tests.driving import start

FORK = multiprocessing.get_context("fork")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "releases" / "spam")


def drafted(workspace, *, kind="path", rows=1000, **settings):
    run = start(workspace, SPAM)
    run.draft.mkdir(parents=True)
    (run.draft / "model").write_text(run.name)
    classes = {"ham": rows * 9 // 10, "spam": rows // 10}
    source = Source("messages.csv", kind, "0" * 64, 1, now())
    downloaded = Downloaded(run.data, source, settings, [], run.name, None)
    run.store("download", TaskRecord(result=as_json(downloaded)))
    validated = Validated(run.data, data={"rows": rows}, description={"histogram": classes})
    return Candidate(run, SpamSettings(**settings), downloaded, validated, metrics={})


def ham_lost(candidate, draft, live, memory):
    assert (draft / "model").exists()
    before = live.manifest["data"]["rows"] if live else 0
    lost = before - candidate.validated.data["rows"]
    return Changes({"ham_lost": Measure.share(lost, before, "rows") if lost > 0 else None})


def publish(candidate):
    def publish():
        return publishing.publish(candidate, partial(ham_lost, candidate), verify=lambda: None)

    ending = lifecycle.perform(candidate.run, publish)
    return vars(ending) | {"release": candidate.run.release_id}


@pytest.mark.parametrize(
    ("draft", "status", "said"),
    [
        ({"rows": 1200}, "published", "is live"),
        ({"rows": 500}, "refused", "500 of 1,000 rows"),
        ({"rows": 500, "kind": "catalogue"}, "published", "catalogue edition"),
        ({"kind": "sample"}, "held", "from the sample"),
        ({"publish": False}, "held", "publish is off"),
    ],
)
def test_what_goes_live_after_a_real_release(tmp_path, store, draft, status, said):
    first = publish(drafted(tmp_path))

    second = publish(drafted(tmp_path, **draft))

    assert second["status"] == status
    assert said in second["message"]
    assert store.live().id == (second if status == "published" else first)["release"]
    assert len(store.ids()) == 2
    assert store.listing()[0]["state"] == {"published": "live"}.get(status, status)
    later = in_the_past(second["message"])
    assert not re.search(r"is (live|held|off)|comes from the sample and|reelsift promote", later)
    assert later.endswith(".")
    if status != "published":
        command = shlex.split(second["message"].rpartition(": ")[2])
        assert command[3:] == [second["release"], "--workspace", str(tmp_path)]


def test_promote_accepts_a_refused_change_once(tmp_path, store):
    publish(drafted(tmp_path))
    store.promote(publish(drafted(tmp_path, rows=500))["release"])

    assert publish(drafted(tmp_path, rows=510))["status"] == "published"
    assert publish(drafted(tmp_path, rows=200))["status"] == "refused"


def test_runs_are_held_from_a_rollback_until_a_promote(tmp_path, store):
    publish(drafted(tmp_path))
    publish(drafted(tmp_path))
    underway = drafted(tmp_path)
    store.rollback()

    held = publish(underway)
    store.promote(held["release"])

    assert (held["status"], publish(drafted(tmp_path))["status"]) == ("held", "published")


def test_a_slow_run_does_not_replace_one_that_began_later(tmp_path):
    slow, quick = drafted(tmp_path), drafted(tmp_path)
    slow.run.update(started="2020-01-01T00:00:00+00:00")

    assert [publish(quick)["status"], publish(slow)["status"]] == ["published", "held"]


def test_a_release_that_goes_live_meanwhile_is_compared_with_too(tmp_path):
    publish(drafted(tmp_path))
    meanwhile, run = [drafted(tmp_path, rows=5000)], drafted(tmp_path)
    run.run.update(started="2100-01-01T00:00:00+00:00")

    def measure(*given):
        while meanwhile:
            publish(meanwhile.pop())
        return ham_lost(run, *given)

    assert "4,000 of 5,000 rows" in publishing.publish(run, measure, lambda: None).ending.message


def test_a_damaged_live_release_is_replaced(tmp_path, store):
    publish(drafted(tmp_path))
    (store.live().folder / "model").unlink()

    assert publish(drafted(tmp_path))["release"] == store.live().id


def test_runs_at_once_leave_the_latest_live(tmp_path, store):
    runs = [drafted(tmp_path) for _ in range(4)]
    publishers = [FORK.Process(target=publish, args=[run]) for run in runs]

    for publisher in publishers:
        publisher.start()
    for publisher in publishers:
        publisher.join()

    assert len(store.ids()) == 4
    assert store.live().id == max(each.run.release_id for each in runs)


def publish_and_die(run, at):
    """Die outright, just before the `at`-th change to the file system."""
    changes = itertools.count()

    def die(event, _):
        if event in ("os.rename", "os.remove", "os.rmdir") and next(changes) == at:
            os._exit(9)

    sys.addaudithook(die)
    publish(run)


@pytest.mark.parametrize("retried", [True, False])
def test_a_kill_at_any_point_of_publishing_loses_nothing(tmp_path, store, retried):
    for _ in range(KEEP_NEWEST):
        publish(drafted(tmp_path))

    for point in itertools.count():
        before, run = store.live().id, drafted(tmp_path)
        victim = FORK.Process(target=publish_and_die, args=[run, point])
        victim.start()
        victim.join()
        if victim.exitcode == 0:
            break
        ours = run.run.release_id
        assert store.live().id in (before, ours)
        assert all(Release.open(store.folder / release) for release in store.ids())

        if retried:
            assert publish(run)["release"] == store.live().id == ours
        assert (closing.finish(run.run).status == "published") == (store.live().id == ours)
        assert publish(drafted(tmp_path))["status"] == "published"

    assert point > 8


def test_the_gate_stops_a_model_that_is_worse_beyond_noise():
    worse = Comparison("nDCG@10", "most-popular", 0.1, 0.2, -0.2, -0.05, 500, "users")

    ending = gating.gate(gating.Evaluated({}, [worse])).ending

    assert ending.status == "refused"
    assert "0.100 against 0.200" in ending.message
