"""Ask the live releases. The query commands and the web routes are thin over this.

>>> Movies("workspace").recommend("196")
>>> Spam("workspace").classify(["Lunch at one?"])
"""

import copy
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from reelsift.answers import Answer, Question, Row
from reelsift.errors import UnreadableReleaseError, UsageError
from reelsift.pipelines import MOVIES, SPAM, Pipeline
from reelsift.releases.erased import Erased
from reelsift.releases.release import Release
from reelsift.releases.store import Store
from reelsift.workspace import Workspace

if TYPE_CHECKING:
    from reelsift.movies.serving.queries import Recommender
    from reelsift.spam.filter import Filter

__all__ = ["Answer", "Live", "Movies", "Row", "Spam"]

Names = str | int | Iterable[str | int] | None  # one, or several


class Live[Reader](ABC):
    """Follows a pipeline's pointer on every call, and keeps the release open between calls."""

    pipeline: ClassVar[Pipeline]

    def __init__(self, workspace: Workspace | Path | str | None = None) -> None:
        root = workspace if isinstance(workspace, Workspace) else Workspace.at(workspace)
        self._store = Store(root.releases(self.pipeline.name))
        self._opened: tuple[Release, Reader] | None = None
        self._is_pinned = False

    @property
    def release(self) -> Release:
        return self._follow()[0]

    def pinned(self) -> Self:
        """A copy that keeps to the release that is live now, whatever is promoted later."""
        opened, pinned = self._follow(), copy.copy(self)
        pinned._opened, pinned._is_pinned = opened, True
        return pinned

    @abstractmethod
    def warm(self) -> None:
        """Do now whatever would make a first query slow."""

    def _follow(self) -> tuple[Release, Reader]:
        opened = self._opened
        if opened and self._is_pinned:
            return opened
        live = self._store.live_id()
        if opened is None or opened[0].id != live:
            try:
                release = Release.open(self._store.folder / live)
                opened = self._opened = (release, self._open(release.folder))
            except UnreadableReleaseError, FileNotFoundError:
                if self._store.live_id() == live:
                    raise
                return self._follow()  # it was replaced, and pruned, as we opened it
        return opened

    @abstractmethod
    def _open(self, folder: Path) -> Reader: ...


class Movies(Live["Recommender"]):
    """A film is named by its id or its title.

    "300" may be one film's id and another's title. The id wins, so that a program can pass back
    any id it was given. For text that a person typed, `ids_win=False` makes that a question.
    """

    pipeline = MOVIES

    def __init__(
        self, workspace: Workspace | Path | str | None = None, *, ids_win: bool = True
    ) -> None:
        super().__init__(workspace)
        self._ids_win = ids_win

    def _open(self, folder: Path) -> Recommender:
        from reelsift.movies.serving.queries import Recommender

        return Recommender(folder, ids_win=self._ids_win)

    def warm(self) -> None:
        self._follow()[1].warm()

    def recommend(
        self,
        user: str | int | None = None,
        *,
        n: int | None = None,
        genre: str | None = None,
        where: Names | Mapping[str, Any] = None,
        exclude: Names = None,
        recent: Names = None,
        liked: Names = None,
        ratings: Path | str | None = None,
        out_of: float | None = None,
    ) -> Answer:
        """A user's list, or one for someone new from films `liked` or a file of `ratings`.

        Either may have just watched the `recent` films, in that order.
        """
        liked, recent = _texts(liked), _texts(recent)
        is_new = bool(liked) or ratings is not None
        if is_new if user is not None else not (is_new or recent):
            raise UsageError("Name either a user, or someone new with --liked or --ratings.")
        if out_of is not None and not (isinstance(out_of, int | float) and out_of > 0):
            raise UsageError(f"Ratings cannot be out of {out_of!r}. Give a number, such as 10.")
        if isinstance(where, Mapping):
            where = [f"{name}={value}" for name, value in where.items()]
        release, reader = self._follow()
        question = Question(
            n=release.manifest["settings"]["top_n"] if n is None else _count(n),
            user=None if user is None else str(user),
            liked=liked,
            out_of=out_of,
            recent=recent,
            genre=str(genre) if genre else None,
            where=_texts(where),
            exclude=_texts(exclude),
        )
        if ratings is not None:
            from reelsift.sources.ratings import read_own

            question.ratings = read_own(Path(ratings))
        return reader.recommend(question).by(release.id)

    def any_user(self) -> str:
        """The id of some user who has a list, to show as an example."""
        return self._follow()[1].any_user

    def history(self, user: str | int, n: int = 10) -> Answer:
        """What a user rated highest, and then what they watched last."""
        release, reader = self._follow()
        return reader.history(str(user), _count(n)).by(release.id)

    def similar(self, item: str | int, n: int = 10, to: str | int | None = None) -> Answer:
        """The films nearest to one given by id or title, or how near it is `to` one other."""
        release, reader = self._follow()
        other = None if to is None else str(to)
        return reader.similar(str(item), _count(n), other).by(release.id)

    def search(self, text: str, n: int = 10) -> Answer:
        """The films whose titles fit the text, which may end in the middle of a word."""
        release, reader = self._follow()
        return reader.search(str(text), _count(n)).by(release.id)

    def predict(self, path: Path | str) -> Answer:
        """Stars for every user and film in a file, in order."""
        from reelsift.sources.ratings import read_pairs

        release, reader = self._follow()
        return reader.predict(read_pairs(Path(path))).by(release.id)

    def export(self, target: str, *, table: str = "recommendations") -> int:
        """Write every list to a .csv or .parquet file, or a SQL URL. Returns the row count."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        from reelsift import exports

        release = self.release if self._is_pinned else self._store.live()
        Release.open(release.folder, thorough=True)
        # All opened first, so that a prune cannot take a part from under us.
        paths = sorted((release.folder / "recommendations.parquet").glob("*.parquet"))
        parts = [pq.ParquetFile(pa.memory_map(str(path))) for path in paths]
        schema = parts[0].schema_arrow.remove_metadata().append(pa.field("release", pa.string()))
        erased = Erased(self._store.folder)

        def batches() -> Iterator[pa.RecordBatch]:
            for whole in (batch for part in parts for batch in part.iter_batches()):
                batch = erased.dropped_from(whole)
                yield pa.record_batch([*batch.columns, pa.repeat(release.id, len(batch))], schema)

        return exports.export(
            pa.RecordBatchReader.from_batches(schema, batches()), str(target), table=table
        )


class Spam(Live["Filter"]):
    pipeline = SPAM

    def _open(self, folder: Path) -> Filter:
        from reelsift.spam.filter import Filter

        return Filter.open(folder)

    def warm(self) -> None:
        self.classify(["Hello"], explain=True)

    def classify(
        self, texts: str | Iterable[str], explain: bool = False, *, threshold: float | None = None
    ) -> Answer:
        """One verdict for each text, in order; with `explain`, the fragments that weighed most.

        A text is spam if its probability is above `threshold`, by default the release's own.
        """
        messages = list(map(_message, _several(texts)))
        release, reader = self._follow()
        if threshold is not None:
            if not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
                raise UsageError(f"A threshold is a probability, from 0 to 1, not {threshold!r}.")
            reader = replace(reader, threshold=threshold)
        return Answer(reader.classify(messages, explain)).by(release.id)


def _several(values: Any) -> Iterable:
    is_one = isinstance(values, str | bytes) or not isinstance(values, Iterable)
    return [values] if is_one else values


def _texts(names: Any) -> list[str]:
    """A blank name, as from a form's empty field, counts as not given."""
    if names is None:
        return []
    return [text for text in map(str, _several(names)) if text.strip()]


def _count(n: Any) -> int:
    if not hasattr(n, "__index__") or n < 1:
        raise UsageError(f"n must be a whole number, 1 or more, not {n!r}.")
    return operator.index(n)


def _message(text: Any) -> str:
    if not isinstance(text, str):
        raise UsageError(f"A message must be text, not {type(text).__name__}.")
    # Half an emoji, as a client leaves when it cuts a message short, cannot be written as UTF-8.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
