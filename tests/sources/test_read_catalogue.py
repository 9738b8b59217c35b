import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.errors import InvalidDataError
from reelsift.sources.catalogue import layout

FILMS = range(1, 21)
EVENTS = "userId,movieId,rating\n" + "".join(f"1,{film},4\n" for film in FILMS)
TITLES = {str(film): f"Film {film}" for film in FILMS}


def table(header, row):
    return "\n".join([header, *(row(film) for film in FILMS)])


def titles(result):
    return {item["item_id"]: item["title"] for item in result.table("items")}


def test_a_catalogue_apart_gives_availability_features_and_films_without_events(load_ratings):
    catalogue = (
        "id,title,available,Director,tags,year,plot\n"
        '7,Heat,no,Mann,"la, heist",1995,Cops\n8,New,,"Downey, Jr.",,2024,\n'
    )

    result = load_ratings("user,item\n1,7\n", catalogue, item_features="director,tags,year")

    assert [(i["item_id"], i["available"], i["features"]) for i in result.table("items")] == [
        ("7", False, ["director=Mann", "tags=la", "tags=heist", "year=1995"]),
        ("8", True, ["director=Downey, Jr.", "year=2024"]),
    ]
    assert "did not use the column(s) 'plot'. To learn" in result.loaded.warnings[0]


def test_availability_and_features_may_be_in_tables_of_their_own(load_ratings):
    files = {
        "ratings.csv": "userId,movieId,rating\n1,7,4\n",
        "movies.csv": "movieId,title\n7,Heat\n",
        "stock.csv": "movieId,available\n7,0\n",
        "tags.csv": "userId,movieId,tag\n1,7,la\n2,7,heist\n3,7,la\n",
    }

    [item] = load_ratings(files, item_features="tag").table("items")

    assert (item["title"], item["available"]) == ("Heat", False)
    assert item["features"] == ["tag=la", "tag=heist"]


def test_the_newest_part_of_a_catalogue_wins(load_ratings):
    days = {f"films-{day}.csv": f"id,title,available\n7,Heat,{day < 10}\n" for day in (9, 10)}

    assert not load_ratings("user,item\n1,7\n", days).table("items")[0]["available"]


def test_events_may_hold_their_own_features(load_ratings):
    result = load_ratings(
        "user,title,director\n1,Heat,Mann\n2,Heat,Mann\n", item_features="director"
    )

    [item] = result.table("items")
    assert (item["title"], item["features"], result.loaded.warnings) == (
        "Heat",
        ["director=Mann"],
        [],
    )


@given(st.permutations(range(1, 61)))
def test_the_key_is_found_through_links_whatever_overlaps_by_chance(load_ratings, other):
    files = {
        "ratings.csv": EVENTS,
        "links.csv": table("movieId,tmdbId", lambda film: f"{film},{other[film]}"),
        "metadata.csv": table("id,title", lambda film: f"{other[film]},Film {film}"),
    }
    by_chance = {other[film] for film in FILMS} & set(FILMS)

    if len(by_chance) < 16:
        assert titles(load_ratings(files)) == TITLES
    assert titles(load_ratings(files, catalogue_key="tmdbId=id")) == TITLES


def test_links_may_write_imdb_ids_without_their_prefix(load_ratings):
    files = {"ratings.csv": EVENTS, "links.csv": table("movieId,imdbId", "{0},9{0:05}".format)}

    result = load_ratings(files, table("tconst,primaryTitle", "tt09{0:05},Film {0}".format))

    assert titles(result) == TITLES
    assert "by imdbId=tconst through links.csv" in result.loaded.warnings[-1]


def test_the_key_goes_by_values_and_not_by_name(load_ratings):
    catalogue = table("id,sku,title", lambda film: f"{film + 100},{film},Film {film}")

    assert titles(load_ratings(EVENTS, catalogue)) == TITLES


def test_a_row_number_is_no_key(load_ratings):
    catalogue = table(",movieId,title", lambda film: f"{film},{film * 2},Film {film * 2}")

    result = load_ratings(EVENTS, catalogue)

    assert titles(result)["2"] == "Film 2"
    assert "10 of the 20 films in the events are not in the catalogue" in result.loaded.warnings[-1]


@pytest.mark.parametrize(
    ("catalogue", "options"),
    [
        (table("id,title", lambda film: f"{film * 3},Film"), r"catalogue_key=id \(6 match"),
        (table("id,old_id,title", lambda film: f"{film},{21 - film},Film"), "=id .* or .*=old_id"),
    ],
    ids=["few match", "two match"],
)
def test_a_doubtful_key_is_a_question(load_ratings, catalogue, options):
    with pytest.raises(InvalidDataError, match=options):
        load_ratings(EVENTS, catalogue)

    assert "3" in titles(load_ratings(EVENTS, catalogue, catalogue_key="id"))


@pytest.mark.parametrize(
    ("catalogue", "settings", "message"),
    [
        ("ref,title\nx,Heat\n", {}, "No column of the catalogue .* such as 1, 2, 3"),
        ("id,title\nx,Heat\n", {}, "No column of the catalogue"),
        ("id,plot\n1,cops\n", {}, "no title column"),
        ("id,title\n1,Heat\n", {"item_features": "cast"}, "no column 'cast'"),
        ("id,title\n1,Heat\n", {"catalogue_key": "ref"}, "no key 'ref'"),
        ("id,title,available\n1,Heat,soon\n", {}, "Line 2 .* 'soon' for `available`"),
    ],
)
def test_a_catalogue_that_will_not_do_gets_a_sentence(load_ratings, catalogue, settings, message):
    with pytest.raises(InvalidDataError, match=message):
        load_ratings(EVENTS, catalogue, **settings)


def test_an_assumed_encoding_is_shown_on_a_title(load_ratings):
    catalogue = "id,title\n1,Léon\n2,Człowiek z żelaza\n".encode("cp1250")

    assert (
        "Windows-1252, as in “Cz³owiek z ¿elaza”"
        in load_ratings(EVENTS, catalogue).loaded.warnings[0]
    )
    assert titles(load_ratings(EVENTS, catalogue, encoding="cp1250"))["2"] == "Człowiek z żelaza"


@pytest.mark.parametrize(
    "cell",
    [
        "a b|c",
        "a b; c",
        '["a b", "c"]',
        '{"a b",c}',
        "[a b, c]",
        "[{'id': 1, 'name': 'a b'}, {'id': 2, 'name': 'c'}]",
        '[{"name": "a b", "x": null}, {"name": "c"}]',
    ],
)
def test_a_cell_may_hold_several_values(cell):
    assert layout.values(cell) == ["a b", "c"]


def test_an_empty_catalogue_does_not_pass_unnoticed(load_ratings):
    events, empty = "user,item\na,1\n", "item,available\n"

    with pytest.raises(InvalidDataError, match="has no films"):
        load_ratings(events, apart=empty)
    beside = load_ratings({"events.csv": events, "films.csv": empty})
    assert "films.csv: found no films in it." in beside.loaded.warnings
