import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.driving")
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from reelsift.spark.session import session

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REELSIFT_WORKSPACE", str(tmp_path_factory.mktemp("spark")))
        return session()


@pytest.fixture(params=["small", "large"])
def as_small_or_large(request, monkeypatch):
    """A large table's hashes are sorted by tasks, and a small one's by the driver."""
    if request.param == "large":
        monkeypatch.setattr("reelsift.repeats.FEW_ROWS", 0)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("REELSIFT_TEST_DATA")
    if not folder:
        pytest.skip("REELSIFT_TEST_DATA does not name a folder of MovieLens and SMS files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """A workspace after `reelsift run`, and the summaries. Copy it before changing it."""
    from tests.driving import as_json

    workspace = tmp_path_factory.mktemp("sample") / "work space"
    return workspace, as_json(workspace, "run")


@pytest.fixture(scope="session")
def sample_workspace(sample_run):
    return sample_run[0]
