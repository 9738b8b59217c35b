"""The columns of a catalogue, and the item that one of its rows describes."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from reelsift.sources import names
from reelsift.sources.tables.columns import (
    NUMBER,
    Positions,
    Role,
    Rows,
    Shape,
    column,
    key,
    mostly,
)
from reelsift.sources.values.spelling import BLANKS, tidy

# The last 19 columns of ml-100k's u.item are flags: "unknown", then these.
FLAGGED_GENRES = (
    "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War",
    "Western",
)  # fmt: skip
FIRST_FLAG = 6
YES, NO = ["true", "t", "yes", "y", "available"], ["false", "f", "no", "n", "unavailable"]


def shape(item_column: str) -> Shape:
    roles = (
        Role("title", f"{names.TITLE} name originaltitle", required=False),
        Role("item_id", f"{key(item_column)} {names.ITEM} id", required=False),
        Role("genres", names.GENRES, required=False),
        Role("year", names.YEAR, required=False),
        Role("available", names.AVAILABLE, required=False),
        *(Role(genre, key(genre), required=False) for genre in FLAGGED_GENRES),
    )
    hint = ". To learn from one, name it in item_features"
    return Shape("titles", roles, _guess, free_text="title", unused_hint=hint)


def item(row: dict[str, Any], features: Sequence[str]) -> dict[str, Any]:
    """What a row tells, with None or an empty list for what it does not."""
    title = tidy(row["title"])
    genres = [*values(row["genres"]), *(genre for genre in FLAGGED_GENRES if row[genre] == "1")]
    year = re.search(r"\((\d{4})\)$", title or "") or re.search(r"\b(\d{4})\b", row["year"] or "")
    return {
        "title": title,
        "genres": list(dict.fromkeys(genre for genre in genres if genre != "(no genres listed)")),
        "year": year and int(year[1]),
        "available": _is_available(row["available"]),
        "features": [f"{name}={one}" for name in features for one in values(row.get(f"={name}"))],
    }


def values(cell: str | None) -> list[str]:
    """The values in one cell: a|b, a, b, ["a", "b"], {a,b}, or a list of records with names."""
    cell = (cell or "").strip()
    parts: list = cell.split("|") if "|" in cell else re.split(r"[,;](?! *[JS]r\b)", cell)
    if cell[:1] in ("[", "{"):
        parts = [part.strip("[]{}'\" ") for part in parts]
        for parse in (ast.literal_eval, json.loads):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                parsed = parse(cell)
                parts = (
                    parsed if isinstance(parsed, list) else [parsed] if "name" in parsed else parts
                )
    named = (part.get("name") if isinstance(part, dict) else part for part in parts)
    return [value for part in named if (value := tidy(str(part))) and value not in BLANKS]


def _is_available(cell: str | None) -> bool | None:
    cell = (cell or "").strip()
    if cell in BLANKS:
        return None
    if NUMBER.fullmatch(cell):
        return float(cell.replace(",", ".")) > 0
    if cell.lower() not in YES + NO:
        raise ValueError(f"says {cell[:30]!r} for `available`, which is neither true nor false")
    return cell.lower() in YES


def _guess(rows: Rows) -> Positions | None:
    has_words = re.compile(r"[^\W\d]").search
    is_id = re.compile(r"[\w.:-]*\d[\w.:-]*").fullmatch
    is_title = re.compile(r"[^\W\d].* |\(\d{4}\)|^[A-Z]").search
    if not (mostly(is_id, column(rows, 0)) and mostly(is_title, column(rows, 1))):
        return None
    positions = {"item_id": 0, "title": 1}
    if mostly({"0", "1"}.__contains__, column(rows, FIRST_FLAG + len(FLAGGED_GENRES) - 1)):
        flags = {genre: FIRST_FLAG + at for at, genre in enumerate(FLAGGED_GENRES)}
        return positions | {"year": 2} | flags
    third = column(rows, 2)
    if mostly(NUMBER.fullmatch, third):
        return positions | {"year": 2}
    return positions | {"genres": 2} if mostly(has_words, third) else positions
