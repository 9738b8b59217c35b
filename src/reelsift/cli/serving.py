"""The command that answers queries over HTTP, without Airflow."""

from typing import Annotated

import typer

from reelsift.cli.options import DEFAULT_WORKSPACE, WorkspaceDir
from reelsift.workspace import Workspace


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes. By default one a core, up to four.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Serve the live releases to an app, until Ctrl-C. REELSIFT_SERVE_TOKEN sets the token."""
    from reelsift.server import launch

    launch.serve(Workspace.at(workspace), host, port, workers)
