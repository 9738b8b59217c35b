"""Deliver the live lists to the deployment's database."""

from reelsift import api
from reelsift.settings.deployment import Deployment
from reelsift.steps.lifecycle import progress
from reelsift.workspace import Workspace


def export() -> bool:
    """False if no database is configured."""
    workspace = Workspace.at()
    deployment = Deployment.of(workspace)
    if url := deployment.export.url:
        rows = api.Movies(workspace).export(url, table=deployment.export.table)
        progress.info("Exported %d picks to the table %s.", rows, deployment.export.table)
    return bool(url)
