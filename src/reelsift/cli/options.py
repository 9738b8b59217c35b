"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reelsift.workspace import VARIABLE


class PipelineName(StrEnum):
    MOVIES = "movies"
    SPAM = "spam"


WorkspaceDir = Annotated[
    Path,
    typer.Option("--workspace", envvar=VARIABLE, metavar="DIR", help="The folder of all state."),
]
DEFAULT_WORKSPACE = Path("workspace")
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Count = Annotated[int, typer.Option("-n", min=1, help="How many.")]
