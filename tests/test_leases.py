import subprocess
import sys
from pathlib import Path

from reelsift import leases

OWNER = """
import pathlib, sys
from reelsift import leases
print(leases.take(pathlib.Path(sys.argv[1]), "run-"), flush=True)
input()
"""


def test_a_folder_is_kept_while_its_owner_lives_and_no_longer(tmp_path):
    (tmp_path / "up").mkdir()
    command = [sys.executable, "-c", OWNER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        theirs = Path(owner.stdout.readline().decode().strip())
        first = leases.take(tmp_path, "run-")
        assert theirs.is_dir()
        owner.kill()

    second = leases.take(tmp_path, "run-")

    assert set(tmp_path.glob("*/")) == {first, second, tmp_path / "up"}
