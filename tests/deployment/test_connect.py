import json
import subprocess

import pytest

from reelsift.files import emptied
from reelsift.orchestration.services import is_listening
from reelsift.repeats import FEW_ROWS
from reelsift.spark import server
from tests.deployment.harness import BIN, PATIENCE, environment, free_port, start, until
from tests.driving import simulated_ratings, write_ratings

pytestmark = pytest.mark.slow


def test_repeats_in_a_large_file_are_settled_over_connect(launch, tmp_path):
    port = free_port()
    shared = server.environment(port)
    launch("spark", [BIN / "python", "-m", server.__name__, f"--port={port}"], **shared)
    lines = simulated_ratings(users=FEW_ROWS // 15 + 1)
    source = write_ratings(tmp_path / "ratings.csv", lines + lines[::100])
    until(lambda: is_listening(port), "the server")

    check = start(tmp_path / "workspace", "check", "movies", "--source", source, "--json", **shared)
    output, errors = check.communicate(timeout=PATIENCE)

    assert check.returncode == 0, output + errors
    assert json.loads(output)["data"]["rows"] == len(lines)


SHUFFLE = """
from reelsift.spark.session import session
spark = session()
print(spark.session_id, spark.range(0, 99, 1, 3).selectExpr("id % 7").distinct().count())
"""


def shuffle(shared):
    """The session that a new task joins, and an answer that takes a shuffle."""
    command = [BIN / "python", "-c", SHUFFLE]
    done = subprocess.run(command, env=environment(**shared), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_server_outlasts_a_cleared_temporary_folder_and_an_expired_session(launch, tmp_path):
    port, temporary = free_port(), tmp_path / "tmp"
    temporary.mkdir()
    shared = server.environment(port)
    launch(
        "spark",
        [BIN / "python", "-m", server.__name__, f"--port={port}"],
        JAVA_TOOL_OPTIONS=f"-Djava.io.tmpdir={temporary}",
        **shared,
    )
    until(lambda: is_listening(port), "the server")
    first, _ = shuffle(shared)

    emptied(temporary)

    assert shuffle(shared) == [first, "7"]
    assert list((tmp_path / "workspace" / "scratch").glob("spark-*/blockmgr-*"))

    # This closes the session and refuses its id from then on, as a stock server does when idle.
    close = "from reelsift.spark.session import session; session().stop()"
    subprocess.run([BIN / "python", "-c", close], env=environment(**shared), check=True)

    second, answer = shuffle(shared)
    assert (second != first, answer) == (True, "7")
    assert shuffle(shared) == [second, "7"]
