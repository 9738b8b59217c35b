"""Tell that a run would only be refused or held again, so that it need not train to find out."""

from dataclasses import dataclass
from typing import Any

from reelsift.releases.store import Store
from reelsift.results import Ending
from reelsift.runs import Run
from reelsift.settings.pipelines import Settings
from reelsift.steps import freshness


@dataclass(frozen=True)
class Precedent:
    """How the first run of this case ended."""

    started: str
    ending: Ending
    release: str | None
    last_time: int | None  # of its newest row


def case(store: Store, fingerprint: str, live: str | None, settings: Settings) -> str:
    """All that a verdict depends on. `live` is the release to compare with, if it is sound."""
    is_holding = live is not None and store.pointer().rolled_back
    return f"{fingerprint} live={live} holding={is_holding} publish={settings.publish}"


def precedent(run: Run, store: Store, case: str, live: str | None) -> Precedent | None:
    for other in Run.recent(run.workspace, run.pipeline):
        record = other.record
        if other == run or not record.ending or record.status not in ("refused", "held"):
            continue
        downloaded: dict[str, Any] = other.results.get("download", {})
        if downloaded.get("case") != case:
            continue
        # The remedy is to promote that release, so it must be there, and newer than the live one.
        if record.release and (record.release not in store.ids() or record.release < (live or "")):
            return None
        if first := downloaded.get("precedent"):  # that run was a repeat too
            return Precedent(**first | {"ending": Ending(**first["ending"])})
        last_time = (other.latest("description") or {}).get("last_time")
        return Precedent(record.started, record.ending, record.release, last_time)
    return None


def ending(first: Precedent, settings: Settings) -> Ending:
    when = first.started[:16].replace("T", " ")
    return freshness.of_rows(first.last_time, settings) or Ending(
        first.ending.status,
        f"Nothing has changed since the run of {when} UTC, so this one did not train; "
        f"force=true makes it. {first.ending.message}",
    )
