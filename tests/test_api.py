"""Questions as programs and people really put them, on the sample's release."""

import pytest

from reelsift import api
from reelsift.errors import AmbiguousError, NotFoundError, UnreadableReleaseError, UsageError
from reelsift.server.follower import Follower
from reelsift.workspace import Workspace
from tests.asking import copy_of, ids, publish_altered
from tests.driving import reelsift

FAMILY = ["Toy Story", "Shrek", "Finding Nemo"]


@pytest.fixture(scope="module")
def movies(sample_workspace):
    return api.Movies(sample_workspace)


@pytest.fixture
def workspace(sample_workspace, tmp_path):
    return copy_of(sample_workspace, tmp_path)


def titles(rows):
    return [row["title"] for row in rows]


def test_what_was_just_watched_leaves_the_list_and_moves_it(movies):
    stored = ids(movies.recommend("7"))

    fresh = movies.recommend("7", recent=[stored[0], "no-such-film", *FAMILY])

    assert len(fresh) == 10
    assert ids(fresh.took)[0] == stored[0]
    assert not set(ids(fresh)) & {*ids(fresh.took), *ids(movies.history("7", 999))}
    assert ids(fresh) != ids(movies.recommend("7", exclude=ids(fresh.took)))
    assert [film["asked"] for film in fresh.skipped] == ["no-such-film"]


def test_an_unknown_user_gets_a_personal_list_from_recent_films(movies):
    fresh = movies.recommend("nobody", recent=FAMILY)

    assert fresh == movies.recommend(recent=FAMILY)
    assert fresh[0]["personal"]
    assert "The Lion King (1994)" in titles(fresh)
    assert fresh.notes == ["The release knows no user 'nobody'."]


def test_recent_films_that_are_all_unknown_or_doubtful_leave_the_list_as_it_was(movies):
    fresh = movies.recommend("7", recent=["99999", "star wars"])

    assert fresh == movies.recommend("7")
    assert (len(fresh.skipped), fresh.notes) == (2, [])


def test_an_unknown_film_is_skipped_but_a_doubtful_one_is_asked_about(movies):
    assert movies.recommend(liked=[*FAMILY, "Zardoz"]) == movies.recommend(liked=FAMILY)
    assert movies.recommend("7", exclude="99999").skipped[0]["asked"] == "99999"
    with pytest.raises(AmbiguousError):
        movies.recommend(liked=[*FAMILY, "star wars"])
    with pytest.raises(NotFoundError, match="Zardoz"):
        movies.recommend(liked="Zardoz")


def test_one_value_is_not_read_letter_by_letter(movies, sample_workspace):
    film = next(film for film in ids(movies.recommend("7")) if len(film) > 1)

    assert film not in ids(movies.recommend(7, exclude=film))
    assert movies.recommend("7 ", exclude=int(film)) == movies.recommend("7", exclude=[film])
    assert movies.recommend(liked=film) == movies.recommend(liked=iter([film]))
    assert ids(movies.recommend("7", exclude=f"{film},99999").took) == [film]
    assert [each["text"] for each in api.Spam(sample_workspace).classify("Win")] == ["Win"]


@pytest.mark.parametrize("n", [-1, 0, 2.5, "3"])
def test_a_wrong_count_is_a_usage_error(movies, n):
    for ask in (movies.recommend, movies.history, movies.similar, movies.search):
        with pytest.raises(UsageError, match="whole number"):
            ask("7", n=n)


@pytest.mark.parametrize("texts", [None, [None], b"Win", [3]])
def test_a_message_must_be_text(sample_workspace, texts):
    with pytest.raises(UsageError, match="must be text"):
        api.Spam(sample_workspace).classify(texts)


def test_an_export_from_a_film_site_gives_a_list(movies, tmp_path):
    own = tmp_path / "ratings.csv"
    own.write_text(
        "Date,Name,Year,Rating\n"
        "2025-03-14,Toy Story,1995,10\n2025-03-15,Shrek,2001,9\n"
        "2025-03-16,Dune,1984,8\n2025-03-17,Quiet Zeppelin,2024,8\n2025-03-18,42,2013,8\n"
    )
    same = tmp_path / "same.csv"
    same.write_text("title,rating,date\nToy Story,5,2025-03-14\nShrek,4.5,2025-03-15\n")

    picks = movies.recommend(ratings=own)

    assert picks == movies.recommend(ratings=same)
    assert titles(picks.took) == ["Toy Story (1995)", "Shrek (2001)"]
    assert [film["asked"] for film in picks.skipped] == ["Dune", "Quiet Zeppelin", "42"]
    assert "out of 10" in picks.notes[0]
    assert movies.recommend(ratings=own, out_of=20) != picks


def test_a_file_of_ids_is_read_as_ids(movies, tmp_path):
    own = tmp_path / "ratings.csv"
    own.write_text("item_id,rating\n42,5\n99999,4\n")

    assert ids(movies.recommend(ratings=own).took) == ["42"]


def test_where_filters_before_the_cut(workspace):
    def odd_or_even(film):
        return {"features": [f"Parity={['Even', 'Odd'][int(film['item_id']) % 2]}", "kind=film"]}

    publish_altered(workspace, "9", odd_or_even)

    picks = api.Movies(workspace).recommend("7", where=["parity=ODD", "kind=film"])

    assert [int(film) % 2 for film in ids(picks)] == [1] * 10
    assert api.Movies(workspace).recommend("7", where={"parity": "odd"}) == picks
    assert api.Movies(workspace).recommend("7", where=["parity=odd", "parity=even"]) == []


def test_excluding_a_film_that_has_two_ids_covers_both(movies, workspace):
    first, second = ids(movies.recommend("7"))[:2]
    twin = {"title": "Twice (1999)", "year": 1999}
    publish_altered(workspace, "9", lambda film: twin if film["item_id"] in (first, second) else {})

    for name in (first, second, "twice"):
        assert twin["title"] not in titles(api.Movies(workspace).recommend("7", exclude=name))


def test_a_pinned_release_stays_and_each_answer_names_its_release(workspace):
    following = api.Movies(workspace)
    pinned = following.pinned()

    publish_altered(workspace, "9", lambda film: {})

    assert following.recommend("7").release == "9"
    assert pinned.recommend("7").release == pinned.release.id != "9"


def test_the_commands_name_the_film_they_took_and_those_they_skipped(sample_workspace):
    similar = reelsift(sample_workspace, "similar", "godfather 2")
    fresh = reelsift(sample_workspace, "recommend", "7", "--recent", "shrek", "--recent", "Zardoz")

    assert "Took 'godfather 2' as The Godfather Part II (1974)" in similar.stderr.replace(":", "")
    assert "Took 'shrek' as Shrek (2001)" in fresh.stderr
    assert "Skipped: No film has the id or title 'Zardoz'" in fresh.stderr
    assert "knows no user" not in fresh.stderr


def test_a_title_cannot_steer_the_terminal(workspace):
    title = "7 \x1b]0;x\x07\x9b2J"
    altered = {"1": {"title": "7 (2007)"}, "7": {"title": title}}
    publish_altered(workspace, "9", lambda film: altered.get(film["item_id"], {}))

    question = reelsift(workspace, "similar", "7", status=1).stderr
    answer = reelsift(workspace, "similar", "id:7").stderr

    assert "Which film is '7'?" in question
    for said in (question, answer):
        assert "]0;x" in said
        assert not set(said) & set("\x1b\x07\x9b")


def test_a_flipped_bit_in_a_large_release_is_neither_exported_nor_served(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr("reelsift.releases.release.QUICK_TO_CHECK", 0)
    movies, follower = api.Movies(workspace), Follower(Workspace.at(workspace))
    part = next(movies.release.folder.glob("recommendations.parquet/*.parquet"))
    content = bytearray(part.read_bytes())
    content[len(content) // 2] ^= 1
    part.write_bytes(content)

    follower.catch_up()

    with pytest.raises(UnreadableReleaseError, match="damaged"):
        follower.current(api.Movies)
    with pytest.raises(UnreadableReleaseError, match="damaged"):
        movies.export(str(tmp_path / "lists.csv"))
