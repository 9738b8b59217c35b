"""Whether a table holds ratings or plain events, and its columns where it has no header."""

import re
from difflib import get_close_matches

from reelsift.errors import InvalidDataError
from reelsift.sources import users
from reelsift.sources.tables.columns import NUMBER, Positions, Rows, column, key, mostly
from reelsift.sources.tables.table import Table
from reelsift.sources.values.spelling import BLANKS

LIKE_A_TIME = re.compile(r"\d{5}|\d[-/.]\d+[-/.]\d|\d{4}\b.*:|\w\W+\w+\W+\d{4}$").search
DATE = r"(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})($|[ T])"
LIKE_A_DATE = re.compile(DATE).match
LIKE_AN_EPOCH = re.compile(rf"\d{{9,19}}(\.\d+)?$|{DATE}").match
TIME_WORD = re.compile(r"(?i:time|date|epoch|(^|[\W_])(ts|at|on)($|[\W_]))|[a-z](Ts|At)$")
OTHER_TIME = re.compile(r"release|premier|publish|birth|dob|sign|join|regist|expir|export|load|id$")
LIKE_AN_ID = re.compile(r"(?!.*::)[^\s,;|]{1,200}").fullmatch
LIKE_A_KIND = re.compile(r"[^\W\d]+").fullmatch
RATING_WORDS = ("rating", "stars", "score")
HALF_STARS = {half / 2 for half in range(21)}
PAIR = {"user_id": 0, "item_id": 1}


def guess_ratings(rows: Rows) -> Positions | None:
    is_yet_unrated = not _filled(rows, 2) and _time_among(rows, 3)
    if users.guess(rows) or not (_are_ratings(rows, 2) or is_yet_unrated):
        return None
    return PAIR | {"rating": 2} | _time_among(rows, 3)


def guess_events(rows: Rows) -> Positions | None:
    """User and item, then maybe a kind of event, then maybe a time."""
    first, second = column(rows, 0), column(rows, 1)
    are_titles = len(set(first)) == len(first) and not re.search(r"\d", "".join(second))
    are_ids = mostly(LIKE_AN_ID, first) and mostly(LIKE_AN_ID, second)
    if are_titles or not are_ids or users.guess(rows):
        return None
    if mostly(re.compile(r"[^\W\d]+ [^\W\d]").search, column(rows, 2)) and not _time_among(rows, 2):
        return None  # an id, a year and a title
    kind = {"event": 2} if mostly(LIKE_A_KIND, column(rows, 2)) else {}
    return PAIR | kind | _time_among(rows, 2, 3)


def guess_pairs(rows: Rows) -> Positions | None:
    return PAIR | _time_among(rows, 2, 3) if mostly(bool, column(rows, 1)) else None


def guess_own(rows: Rows) -> Positions | None:
    """The rating is the third column if a user comes first, and else the second."""
    for at in (2, 1):
        if _are_ratings(rows, at):
            return {"item": at - 1, "rating": at} | _time_among(rows, at + 1)
    return None


def check_unrated(table: Table, remedy: str) -> None:
    """Ask about a column that may hold ratings: read as events, one star would be a like."""
    sample = table.sample if table.unused else []
    for at, name in table.unused.items():
        is_named_so = get_close_matches(key(name), RATING_WORDS, cutoff=0.7) or any(
            word in key(name) for word in RATING_WORDS
        )
        is_id = key(name).endswith("id")
        if _are_ratings(sample, at) if is_named_so else not is_id and _are_stars(sample, at):
            raise InvalidDataError(
                f"{table.file.name} has no rating column. Does {name[:30]!r} hold ratings? "
                + remedy.format(name=name[:30])
            )


def find_time(table: Table) -> int | None:
    """The one unused column that holds times under a name of its own, if there is one."""
    sample = table.sample if table.unused else []
    found = [
        at
        for at, name in table.unused.items()
        if not OTHER_TIME.search(key(name))
        and mostly(LIKE_AN_EPOCH if TIME_WORD.search(name) else LIKE_A_DATE, _filled(sample, at))
    ]
    return found[0] if len(found) == 1 else None


def _filled(rows: Rows, at: int) -> list[str]:
    return [value for value in column(rows, at) if value not in BLANKS]


def _are_ratings(rows: Rows, at: int) -> bool:
    is_year_or_time = re.compile(r"(18|19|20)\d\d|\d{5}").match
    values = _filled(rows, at)
    return mostly(NUMBER.fullmatch, values) and not mostly(is_year_or_time, values)


def _are_stars(rows: Rows, at: int) -> bool:
    """Several steps of a scale that ends at 5 or 10."""
    values = set(_filled(rows, at))
    if not all(map(NUMBER.fullmatch, values)):
        return False
    steps = {float(value.replace(",", ".")) for value in values}
    return len(steps) > 2 and steps <= HALF_STARS and max(steps) in (5, 10)


def _time_among(rows: Rows, *places: int) -> Positions:
    timed = (at for at in places if mostly(LIKE_A_TIME, _filled(rows, at)))
    return next(({"timestamp": at} for at in timed), {})
