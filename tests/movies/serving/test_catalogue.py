"""Finding the film that a person means, and the films that pass a filter."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.errors import AmbiguousError, NotFoundError, UsageError
from reelsift.movies.data.ids import Ids
from reelsift.movies.serving.catalogue import Catalogue

RATINGS = {  # simulated counts; the ids run from 100
    "Godfather, The (1972)": 9,
    "Godfather: Part II, The (1974)": 5,
    "Misérables, Les (1995)": 1,
    "Sabrina (1954)": 2,
    "Sabrina (1995)": 3,
    "Seven (a.k.a. Se7en) (1995)": 7,
    "Blade Runner (1982)": 8,
    "Blade Runner 2049 (2017)": 4,
    "1917 (2019)": 2,
    "Schindler's List (1993)": 6,
    "Raiders of the Lost Ark (1981)": 6,
    "千と千尋の神隠し (2001)": 2,
    "Rock, The (1996)": 9,
    "E.T. the Extra-Terrestrial (1982)": 9,
    "Nénette et Boni (1996)": 1,
    "Lord of the Rings, The (1978)": 1,
    "Lord of the Rings: The Two Towers, The (2002)": 9,
    "101 (2010)": 1,
    "Spider-Man (2002)": 5,
    "Predator (1987)": 5,
    "Terminator 2: Judgment Day (1991)": 5,
    "Twelve Monkeys (1995)": 5,
    "2001: A Space Odyssey (1968)": 5,
    "Die Hard (1988)": 5,
    "$ (1971)": 1,
}


def catalogue(folder, titles, **columns):
    ids = columns.pop("ids", [str(100 + place) for place in range(len(titles))])
    table = {
        "item_id": ids,
        "title": titles,
        "genres": pa.array([[]] * len(ids), pa.list_(pa.string())),
        "year": pa.nulls(len(ids), pa.int32()),
        "ratings": [1] * len(ids),
    }
    pq.write_table(pa.table(table | columns), folder / "items.parquet")
    return Catalogue(folder / "items.parquet", Ids.of(ids))


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return catalogue(tmp_path_factory.mktemp("films"), [*RATINGS], ratings=[*RATINGS.values()])


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("the godfather", "Godfather, The (1972)"),
        ("Godfater", "Godfather, The (1972)"),
        ("The Godfather Part II", "Godfather: Part II, The (1974)"),
        ("godfather 2", "Godfather: Part II, The (1974)"),
        ("les miserables", "Misérables, Les (1995)"),
        ("sabrina 1954", "Sabrina (1954)"),
        ("sabrina (1996)", "Sabrina (1995)"),
        ("se7en", "Seven (a.k.a. Se7en) (1995)"),
        ("blade runner", "Blade Runner (1982)"),
        ("Blade Runner 2049", "Blade Runner 2049 (2017)"),
        ("1917", "1917 (2019)"),
        ("schindlers list", "Schindler's List (1993)"),
        ("raiders", "Raiders of the Lost Ark (1981)"),
        ("千と千尋の神隠し", "千と千尋の神隠し (2001)"),
        ("lord of the rings 1978", "Lord of the Rings, The (1978)"),
        ("the two towers", "Lord of the Rings: The Two Towers, The (2002)"),
        ("spiderman", "Spider-Man (2002)"),
        ("terminator 2", "Terminator 2: Judgment Day (1991)"),
        ("12 monkeys", "Twelve Monkeys (1995)"),
        (" 112 ", "Rock, The (1996)"),
        ("$", "$ (1971)"),
    ],
)
def test_a_title_is_found_as_people_write_it(films, query, title):
    assert films.titles[films.find(query)] == title


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Sabrina", "Sabrina (1995)"),
        ("rocky", "Rock, The (1996)"),
        ("et", "E.T. the Extra-Terrestrial (1982)"),
        ("lord of the rings", "Lord of the Rings: The Two Towers, The (2002)"),
        ("godfather 3", "Godfather, The (1972)"),
        ("predators", "Predator (1987)"),
        ("terminator", "Terminator 2: Judgment Day (1991)"),
        ("Die Hard (2020)", "Die Hard (1988)"),
        ("hard", "Die Hard (1988)"),
        ("2001", "2001: A Space Odyssey (1968)"),
    ],
)
def test_a_doubtful_title_is_a_question(films, query, first):
    with pytest.raises(AmbiguousError, match=re.escape(first)) as question:
        films.find(query)

    assert question.value.candidates[0]["title"] == first


@pytest.mark.parametrize("query", ["Zardoz", "", "?!", "2049", "id:999"])
def test_an_unknown_title_is_not_guessed(films, query):
    with pytest.raises(NotFoundError, match="No film"):
        films.find(query)


def test_an_id_that_is_also_a_title_is_a_question_for_people_only(films):
    assert films.titles[films.find("101")] == "Godfather: Part II, The (1974)"
    with pytest.raises(AmbiguousError, match=r"101 \(2010\) is id:117; Godfather.* is id:101"):
        films.find("101", ids_win=False)
    assert films.find("id:101", ids_win=False) == films.find("101")
    assert films.find("101 (2010)", ids_win=False) == films.find("117")


def test_every_film_is_found_by_its_own_title(films):
    assert [films.find(title) for title in RATINGS] == list(range(len(RATINGS)))


@given(st.text(max_size=30) | st.text("thea 12(),:'\n", max_size=12))
def test_any_text_gets_a_film_or_a_sentence(films, text):
    assert len(films.search(text, 3)) <= 3
    try:
        found = films.find(text, ids_win=False)
    except NotFoundError:
        return
    assert 0 <= found < len(RATINGS)


def test_an_unknown_code_is_not_taken_for_its_neighbour(tmp_path):
    codes = ["B00ABCDEFG", "B00ABCDEFH"]

    with pytest.raises(NotFoundError, match="No film"):
        catalogue(tmp_path, codes, ids=codes).find("B00ABCDEXG")


def test_one_title_and_year_is_one_film(tmp_path):
    films = catalogue(tmp_path, ["Heat"] * 3, year=[1995, 1986, 1995], ratings=[3, 5, 30])

    assert films.find("heat 1995") == films.by_title("Heat", 1995) == 2
    assert [films.copies(item) for item in range(3)] == [[2, 0], [1], [2, 0]]
    assert films.search("hea", 10) == [2, 1]
    with pytest.raises(AmbiguousError, match=r"Heat \(1995\) is id:102; Heat \(1986\)"):
        films.find("Heat")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("godf", ["Godfather, The (1972)", "Godfather: Part II, The (1974)"]),
        ("sabrina 1954", ["Sabrina (1954)", "Sabrina (1995)"]),
        ("towers lord", ["Lord of the Rings: The Two Towers, The (2002)"]),
        ("shindlers list", ["Schindler's List (1993)"]),
        ("101", ["101 (2010)", "Godfather: Part II, The (1974)"]),
        (" ", []),
    ],
)
def test_search(films, text, found):
    assert [films.titles[item] for item in films.search(text, 5)] == found


def test_filters_take_any_letter_case(tmp_path):
    features = [["Director=Agnès Varda", "tag=a=b"], None, ["director=AGNÈS VARDA"]]
    genres = [["Drama"], ["drama", "War"], []]
    films = catalogue(tmp_path, ["A", "B", "C"], features=features, genres=genres)

    assert films.in_genre("DRAMA").tolist() == [True, True, False]
    assert films.having("director = agnès varda").tolist() == [True, False, True]
    assert films.having("TAG=a=b").tolist() == [True, False, False]
    with pytest.raises(NotFoundError, match="Choose from director, tag"):
        films.having("studio=x")
    with pytest.raises(NotFoundError, match="Check the value"):
        films.having("director=x")
    with pytest.raises(UsageError, match="NAME=VALUE"):
        films.having("director")


def test_a_release_without_features_or_genres_says_so(films):
    with pytest.raises(NotFoundError, match="item_features"):
        films.having("director=x")
    with pytest.raises(NotFoundError, match="no genres"):
        films.in_genre("drama")
