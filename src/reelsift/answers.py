"""What a query takes and returns. An answer also says how the question was understood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]


@dataclass(slots=True)
class Question:
    """Whose list is wanted, and what may be on it. Films are ids or titles."""

    n: int
    user: str | None = None
    liked: Sequence[str] = ()
    ratings: pa.Table | None = None  # item, rating, timestamp and year
    out_of: float | None = None
    recent: Sequence[str] = ()
    genre: str | None = None
    where: Sequence[str] = ()
    exclude: Sequence[str] = ()


class Answer(list[Row]):
    __slots__ = ("notes", "release", "skipped", "took")

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        super().__init__(rows)
        self.release = ""  # the id of the release that answered
        self.took: list[Row] = []  # {asked, item_id, title} for each film that was named
        self.skipped: list[Row] = []  # {asked, reason} for each name that led to no film
        self.notes: list[str] = []  # sentences on whatever else was assumed

    def by(self, release: str) -> Self:
        self.release = release
        return self
