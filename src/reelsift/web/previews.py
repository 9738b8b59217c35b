"""A few users' stored lists from two releases, to be read before one replaces the other."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.dataset as ds

from reelsift.releases.erased import Erased

USERS, PICKS = 3, 10
ROWS_TO_CHOOSE_FROM = 5000
Picks = list[dict[str, Any]]


class Preview(NamedTuple):
    user: str
    lists: list[Picks]  # one from each release; empty where it does not know the user


def of(releases: list[Path], user: str | None = None) -> list[Preview]:
    """Unless one is named, the users come from the first release, so that lost ones show."""
    tables = [ds.dataset(folder / "recommendations.parquet") for folder in releases]
    erased = Erased(releases[0].parent)
    known = tables[0].head(ROWS_TO_CHOOSE_FROM, columns=["user_id"])["user_id"].unique()
    users = [each for each in ([user] if user else known.to_pylist()) if each not in erased]
    users = users[:: max(len(users) // USERS, 1)][:USERS]
    lists = [_lists(table, users) for table in tables] if users else []
    return [Preview(user, [each[user] for each in lists]) for user in users]


def _lists(table: ds.Dataset, users: list[str]) -> dict[str, Picks]:
    wanted = ds.field("user_id").isin(users) & (ds.field("rank") <= PICKS)
    lists = defaultdict(list)
    for pick in table.to_table(filter=wanted).sort_by("rank").to_pylist():
        lists[pick["user_id"]].append(pick)
    return lists
