"""The commands that ask the live release. None starts Java or imports Airflow."""

from pathlib import Path
from typing import Annotated

import typer

from reelsift import api
from reelsift.cli.options import DEFAULT_WORKSPACE, AsJson, Count, WorkspaceDir
from reelsift.cli.output import clipped, remark, show, show_json
from reelsift.errors import UsageError


def recommend(
    user: Annotated[str | None, typer.Argument(help="A user's id.")] = None,
    n: Annotated[int | None, typer.Option("-n", min=1, help="How many.")] = None,
    genre: Annotated[str | None, typer.Option(help="Only films of this genre.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="FILM", help="Leave out an id or title; repeatable.")
    ] = None,
    liked: Annotated[
        list[str] | None,
        typer.Option(metavar="TITLE", help="For someone new: a film they like; repeatable."),
    ] = None,
    ratings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For someone new: their ratings.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """A user's top films, or those of someone new."""
    movies = api.Movies(workspace)
    picks = movies.recommend(
        user, n=n, genre=genre, exclude=exclude or (), liked=liked or (), ratings=ratings
    )
    show(picks, as_json, hide=["personal"])
    if picks and not picks[0]["personal"]:
        remark("This is a fallback, not a personal list: the release knows no such user.")
    _own_up(movies)


def history(
    user: str, n: Count = 10, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_json: AsJson = False
) -> None:
    """What a user rated highest."""
    movies = api.Movies(workspace)
    show(movies.history(user, n), as_json)
    _own_up(movies)


def similar(
    item: Annotated[str, typer.Argument(help="A film's id or title.")],
    to: Annotated[str | None, typer.Option(metavar="OTHER", help="Compare with one film.")] = None,
    n: Count = 10,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """The films nearest to a film, by cosine."""
    movies = api.Movies(workspace)
    show(movies.similar(item, n, to), as_json)
    _own_up(movies)


def predict(
    file: Annotated[Path, typer.Argument(help="Rows of user_id, item_id and maybe timestamp.")],
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Stars for each user and film in a file."""
    movies = api.Movies(workspace)
    show(movies.predict(file), as_json)
    _own_up(movies)


def classify(
    texts: Annotated[list[str] | None, typer.Argument(metavar="TEXT...")] = None,
    file: Annotated[Path | None, typer.Option(help="A table with a text column.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the fragments that weighed most.")
    ] = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Spam or ham, for each message."""
    if bool(texts) == bool(file):
        raise UsageError("Give either messages, or a table of them with --file.")
    if file:
        from reelsift.sources.messages import read_texts

        texts = read_texts(file)["text"].to_pylist()
    spam = api.Spam(workspace)
    verdicts = spam.classify(texts or [], explain)
    show(verdicts if as_json else list(map(_legible, verdicts)), as_json)
    _own_up(spam)


def export(
    target: Annotated[str, typer.Argument(help="A .csv or .parquet file, or a SQL URL.")],
    table: Annotated[str, typer.Option(help="The table, for a SQL URL.")] = "recommendations",
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Write every user's live list to a file or a database."""
    from reelsift import exports

    movies = api.Movies(workspace)
    rows = movies.export(target, table=table)
    if as_json:
        show_json({"rows": rows})
    else:
        print(f"Wrote {rows:,} picks to {exports.shown(target)}.")
    _own_up(movies)


def _legible(verdict: api.Row) -> api.Row:
    row: api.Row = verdict | {"text": clipped(verdict["text"])}
    if "fragments" in row:
        row["fragments"] = ", ".join(
            f"{each['fragment']!r} {each['weight']:+.2f}" for each in row["fragments"]
        )
    return row


def _own_up(live: api.Movies | api.Spam) -> None:
    if live.release.sample:
        remark(live.pipeline.sample_notice)
