import pyarrow.parquet as pq
import pytest

from reelsift.settings.pipelines import MovieSettings, SpamSettings
from reelsift.sources import messages, ratings
from reelsift.sources.fetch import download
from reelsift.sources.tables import text


class Result:
    """What a load returned, with the tables it wrote."""

    def __init__(self, loaded, folder):
        self.loaded, self.folder = loaded, folder

    def table(self, name):
        return pq.read_table(self.folder / f"{name}.parquet").to_pylist()

    def rows(self, *columns):
        return [tuple(row[name] for name in columns) for row in self.table("loaded")]

    def column(self, name):
        return [value for (value,) in self.rows(name)]


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Save text or bytes as a file, or a dict of them as a folder."""

    def save(content, path=None):
        path = path or tmp_path_factory.mktemp("source") / "data.csv"
        if isinstance(content, dict):
            for name, inner in content.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                save(inner, path / name)
        elif isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            return content
        return path

    return save


@pytest.fixture(scope="session")
def load_ratings(save, tmp_path_factory):
    def load(content, apart=None, **settings):
        into, catalogue = tmp_path_factory.mktemp("loaded"), apart and save(apart)
        return Result(ratings.load(save(content), into, MovieSettings(**settings), catalogue), into)

    return load


@pytest.fixture(scope="session")
def load_messages(save, tmp_path_factory):
    def load(content, **settings):
        into = tmp_path_factory.mktemp("loaded")
        return Result(messages.load(save(content), into, SpamSettings(**settings)), into)

    return load


@pytest.fixture
def fetch(tmp_path):
    def fetch(source, run="run", pipeline="movies", **options):
        into = tmp_path / "workspace" / run
        return download.fetch(str(source), pipeline, into, tmp_path / "workspace/cache", **options)

    return fetch


@pytest.fixture
def small_blocks(monkeypatch):
    """A few hundred lines then span blocks, as only a large file would."""
    monkeypatch.setattr(text, "CHUNK_BYTES", 256)
