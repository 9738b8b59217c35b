import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from reelsift.errors import NotFoundError, UnreadableReleaseError
from reelsift.releases.release import FORMAT, seal
from reelsift.releases.store import KEEP_NEWEST, Store


@pytest.fixture
def store(tmp_path):
    folder = tmp_path / "releases" / "movies"
    folder.mkdir(parents=True)
    return Store(folder)


def add(store, release, *, live=True):
    draft = store.folder.parent / f"draft-{release}"
    draft.mkdir()
    (draft / "model.bin").write_text(f"model {release}")
    seal(draft, {"source": {"kind": "path"}})
    store.add(draft, release)
    if live:
        store.promote(release)


def test_nothing_live_says_how_to_publish(store):
    with pytest.raises(NotFoundError, match="reelsift run movies"):
        store.live()


def test_rollback_walks_back_through_what_was_live_and_promote_ends_the_hold(store):
    for release, live in [("1", True), ("2", True), ("3", False), ("4", True)]:
        add(store, release, live=live)

    assert [store.rollback(), store.rollback()] == ["2", "1"]
    assert store.pointer().rolled_back
    with pytest.raises(NotFoundError, match="no earlier"):
        store.rollback()

    store.promote("3")

    assert (store.live().id, store.pointer().rolled_back) == ("3", False)


@pytest.mark.parametrize("name", ["2", "../movies/1", ""])
def test_only_a_listed_release_can_be_promoted(store, name):
    add(store, "1")

    with pytest.raises(NotFoundError, match="reelsift releases movies"):
        store.promote(name)


def test_pruning_spares_the_live_release_and_the_one_before(store):
    for release in ["00", "01", "02", "03"]:
        add(store, release)
    held = [f"1{number}" for number in range(KEEP_NEWEST + 1)]
    for release in held:
        add(store, release, live=False)

    store.prune()

    assert sorted(store.ids()) == ["01", "02", "03", *held[1:]]


@pytest.mark.parametrize(
    ("file", "content"),
    [("model.bin", None), ("model.bin", "mod"), ("model.bin", "model X"), ("manifest.json", "{")],
)
def test_a_damaged_release_is_named_and_can_be_rolled_back_from(store, file, content):
    add(store, "1")
    add(store, "2")
    path = store.folder / "2" / file
    path.unlink() if content is None else path.write_text(content)

    with pytest.raises(UnreadableReleaseError, match=f"damaged: {file}.*rollback"):
        store.live()

    assert [entry["release"] for entry in store.listing()] == ["2", "1"]
    assert store.rollback() == store.live().id == "1"
    with pytest.raises(UnreadableReleaseError):
        store.promote("2")


def test_a_release_from_a_newer_version_asks_for_an_upgrade(store):
    add(store, "1")
    (store.folder / "1" / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))

    with pytest.raises(UnreadableReleaseError, match="Upgrade reelsift"):
        store.live()


def test_the_pointer_is_whole_while_many_move_it(store):
    for release in "123":
        add(store, release)

    def move(release):
        for _ in range(100):
            Store(store.folder).promote(release)

    with ThreadPoolExecutor() as pool:
        movers = [pool.submit(move, release) for release in "123"]
        while not all(mover.done() for mover in movers):
            pointer = store.pointer()
            assert sorted([pointer.release, *pointer.before]) == ["1", "2", "3"]
        for mover in movers:
            mover.result()


def test_each_move_is_on_record_and_gives_each_release_its_state(store):
    for release, live in [("1", True), ("2", True), ("3", False), ("4", False)]:
        add(store, release, live=live)
    store.promote("2")  # as a retried task does
    store.promote("3", by="an operator")
    with (store.folder / "moves.jsonl").open("a") as file:
        file.write('{"action": "cut sho')
    store.rollback(by="another")

    assert [(move.action, move.release, move.replaced, move.by) for move in store.moves()] == [
        ("rollback", "2", "3", "another"),
        ("promote", "3", "2", "an operator"),
        ("publish", "2", "1", None),
        ("publish", "1", None, None),
    ]
    states = [entry["state"] for entry in store.listing()]
    assert states == ["not live", "rolled back", "live", "was live"]
