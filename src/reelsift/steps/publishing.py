"""Seal a run's draft as a release, and make it live unless something speaks against that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from typing import Any

from reelsift import drift
from reelsift.errors import RefusedError
from reelsift.files import write_text
from reelsift.releases.release import Release, seal
from reelsift.releases.store import Store
from reelsift.reports import page
from reelsift.runs import Run, now
from reelsift.settings.pipelines import Settings
from reelsift.steps.lifecycle import EndedEarly, Step

LIBRARIES = ("reelsift", "apache-airflow", "great-expectations", "pyspark", "numba", "numpy")
RECORDED = ("started", "source", "fingerprint", "settings", "data", "description", "metrics")

Arrivals = Callable[[Release], drift.Histogram]


def publish(run: Run, arrivals: Arrivals, verify: Step) -> None:
    """`arrivals` counts, by rating or label, the rows that a release was not trained on.

    A retry picks up wherever the last try stopped, so a run makes one release at most.
    """
    store = Store(run.workspace.releases(run.pipeline.name))
    release = release_id(run)
    if release not in store.ids():
        verify(run)
    with _compared_and_locked(run, store, arrivals):
        status, message = _verdict(run, store, release)
        run.note(status=status, message=message, release=release)
        if release not in store.ids():
            write_text(run.draft / "report.html", page.render(run, alone=True))
            seal(run.draft, _manifest(run, held=None if status == "published" else message))
            store.add(run.draft, release)
        if status == "published":
            store.promote(release)
        store.prune()
    if status == "refused":
        raise RefusedError(message)
    if status == "held":
        raise EndedEarly(status, message)


def release_id(run: Run) -> str:
    """Ids sort as their runs began. The mark goes wherever the id does, into exports too."""
    mark = "-simulated" if run.facts["sample"] else ""
    began = datetime.fromisoformat(run.facts["started"])
    return f"{began:%Y%m%d-%H%M%S}-{began.microsecond // 1000:03}{run.name[-3:]}{mark}"


@contextmanager
def _compared_and_locked(run: Run, store: Store, arrivals: Arrivals) -> Iterator[None]:
    """Comparing is too slow to keep a rollback waiting, so do it again if the pointer moved."""
    while True:
        live = store.pointer().release
        if live != release_id(run):
            run.note(drift=_compare(run, store.sound_live(), arrivals))
        with store.lock:
            if store.pointer().release == live:
                yield
                return


def _compare(run: Run, live: Release | None, arrivals: Arrivals) -> dict[str, Any]:
    def skipped(because: str) -> dict[str, Any]:
        return {"skipped": f"Not compared with a live release, as {because}.", "findings": []}

    facts = run.facts
    if not live:
        return skipped("there is none to read")
    if facts["sample"] or live.sample:
        return skipped("one of the two comes from the sample")
    if facts["source"]["kind"] == "catalogue":
        return skipped("this one comes from a catalogue edition")
    findings = [
        *drift.losses(facts["data"], live.manifest["data"]),
        drift.shift(arrivals(live), live.manifest["description"]["histogram"]),
    ]
    return {"skipped": None, "findings": list(map(asdict, findings))}


def _verdict(run: Run, store: Store, release: str) -> tuple[str, str]:
    facts = run.facts
    promote = f"reelsift promote {run.pipeline.name} {release}"
    alarms = [each["sentence"] for each in facts["drift"]["findings"] if not each["passed"]]
    if reason := _reason_to_hold(run, store):
        held = f"Release {release} is held, as {reason}."
        return "held", " ".join([held, *alarms, f"To make it live: {promote}"])
    if alarms:
        return "refused", " ".join([*alarms, f"Check the feed, or accept the change: {promote}"])
    remarks = [each["sentence"] for each in facts.get("gate", []) if each["verdict"] == "too few"]
    remarks += facts.get("remarks", [])
    if set_aside := facts.get("set_aside"):
        remarks.append(f"Rows set aside: {set_aside:,}, listed in {run.rejected}.")
    if facts["drift"]["skipped"] and store.pointer().release:
        remarks.append(facts["drift"]["skipped"])
    return "published", " ".join([f"Release {release} is live.", *remarks])


def _reason_to_hold(run: Run, store: Store) -> str | None:
    live = next((entry for entry in store.listing() if entry["live"]), None)
    if not run.settings(Settings).publish:
        return "publish is off"
    if store.pointer().rolled_back:
        return "there has been a rollback and no promote since"
    if live and run.facts["sample"] and not live["sample"]:
        return "it comes from the sample and the live one from real data"
    if live and live["release"] > release_id(run):
        return "a run that began later is already live"
    return None


def _manifest(run: Run, held: str | None) -> dict[str, Any]:
    facts = run.facts
    return {
        "pipeline": run.pipeline.name,
        "release": release_id(run),
        "created": now(),
        "run": run.name,
        "held": held,
        "notice": run.pipeline.sample_notice if facts["sample"] else None,
        **{name: facts[name] for name in RECORDED},
        "versions": {library: version(library) for library in LIBRARIES},
    }
