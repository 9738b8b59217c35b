"""The list of commands, and how their errors reach a person."""

import sys
import tempfile
import traceback
from importlib.util import find_spec

import typer

from reelsift.cli import asking, managing, running, serving, startup
from reelsift.cli.output import inert, remark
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
        asking.search,
        asking.predict,
        asking.classify,
        asking.export,
        serving.serve,
    ),
    "Manage releases": (
        managing.releases,
        managing.compare,
        managing.rollback,
        managing.promote,
        managing.forget,
    ),
}
FULL_INSTALL = (
    "Install the whole of reelsift, in another environment: `pip install .` in its checkout."
)
for panel, commands in GROUPS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


@app.callback()
def _before(context: typer.Context) -> None:
    if context.invoked_subcommand in vars(asking):
        startup.hide_pandas()
    trains = context.invoked_subcommand in [command.__name__ for command in GROUPS["Train"]]
    if trains and not find_spec("airflow"):
        raise ReelsiftError(
            f"`{context.invoked_subcommand}` needs Airflow and Spark, and this install only "
            f"answers queries. {FULL_INSTALL}"
        )


def main() -> None:
    try:
        app(prog_name="reelsift")
    except ReelsiftError as error:
        remark(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        sys.exit(inert(_in_words(error)))


def _in_words(error: Exception) -> str:
    if means_disk_full(error):
        return DISK_FULL
    if isinstance(error, ModuleNotFoundError) and not find_spec("airflow"):
        return f"This needs {error.name}, which the light install leaves out. {FULL_INSTALL}"
    if isinstance(error, OSError):
        place = error.filename or "a file"
        return f"Cannot use {place}: {error.strerror or error}. Check its path and permissions."
    with tempfile.NamedTemporaryFile("w", prefix="reelsift-", suffix=".log", delete=False) as log:
        traceback.print_exception(error, file=log)
    return f"reelsift met an unexpected {type(error).__name__}. The details are in {log.name}."
