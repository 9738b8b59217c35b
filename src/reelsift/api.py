"""Ask the live releases. The query commands and the web routes are thin over this.

>>> Movies("workspace").recommend("196")
>>> Spam("workspace").classify(["Lunch at one?"])
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from reelsift.errors import UnreadableReleaseError, UsageError
from reelsift.pipelines import MOVIES, SPAM, Pipeline
from reelsift.releases.release import Release
from reelsift.releases.store import Store
from reelsift.workspace import Workspace

if TYPE_CHECKING:
    from reelsift.movies.serving.queries import Recommender
    from reelsift.spam.filter import Filter

Row = dict[str, Any]
Reader = TypeVar("Reader")


class _Live(ABC, Generic[Reader]):
    """Follows a pipeline's pointer on every call, and keeps the release open between calls."""

    pipeline: ClassVar[Pipeline]

    def __init__(self, workspace: Workspace | Path | str | None = None) -> None:
        root = workspace if isinstance(workspace, Workspace) else Workspace.at(workspace)
        self._store = Store(root.releases(self.pipeline.name))
        self._opened: tuple[Release, Reader] | None = None

    @property
    def release(self) -> Release:
        return self._follow()[0]

    @property
    def _reader(self) -> Reader:
        return self._follow()[1]

    def _follow(self) -> tuple[Release, Reader]:
        live, opened = self._store.live_id(), self._opened
        if opened is None or opened[0].id != live:
            try:
                release = Release.open(self._store.folder / live)
                opened = self._opened = (release, self._open(release.folder))
            except (UnreadableReleaseError, FileNotFoundError):
                if self._store.live_id() == live:
                    raise
                return self._follow()  # it was replaced, and pruned, as we opened it
        return opened

    @abstractmethod
    def _open(self, folder: Path) -> Reader: ...


class Movies(_Live["Recommender"]):
    pipeline = MOVIES

    def _open(self, folder: Path) -> "Recommender":
        from reelsift.movies.serving.queries import Recommender

        return Recommender(folder)

    def recommend(
        self,
        user: str | None = None,
        *,
        n: int | None = None,
        genre: str | None = None,
        exclude: Sequence[str] = (),
        liked: Sequence[str] = (),
        ratings: Path | None = None,
    ) -> list[Row]:
        """A user's list, or one for someone new from titles `liked` or a file of `ratings`."""
        if (user is None) == (not liked and ratings is None):
            raise UsageError("Name either a user, or someone new with --liked or --ratings.")
        release, reader = self._follow()
        if user is not None:
            viewer = reader.known(str(user))
        else:
            from reelsift.sources.ratings import read_own

            viewer = reader.newcomer(liked, read_own(Path(ratings)) if ratings else None)
        return reader.recommend(viewer, n or release.manifest["settings"]["top_n"], genre, exclude)

    def any_user(self) -> str:
        """The id of some user who has a list, to show as an example."""
        return self._reader.any_user

    def history(self, user: str, n: int = 10) -> list[Row]:
        """What a user rated highest."""
        return self._reader.history(str(user), n)

    def similar(self, item: str, n: int = 10, to: str | None = None) -> list[Row]:
        """The films nearest to one given by id or title, or how near it is `to` one other."""
        return self._reader.similar(str(item), n, to)

    def predict(self, path: Path) -> list[Row]:
        """Stars for every user and film in a file, in order."""
        from reelsift.sources.ratings import read_pairs

        return self._reader.predict(read_pairs(Path(path)))

    def export(self, target: str, *, table: str = "recommendations") -> int:
        """Write every list to a .csv or .parquet file, or a SQL URL. Returns the row count."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        from reelsift import exports

        release = self._store.live()
        # All opened first, so that a prune cannot take a part from under us.
        paths = sorted((release.folder / "recommendations.parquet").glob("*.parquet"))
        parts = [pq.ParquetFile(pa.memory_map(str(path))) for path in paths]
        schema = parts[0].schema_arrow.remove_metadata().append(pa.field("release", pa.string()))

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in (batch for part in parts for batch in part.iter_batches()):
                yield pa.record_batch([*batch.columns, pa.repeat(release.id, len(batch))], schema)

        return exports.export(
            pa.RecordBatchReader.from_batches(schema, batches()), str(target), table=table
        )


class Spam(_Live["Filter"]):
    pipeline = SPAM

    def _open(self, folder: Path) -> "Filter":
        from reelsift.spam.filter import Filter

        return Filter.open(folder)

    def classify(self, texts: Sequence[str], explain: bool = False) -> list[Row]:
        """One verdict for each text, in order; with `explain`, the fragments that weighed most."""
        return self._reader.classify(texts, explain)
