import pytest

from reelsift.errors import ReelsiftError
from reelsift.spark import java


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(java, "OWN_HOME", tmp_path / "absent")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("banner", "said"),
    [('java version "1.8.0_402"', "is Java 8"), ("Exec format error", "does not start")],
)
def test_the_wrong_java_is_named(home, banner, said):
    program = home / "bin" / "java"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\necho '{banner}' >&2\n")
    program.chmod(0o755)

    with pytest.raises(ReelsiftError, match=f"Java 17 or 21.*{said}"):
        java.select()


def test_no_java_says_how_to_get_one(home, monkeypatch):
    monkeypatch.delenv("JAVA_HOME")
    monkeypatch.setenv("PATH", str(home))

    with pytest.raises(ReelsiftError, match=r"none was found.*reelsift\.spark\.java"):
        java.select()
