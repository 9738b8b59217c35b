"""The list of commands, and how their errors reach a person."""

import sys
import tempfile
import traceback

import typer

from reelsift.cli import asking, managing, running, startup
from reelsift.errors import DISK_FULL, ReelsiftError, UsageError, means_disk_full

app = typer.Typer(
    help="Top-10 recommendations and a spam filter, on Airflow, Great Expectations and Spark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
GROUPS = {
    "Train": (running.run, running.check, running.up, managing.init),
    "Ask the live release": (
        asking.recommend,
        asking.history,
        asking.similar,
        asking.predict,
        asking.classify,
        asking.export,
    ),
    "Manage releases": (managing.releases, managing.rollback, managing.promote),
}
for panel, commands in GROUPS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


@app.callback()
def _before(context: typer.Context) -> None:
    if context.invoked_subcommand in vars(asking):
        startup.hide_pandas()


def main() -> None:
    try:
        app(prog_name="reelsift")
    except ReelsiftError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        sys.exit(_in_words(error))


def _in_words(error: Exception) -> str:
    if means_disk_full(error):
        return DISK_FULL
    if isinstance(error, OSError):
        place = error.filename or "a file"
        return f"Cannot use {place}: {error.strerror or error}. Check its path and permissions."
    with tempfile.NamedTemporaryFile("w", prefix="reelsift-", suffix=".log", delete=False) as log:
        traceback.print_exception(error, file=log)
    return f"reelsift met an unexpected {type(error).__name__}. The details are in {log.name}."
