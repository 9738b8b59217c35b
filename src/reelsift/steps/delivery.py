"""Bring the deployment's export table to match the live lists, whatever made them differ."""

import hashlib
from contextlib import suppress
from typing import Any

from reelsift import alerts, api
from reelsift.errors import ReelsiftError, UsageError
from reelsift.files import read_json, write_json
from reelsift.pipelines import MOVIES
from reelsift.releases.erased import Erased
from reelsift.releases.store import Store
from reelsift.settings.deployment import Deployment
from reelsift.workspace import Workspace


def deliver(workspace: Workspace, *, may_take_over: bool = False) -> str | None:
    """Says what it did, if there was anything to do.

    Lists that this workspace did not make are replaced only if it `may_take_over`, and never by
    the sample's: a workspace for trying things out may have inherited REELSIFT_EXPORT_URL.
    """
    export, store = Deployment.of(workspace).export, Store(workspace.releases(MOVIES.name))
    if not (export.url and store.pointer().release):
        return None
    from reelsift.exports import sql

    done = None
    while True:  # again after an export, since the live lists may have changed during it
        movies, receipt = api.Movies(workspace).pinned(), _receipt(workspace)
        release, found = movies.release, sql.rows_by_release(export.url, export.table)
        # An erasure changes the lists but not the release's id, so the table alone cannot tell.
        due = {"release": release.id, "erasures": Erased(store.folder).version}
        due["target"] = hashlib.sha256(f"{export.url} {export.table}".encode()).hexdigest()
        if receipt.get("of") == due and (done or found == {release.id: receipt["rows"]}):
            _tell(workspace, "The table matches the live release again.", is_trouble=False)
            return done
        ours = {*store.ids(), receipt.get("of", {}).get("release")}
        foreign = [each for each in found.keys() - ours if not str(each).endswith("-simulated")]
        if foreign and (release.sample or not may_take_over):
            raise ReelsiftError(
                f"The table {export.table} holds release {foreign[0]}, which is not in this "
                "workspace, so it was left alone. To replace it, use `reelsift export` once."
            )
        rows = movies.export(export.url, table=export.table)
        write_json(workspace.delivery_receipt, {"of": due, "rows": rows})
        done = f"Delivered {rows:,} picks of release {release.id} to the table {export.table}."


def give_up(workspace: Workspace, error: ReelsiftError) -> None:
    _tell(workspace, str(error), is_trouble=True)


def after_command(workspace: Workspace) -> str | None:
    """For a command that changed the live lists, whose own work stands whatever happens here."""
    try:
        return deliver(workspace)
    except ModuleNotFoundError:
        reason = "The light install cannot write to a database."
    except ReelsiftError as error:
        give_up(workspace, error)
        reason = str(error)
    return f"The export table is behind. {reason} A running scheduler will keep trying."


def _receipt(workspace: Workspace) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        return read_json(workspace.delivery_receipt)
    return {}


def _tell(workspace: Workspace, body: str, *, is_trouble: bool) -> None:
    with suppress(UsageError):
        link = Deployment.of(workspace).notify.link("dags/export_recommendations") or ""
        state = "behind" if is_trouble else None
        alert = alerts.Alert(f"Delivery: {state or 'caught up'}", body, link, state)
        alerts.send(workspace, "delivery", alert)
