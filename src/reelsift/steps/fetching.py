"""Resolve a run's settings, take its own copy of the source, and unzip it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reelsift.releases.release import Release
from reelsift.results import Ending, Result
from reelsift.runs import Run, now
from reelsift.settings import deployment
from reelsift.settings.pipelines import ADDRESSES, Settings
from reelsift.sources.fetch import archive, editions
from reelsift.sources.fetch import download as downloading
from reelsift.steps import freshness, repeating
from reelsift.steps.lifecycle import progress

# These say where the data is and what to do with the result. They shape no model.
NOT_IN_FINGERPRINT = {*ADDRESSES, "sha256", "publish", "force", "max_data_age"}
# Read on import: a scheduler that outlives an upgrade goes on running the code that it has.
VERSION = version("reelsift")
PROGRESS_ROWS = 2_000_000
PROGRESS_BYTES = 50 * 10**6  # where the whole size is not known


@dataclass(frozen=True)
class Source:
    label: str
    kind: str
    sha256: str
    size: int
    first_seen: str  # when a run first met these bytes


@dataclass(frozen=True)
class Downloaded(Result):
    path: Path
    source: Source
    settings: dict[str, Any]  # safe to show
    chosen: list[str]  # the settings that a person gave, which no source overrules
    fingerprint: str  # of all that shapes the model
    catalogue: Path | None  # the second source, if any: a movie catalogue, or spam corrections
    case: str = field(default="", kw_only=True)  # all that the verdict depends on
    erasures: str | None = field(default=None, kw_only=True)  # the list's version at the time

    def settings_with(self, implied: Mapping[str, Any]) -> dict[str, Any]:
        """Take what the source implies, such as its rating range, where nobody chose otherwise."""
        return self.settings | {name: implied[name] for name in implied.keys() - self.chosen}


@dataclass(frozen=True)
class Unchanged(Downloaded):
    """The live release was made from the same, so its figures stand for this run's."""

    release: str
    data: dict[str, Any]
    description: dict[str, Any]
    metrics: dict[str, Any]


@dataclass(frozen=True)
class Repeated(Downloaded):
    """An earlier run was refused or held on the same."""

    precedent: repeating.Precedent
    release: str | None


@dataclass(frozen=True)
class Unzipped(Result):
    path: Path
    catalogue: Path | None = None


def download(run: Run, own_settings: Mapping[str, Any]) -> Downloaded:
    settings = deployment.resolve(run.workspace, run.pipeline, own_settings)
    shutil.rmtree(run.data, ignore_errors=True)
    fetched = downloading.fetch(
        settings.source,
        run.pipeline.name,
        run.data,
        run.workspace.downloads,
        sha256=settings.sha256,
        table=settings.table,
        catalogue=getattr(settings, "catalogue", None) or getattr(settings, "corrections", None),
        catalogue_table=getattr(settings, "catalogue_table", None),
        progress=_every_tenth(),
    )
    store = run.releases
    live = store.sound_live()
    live_id = live.id if live else None
    if live and live.manifest["source"]["sha256"] != fetched.sha256:
        live = None  # only a release of the same bytes says anything of this source
    first_seen = live.manifest["source"]["first_seen"] if live else now()
    source = Source(fetched.label, fetched.kind, fetched.sha256, fetched.size, first_seen)
    shown = _shown(settings, run)
    downloaded = Downloaded(
        fetched.path,
        source,
        shown,
        sorted(settings.model_fields_set),
        _fingerprint(run, fetched, shown),
        fetched.catalogue.path if fetched.catalogue else None,
        erasures=run.erased.version,
    )
    case = repeating.case(store, downloaded.fingerprint, live_id, settings)
    downloaded = replace(downloaded, case=case)
    if live and (stale := freshness.of_source(live, settings)):
        return replace(downloaded, ending=stale)
    if settings.force or run.record.stop_after:
        return downloaded
    if live and live.manifest["fingerprint"] == downloaded.fingerprint:
        return _unchanged(downloaded, live)
    if first := repeating.precedent(run, store, case, live_id):
        ended = replace(downloaded, ending=repeating.ending(first, settings))
        return Repeated(**vars(ended), precedent=first, release=first.release)
    return downloaded


def unzip(run: Run, downloaded: Downloaded) -> Unzipped:
    apart = downloaded.catalogue and archive.unpack(downloaded.catalogue, run.data / "catalogue")
    return Unzipped(archive.unpack(downloaded.path, run.data), apart)


def say_rows() -> Callable[[int], None]:
    """Progress for `load`, which cannot know how many rows are to come."""
    said = 0

    def say(rows: int) -> None:
        nonlocal said
        if rows // PROGRESS_ROWS > said // PROGRESS_ROWS:
            said = rows
            progress.info("    read %s rows", f"{rows:,}")

    return say


def _shown(settings: Settings, run: Run) -> dict[str, Any]:
    """Only `download` sees the source in full: a URL's query may be a secret."""
    shown = settings.model_dump(mode="json")
    shown |= {name: downloading.shown(shown[name]) for name in ADDRESSES if shown.get(name)}
    if edition := editions.of(run.pipeline.name).get(settings.source):
        unchosen = edition.settings.keys() - settings.model_fields_set
        shown |= {name: edition.settings[name] for name in unchosen}
    return shown


def _unchanged(downloaded: Downloaded, live: Release) -> Unchanged:
    ending = Ending(
        "unchanged",
        f"Source, settings, suites and version are those of the live release {live.id}. "
        "Set force=true to train anyway.",
    )
    manifest = live.manifest
    return Unchanged(
        **vars(replace(downloaded, ending=ending, warnings=manifest.get("warnings", []))),
        release=live.id,
        data=manifest["data"],
        description=manifest["description"],
        metrics=manifest["metrics"],
    )


def _fingerprint(run: Run, source: downloading.Fetched, settings: dict[str, Any]) -> str:
    ingredients = [
        source.sha256,
        source.catalogue and source.catalogue.sha256,
        source.kind == "sample",
        {name: settings[name] for name in settings.keys() - NOT_IN_FINGERPRINT},
        [run.workspace.suite(name).read_bytes().hex() for name in run.pipeline.suites],
        VERSION,
        run.erased.version,
    ]
    return hashlib.sha256(json.dumps(ingredients, sort_keys=True).encode()).hexdigest()


def _every_tenth() -> Callable[[int, int | None], None]:
    said = 0

    def say(done: int, total: int | None) -> None:
        nonlocal said
        if done - said >= (max(total / 10, 10**6) if total else PROGRESS_BYTES):
            said = done
            of_total = f" of {total / 1e6:,.0f}" if total else ""
            progress.info("    downloaded %s%s MB", f"{done / 1e6:,.0f}", of_total)

    return say
