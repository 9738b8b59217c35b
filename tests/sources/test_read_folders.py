import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.errors import InvalidDataError

FILM = {"item_id": "7", "title": "Pärt: Two (1999)", "genres": ["Comedy", "Drama"], "year": 1999}
UNTOLD = {"available": True, "features": []}
USER = {"user_id": "1", "age": 25, "sex": "F", "occupation": "4"}
FLAGS = "|".join("0000010010000000000")
EDITIONS = {
    "100k": {
        "u.data": "1\t7\t4\t881250949\n",
        "u.item": f"7|Pärt: Two (1999)|01-Jan-1999||address|{FLAGS}\n".encode("latin-1"),
        "u.user": "1|25|F|4|12345\n",
    },
    "1m": {
        "ratings.dat": "1::7::4::881250949\n",
        "movies.dat": "7::Pärt: Two (1999)::Comedy|Drama\n".encode("latin-1"),
        "users.dat": "1::F::25::4::12345\n",
    },
    "csv": {
        "ratings.csv": "userId,movieId,rating,timestamp\n1,7,4,881250949\n",
        "movies.csv": 'id;Genre;Name\n7;"Comedy, Drama";Pärt: Two (1999)\n7;Horror;A repeat\n',
        "users.csv": "customer,Gender,age,job\n1,F,25,4\n",
    },
}
CLUTTER = {
    "README": "1 2 3\n",
    "u.genre": "unknown|0\nAction|1\n",
    "u.info": "943 users\n1682 items\n",
    "links.csv": "movieId,imdbId,tmdbId\n7,0114709,862\n",
    "tags.csv": "userId,movieId,tag,timestamp\n1,7,funny,1215184630\n",
    "tags.dat": "1::7::Very funny::1215184630\n",
    "genome-tags.csv": "tagId,tag\n7,Time travel\n",
    "poster.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "__MACOSX/._ratings.csv": "9,9,9\n",
}


@pytest.mark.parametrize("edition", EDITIONS.values(), ids=EDITIONS)
@pytest.mark.parametrize("names", [None, ["c.txt", "b", "a.txt"], ["t3.csv", "t2.csv", "t1.csv"]])
def test_titles_and_users_are_found_under_any_names(load_ratings, edition, names):
    files = dict(zip(names or edition, edition.values(), strict=True))

    result = load_ratings({"inner folder": files | CLUTTER})

    assert result.rows("user_id", "item_id", "rating") == [("1", "7", "4")]
    assert (result.table("items"), result.table("users")) == ([FILM | UNTOLD], [USER])


def test_the_layout_shows_a_whole_star_edition(load_ratings):
    assert load_ratings(EDITIONS["100k"]).loaded.settings == {"min_rating": 1, "max_rating": 5}
    assert load_ratings({"ratings.dat": "1::7::0.5\n"}).loaded.settings == {}


def test_folds_are_not_parts_and_one_file_is_read_alone(load_ratings, save):
    folder = save(EDITIONS["100k"] | {"u1.base": "2\t7\t5\t881250949\n"})

    whole, alone = load_ratings(folder), load_ratings(folder / "u1.base")

    assert whole.column("file") == ["u.data"]
    assert "Did not use u1.base." in whole.loaded.warnings
    assert (alone.column("user_id"), alone.table("items")) == (["2"], [])


def test_parts_are_read_in_order_each_by_its_own_header(load_ratings):
    result = load_ratings(
        {
            "part-1.csv": "item,user,rating\n7,a,1\n",
            "part-2.csv.gz": gzip.compress(b"7,b,2\n"),
            "part-10.csv": "user;item;rating\n\nc;7;3\n",
            "part-11.csv": "",
            "part-12.csv": "d,7,4,1000000000\n",
            "_SUCCESS": "",
            ".part-1.csv.crc": "crc",
        }
    )

    assert result.rows("file", "line", "user_id") == [
        ("part-1.csv", 2, "a"),
        ("part-2.csv.gz", 1, "b"),
        ("part-10.csv", 3, "c"),
        ("part-12.csv", 1, "d"),
    ]


@pytest.mark.parametrize("first", ["ratings.csv", "ratings-1.csv"])
def test_numbered_parts_follow_a_usual_name(load_ratings, first):
    files = {"ratings-2.csv": "b,7,4\n", first: "a,7,4\n", "ratings-old.csv": "c,7,4\n"}

    users = load_ratings(files).column("user_id")

    assert users == (["a", "b"] if first == "ratings.csv" else ["a", "b", "c"])


def test_tables_written_as_folders_of_parts(load_ratings):
    result = load_ratings(
        {
            "ratings/part-0.csv": "user,item,rating\n1,7,4\n",
            "films/part-0.csv": "id,title\n7,Heat\n",
        }
    )

    assert (result.loaded.rows, result.table("items")[0]["title"]) == (1, "Heat")


def test_a_part_that_cannot_be_read_is_an_error(load_ratings):
    with pytest.raises(InvalidDataError, match=r"day-2\.csv has no"):
        load_ratings({"day-1.csv": "1,7,4\n", "day-2.csv": "The export failed\n"})


def test_a_folder_without_ratings_says_what_is_missing(load_ratings):
    with pytest.raises(InvalidDataError, match=r"films\.csv has no user_id column"):
        load_ratings({"films.csv": "movieId,title\n7,Heat\n", "notes": "x"})


def test_titles_come_from_the_ratings_file_if_it_has_them(load_ratings):
    joined = load_ratings("user,movieId,title,rating\n1,7,Heat,4\n2,7,Heat,5\n")

    assert joined.table("items") == [
        {"item_id": "7", "title": "Heat", "genres": [], "year": None} | UNTOLD
    ]


def test_peoples_names_and_films_years_are_not_misread(load_ratings):
    named = {"r.csv": "user,name,item,rating\n1,Ann,7,4\n", "customers.csv": "id,name\n7,Bob\n"}
    dated = load_ratings({"a.csv": "1,7,4\n", "b.csv": "7,Heat,1995\n"})

    assert load_ratings(named).table("items") == []
    assert (dated.loaded.rows, dated.table("items")[0]["year"]) == (1, 1995)


def test_titles_in_parquet(load_ratings, save):
    folder = save({"ratings.csv": "1,7,4\n"})
    pq.write_table(pa.Table.from_pylist([FILM]), folder / "films.parquet")

    assert load_ratings(folder).table("items") == [FILM | UNTOLD]


@pytest.mark.parametrize(
    ("source", "rows", "films", "users", "titles"),
    [
        ("ml-100k", 100_000, 1682, 943, {"543": "Misérables, Les (1995)"}),
        ("ml-latest-small", 100_836, 9742, 0, {"7789": "11'09\"01 - September 11 (2002)"}),
        ("ml-1m", 50_440, 3883, 6040, {"73": "Misérables, Les (1995)"}),
        ("layouts/ml-10M100K", 200, 200, 0, {"1": "Toy Story (1995)"}),
        *((f"layouts/ml-{size}m", 199, 199, 0, {"1": "Toy Story (1995)"}) for size in (20, 25, 32)),
    ],
)
def test_real_editions(load_ratings, real_data, source, rows, films, users, titles):
    result = load_ratings(real_data / source)
    found = {film["item_id"]: film["title"] for film in result.table("items")}

    assert (result.loaded.rows, len(found), len(result.table("users"))) == (rows, films, users)
    assert titles.items() <= found.items()


def test_real_million_ratings(load_ratings, real_data):
    result = load_ratings(real_data / "ml-1m-all-ratings-no-timestamps.dat.gz")
    table = pq.read_table(result.folder / "loaded.parquet")

    assert len(table) == table["fault"].null_count == table["line"][-1].as_py() == 1_000_209
    assert (len(table["user_id"].unique()), len(table["item_id"].unique())) == (6040, 3706)


@pytest.mark.parametrize("header", ["user,item,ratng", "usr,item,rating"])
def test_a_part_with_a_misspelt_header_is_an_error(load_ratings, header):
    with pytest.raises(InvalidDataError, match=r"feb\.csv has no"):
        load_ratings({"jan.csv": "user,item,rating\n1,7,4\n", "feb.csv": f"{header}\n2,7,4\n"})


def test_a_part_of_the_messages_with_a_misspelt_header_is_an_error(load_messages):
    with pytest.raises(InvalidDataError, match=r"feb\.csv has no label"):
        load_messages({"jan.csv": "label,text\nham,Hi\n", "feb.csv": "lable,text\nspam,Win\n"})


def test_only_documents_are_left_out_unlisted(load_ratings):
    files = {"jan.csv": "1,7,4\n", "licensed.csv": "2,7,4\n", "feb.csv": "", "LICENSE": "1 2 3\n"}

    loaded = load_ratings(files).loaded

    assert (loaded.files, loaded.warnings[-1]) == (
        ["jan.csv", "licensed.csv"],
        "Did not use feb.csv.",
    )


def test_a_part_with_a_bad_byte_is_an_error(load_ratings):
    damaged = "user,item,rating\nZoë,7,4\n".encode() + b"Zo\xeb,8,4\n"
    files = {"jan.csv": "user,item,rating\n1,7,4\n", "feb.csv": damaged}

    with pytest.raises(InvalidDataError, match=r"Line 3 of feb\.csv"):
        load_ratings(files, encoding="utf-8")
