"""Seal a run's draft as a release, and make it live unless something speaks against that."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reelsift.drift import Changes, Fared, Memory
from reelsift.files import write_text
from reelsift.releases.release import Release, seal
from reelsift.releases.store import Store
from reelsift.reports import page
from reelsift.results import Ending, Result
from reelsift.runs import Run, as_json, now
from reelsift.settings.pipelines import Settings
from reelsift.steps import erasing
from reelsift.steps.checks import Suite, Validated, refusal
from reelsift.steps.fetching import Downloaded

LIBRARIES = ("reelsift", "apache-airflow", "great-expectations", "pyspark", "numba", "numpy")
VERSIONS = {library: version(library) for library in LIBRARIES}  # as imported, even if upgraded


Measuring = Callable[[Path, Release | None, Memory], Changes]  # given the draft's folder


@dataclass(frozen=True)
class Published(Result):
    release: str
    memory: Memory = field(default_factory=Memory)
    not_compared: str | None = None  # why not, if it was not compared with a live release
    live: Fared | None = None


@dataclass(frozen=True)
class Candidate:
    """The run's draft, with the results that its manifest records."""

    run: Run
    settings: Settings
    downloaded: Downloaded
    validated: Validated
    metrics: dict[str, Any]


def publish(candidate: Candidate, measure: Measuring, verify: Callable[[], None]) -> Published:
    """A retry picks up wherever the last try stopped, so a run makes one release at most."""
    run = candidate.run
    store, release = run.releases, run.release_id
    if release not in store.ids():
        verify()
    # Comparing is too slow to keep a rollback waiting, so do it again if the pointer moved.
    while True:
        live = store.pointer().release
        compared = Published(release)
        if live != release:
            draft = store.folder / release if release in store.ids() else run.draft
            compared = _compare(candidate, store.sound_live(), partial(measure, draft))
        with store.lock:
            if store.pointer().release == live:
                return _release(candidate, store, compared)


def _release(candidate: Candidate, store: Store, compared: Published) -> Published:
    run, release = candidate.run, compared.release
    ending = _verdict(candidate, store, compared)
    published = replace(compared, ending=ending)
    goes_live = ending.status == "published"
    if release not in store.ids():
        erasing.from_draft(run)
        record = replace(run.record, ending=ending, release=release)
        write_text(run.draft / "report.html", page.for_release(run, record, as_json(published)))
        seal(
            run.draft,
            _manifest(candidate, compared.memory, held=None if goes_live else ending.message),
        )
        store.add(run.draft, release)
    if goes_live:
        store.promote(release)
    store.prune()
    return published


def _compare(
    candidate: Candidate, live: Release | None, measure: Callable[..., Changes]
) -> Published:
    run, because = candidate.run, _reason_not_to_compare(candidate, live)
    live = None if because else live
    memory = Memory(**live.manifest.get("memory", {})) if live else Memory()
    changes, suite = measure(live, memory), Suite(run, f"{run.pipeline.name}_changes")
    checks, alarms = suite.checks_on(changes.measures)
    return Published(
        run.release_id,
        memory.after(changes, alarms),
        because and f"Not compared with a live release, as {because}.",
        changes.live,
        checks={suite.name: checks} if checks else {},
        ending=refusal(checks, "refused"),
    )


def _reason_not_to_compare(candidate: Candidate, live: Release | None) -> str | None:
    if not live:
        return "there is none to read"
    if candidate.run.is_sample or live.sample:
        return "one of the two comes from the sample"
    if candidate.downloaded.source.kind == "catalogue":
        return "this one comes from a catalogue edition"
    return None


def _verdict(candidate: Candidate, store: Store, compared: Published) -> Ending:
    release = compared.release
    promote = store.command("promote", release)
    alarms = [compared.ending.message] if compared.ending else []
    if reason := _reason_to_hold(candidate, store):
        held = f"Release {release} is held, as {reason}."
        return Ending("held", " ".join([held, *alarms, f"To make it live: {promote}"]))
    if alarms:
        remedy = f"If the change is right, accept it: {promote}"
        return Ending("refused", " ".join([*alarms, remedy]))
    remark = compared.not_compared if store.pointer().release else None
    return Ending("published", " ".join(filter(None, [f"Release {release} is live.", remark])))


def _reason_to_hold(candidate: Candidate, store: Store) -> str | None:
    live = next((entry for entry in store.listing() if entry["live"]), None)
    if not candidate.settings.publish:
        return "publish is off"
    if store.pointer().rolled_back:
        return "there has been a rollback and no promote since"
    if live and candidate.run.is_sample and not live["sample"]:
        return "it comes from the sample and the live one from real data"
    if live and live["release"] > candidate.run.release_id:
        return "a run that began later is already live"
    return None


def _manifest(candidate: Candidate, memory: Memory, held: str | None) -> dict[str, Any]:
    run = candidate.run
    return {
        "pipeline": run.pipeline.name,
        "release": run.release_id,
        "created": now(),
        "run": run.name,
        "held": held,
        "notice": run.pipeline.sample_notice if run.is_sample else None,
        "started": run.record.started,
        "source": asdict(candidate.downloaded.source),
        "fingerprint": candidate.downloaded.fingerprint,
        "erasures": candidate.downloaded.erasures,
        "settings": candidate.settings.model_dump(mode="json"),
        "data": candidate.validated.data,
        "description": candidate.validated.description,
        "metrics": candidate.metrics,
        "split": run.latest("split"),
        "memory": asdict(memory),
        "warnings": run.warnings,
        "versions": VERSIONS,
    }
