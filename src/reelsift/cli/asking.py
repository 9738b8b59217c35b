"""The commands that ask the live release. None starts Java or imports Airflow."""

from pathlib import Path
from typing import Annotated

import typer

from reelsift import api
from reelsift.cli.options import DEFAULT_WORKSPACE, AsJson, Count, WorkspaceDir
from reelsift.cli.output import clipped, inert, remark, show, show_json
from reelsift.errors import UsageError

MOST_LISTED = 20  # of the films taken, and of those skipped


def recommend(
    user: Annotated[str | None, typer.Argument(help="A user's id.")] = None,
    n: Annotated[int | None, typer.Option("-n", min=1, help="How many.")] = None,
    genre: Annotated[str | None, typer.Option(help="Only films of this genre.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Only films with this feature; repeatable."),
    ] = None,
    recent: Annotated[
        list[str] | None,
        typer.Option(metavar="FILM", help="A film just watched; repeatable, the latest last."),
    ] = None,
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
    out_of: Annotated[
        float | None, typer.Option(metavar="TOP", help="The top of that file's scale, such as 10.")
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """A user's top films, or those of someone new."""
    movies = _movies(workspace)
    picks = movies.recommend(
        user,
        n=n,
        genre=genre,
        where=where,
        exclude=exclude,
        recent=recent,
        liked=liked,
        ratings=ratings,
        out_of=out_of,
    )
    show(picks, as_json, hide=["personal", *_blank(picks, "stars", "because")])
    _explain(picks)
    if picks and not picks[0]["personal"]:
        remark("This is a chart, not a personal list.")
    _own_up(movies)


def history(
    user: str, n: Count = 10, workspace: WorkspaceDir = DEFAULT_WORKSPACE, as_json: AsJson = False
) -> None:
    """What a user rated highest, or watched last."""
    movies = _movies(workspace)
    rows = movies.history(user, n)
    show(rows, as_json, hide=_blank(rows, "rating"))
    _own_up(movies)


def similar(
    item: Annotated[str, typer.Argument(help="A film's id or title.")],
    to: Annotated[str | None, typer.Option(metavar="OTHER", help="Compare with one film.")] = None,
    n: Count = 10,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """The films nearest to a film, by cosine."""
    movies = _movies(workspace)
    rows = movies.similar(item, n, to)
    show(rows, as_json)
    _explain(rows)
    _own_up(movies)


def search(
    text: Annotated[str, typer.Argument(help="Some words of a title.")],
    n: Count = 10,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Find films by title."""
    movies = _movies(workspace)
    show(movies.search(text, n), as_json)
    _own_up(movies)


def predict(
    file: Annotated[Path, typer.Argument(help="Rows of user_id, item_id and maybe timestamp.")],
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Stars for each user and film in a file."""
    movies = _movies(workspace)
    show(movies.predict(file), as_json)
    _own_up(movies)


def classify(
    texts: Annotated[list[str] | None, typer.Argument(metavar="TEXT...")] = None,
    file: Annotated[Path | None, typer.Option(help="A table with a text column.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the fragments that weighed most.")
    ] = False,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="Spam is above this probability, not the release's own."),
    ] = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
    as_json: AsJson = False,
) -> None:
    """Spam or ham, for each message."""
    if bool(texts) == bool(file):
        raise UsageError("Give either messages, or a table of them with --file.")
    if file:
        from reelsift.sources.messages import read_texts

        texts = read_texts(file)["text"].to_pylist()
    spam = api.Spam(workspace).pinned()
    verdicts = spam.classify(texts or [], explain, threshold=threshold)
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


def _movies(workspace: Path) -> api.Movies:
    """A person who types "300" may mean the film or the id, so they are asked."""
    return api.Movies(workspace, ids_win=False)


def _blank(rows: api.Answer, *columns: str) -> list[str]:
    return [column for column in columns if all(row[column] is None for row in rows)]


def _explain(answer: api.Answer) -> None:
    """Say how the question was understood. Titles that were not given in full come first."""
    took = sorted(answer.took, key=lambda film: film["asked"] in (film["item_id"], film["title"]))
    for film in took[:MOST_LISTED]:
        remark(f"Took {film['asked']!r} as {inert(film['title'])}, id {film['item_id']}.")
    for film in answer.skipped[:MOST_LISTED]:
        remark(f"Skipped: {film['reason']}")
    if answer.skipped or len(took) > MOST_LISTED:
        named = len(took) + len(answer.skipped)
        remark(
            f"Took {len(took):,} of the {named:,} films named, and skipped {len(answer.skipped):,}."
        )
    for note in answer.notes:
        remark(note)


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
