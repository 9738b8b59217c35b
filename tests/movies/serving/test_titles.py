import pytest

from reelsift.errors import NotFoundError
from reelsift.movies.serving import titles

RATINGS = {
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
}
TITLES = list(RATINGS)


def find(query):
    ids = [str(100 + place) for place in range(len(TITLES))]
    return TITLES[titles.find(query, TITLES, ids, list(RATINGS.values()))]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("the godfather", "Godfather, The (1972)"),
        ("Godfater", "Godfather, The (1972)"),
        ("The Godfather Part II", "Godfather: Part II, The (1974)"),
        ("les miserables", "Misérables, Les (1995)"),
        ("sabrina 1954", "Sabrina (1954)"),
        ("se7en", "Seven (a.k.a. Se7en) (1995)"),
        ("blade runner", "Blade Runner (1982)"),
        ("Blade Runner 2049", "Blade Runner 2049 (2017)"),
        ("1917", "1917 (2019)"),
        ("schindlers list", "Schindler's List (1993)"),
        ("raiders", "Raiders of the Lost Ark (1981)"),
        ("千と千尋の神隠し", "千と千尋の神隠し (2001)"),
    ],
)
def test_a_title_is_found_as_people_write_it(query, title):
    assert find(query) == title


def test_an_ambiguous_title_lists_the_candidates():
    with pytest.raises(NotFoundError, match=r"Sabrina \(1995\) \(id 104\); Sabrina \(1954\)"):
        find("Sabrina")


@pytest.mark.parametrize("query", ["Zardoz", "", "?!", "2049"])
def test_an_unknown_title_is_not_guessed(query):
    with pytest.raises(NotFoundError, match="No film"):
        find(query)


def test_of_a_film_listed_twice_the_more_rated_is_taken():
    assert titles.find("heat", ["Heat (1995)", "Heat (1995)"], ["1", "2"], [3, 30]) == 1
