"""Settle a run's settings, take its own copy of the source, and unzip it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from reelsift.releases.store import Store
from reelsift.runs import Run, now
from reelsift.settings import deployment
from reelsift.settings.pipelines import Settings
from reelsift.sources.fetch import archive, catalogue
from reelsift.sources.fetch import download as downloading
from reelsift.steps import closing, freshness
from reelsift.steps.lifecycle import EndedEarly, progress

# These say where the data is and what to do with the result. They shape no model.
NOT_IN_FINGERPRINT = {"source", "sha256", "publish", "force", "max_data_age"}


def download(run: Run, own_settings: Mapping[str, Any]) -> None:
    closing.tidy(run)
    settings = deployment.resolve(run.workspace, run.pipeline, own_settings)
    # Only this step sees the source in full: a URL's query may be a secret.
    shown = settings.model_dump(mode="json") | {"source": downloading.shown(settings.source)}
    run.note(settings=shown, chosen=sorted(settings.model_fields_set))
    if edition := catalogue.editions(run.pipeline.name).get(settings.source):
        run.assume(edition.settings)

    shutil.rmtree(run.data, ignore_errors=True)
    fetched = downloading.fetch(
        settings.source,
        run.pipeline.name,
        run.data,
        run.workspace.downloads,
        sha256=settings.sha256,
        progress=_every_tenth(),
    )
    run.note(
        source={name: getattr(fetched, name) for name in ("label", "kind", "sha256", "size")},
        downloaded=now(),
        sample=fetched.kind == "sample",
        fetched=str(fetched.path.relative_to(run.data)),
    )
    run.note(fingerprint=_fingerprint(run))
    _end_if_unchanged(run, settings)


def unzip(run: Run) -> None:
    unpacked = archive.unpack(run.data / run.facts["fetched"], run.data)
    run.note(unpacked=str(unpacked.relative_to(run.data)))


def _end_if_unchanged(run: Run, settings: Settings) -> None:
    live = Store(run.workspace.releases(run.pipeline.name)).sound_live()
    freshness.check_source(run, live)
    if not live or settings.force or run.facts.get("stop_after"):
        return
    if live.manifest["fingerprint"] == run.facts["fingerprint"]:
        run.note(
            release=live.id, **{k: live.manifest[k] for k in ("data", "description", "metrics")}
        )
        raise EndedEarly(
            "unchanged",
            f"Source, settings, suites and version are those of the live release {live.id}. "
            "Set force=true to train anyway.",
        )


def _fingerprint(run: Run) -> str:
    facts = run.facts
    ingredients = [
        facts["source"]["sha256"],
        facts["sample"],
        {
            name: value
            for name, value in facts["settings"].items()
            if name not in NOT_IN_FINGERPRINT
        },
        [run.workspace.suite(name).read_bytes().hex() for name in run.pipeline.suites],
        version("reelsift"),
    ]
    return hashlib.sha256(json.dumps(ingredients, sort_keys=True).encode()).hexdigest()


def _every_tenth() -> Callable[[int, int | None], None]:
    said = 0

    def say(done: int, total: int | None) -> None:
        nonlocal said
        if done - said >= max((total or 10**9) / 10, 10**6):
            said = done
            of_total = f" of {total / 1e6:,.0f}" if total else ""
            progress.info("    downloaded %s%s MB", f"{done / 1e6:,.0f}", of_total)

    return say
