from concurrent.futures import ThreadPoolExecutor

import pytest

from reelsift.errors import ReelsiftError
from reelsift.releases.erased import Erased


def test_a_reader_sees_each_addition_at_once(tmp_path):
    reader = Erased(tmp_path)
    assert (bool(reader), reader.version, reader.among(["7"])) == (False, None, [False])

    Erased(tmp_path).add(["7"])
    first = reader.version
    Erased(tmp_path).add(["ann@example.org"])

    assert reader.among(["7", "007", "ann@example.org"]) == [True, False, True]
    assert first not in (None, reader.version)
    assert "example" not in (tmp_path / "erased.json").read_text()


def test_erasing_a_user_again_changes_nothing(tmp_path):
    (erased := Erased(tmp_path)).add(["a", "b"])
    before = erased.version

    erased.add(["a"])

    assert erased.version == before


def test_additions_at_the_same_time_all_count(tmp_path):
    users = list(map(str, range(12)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda user: Erased(tmp_path).add([user]), users))

    assert all(Erased(tmp_path).among(users))


def test_a_damaged_list_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / "erased.json").write_text('{"sha256": ["ab')

    with pytest.raises(ReelsiftError, match="is damaged"):
        Erased(tmp_path).among(["a"])
