import json

import pytest

from reelsift.orchestration.services import is_listening
from reelsift.repeats import QUICK_TO_SORT
from reelsift.spark import server
from tests.deployment.harness import BIN, PATIENCE, free_port, start, until
from tests.driving import simulated_ratings, write_ratings

pytestmark = pytest.mark.slow


def test_repeats_in_a_large_file_are_settled_over_connect(launch, tmp_path):
    port = free_port()
    shared = server.environment(port)
    launch("spark", [BIN / "python", "-m", server.__name__, f"--port={port}"], **shared)
    lines = simulated_ratings(users=QUICK_TO_SORT // 15 + 1)
    source = write_ratings(tmp_path / "ratings.csv", lines + lines[::100])
    until(lambda: is_listening(port), "the server")

    check = start(tmp_path / "workspace", "check", "movies", "--source", source, "--json", **shared)
    output, errors = check.communicate(timeout=PATIENCE)

    assert check.returncode == 0, output + errors
    assert json.loads(output)["data"]["rows"] == len(lines)
