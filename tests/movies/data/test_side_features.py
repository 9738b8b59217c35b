from reelsift.movies.data import side_features


def test_the_classic_recipe_gives_seven_slots_with_the_rarest_all_zeros(spark):
    common = [(first, second) for first in "abcd" for second in "wxy"]
    table = spark.createDataFrame([*common, ("e", "z")], "first string, second string")

    recipe = side_features.encoder(["first", "second"])
    recipe.getStages()[0].setHandleInvalid("error")  # MLlib's default, with no slot for the unseen

    encoded = recipe.fit(table).transform(table)

    vectors = {row.first: row.features for row in encoded.collect()}
    assert {vector.size for vector in vectors.values()} == {7}
    assert (vectors["a"].numNonzeros(), vectors["e"].numNonzeros()) == (2, 0)


def test_unseen_and_missing_categories_are_all_zeros(spark):
    known = spark.createDataFrame([("a",), ("b",)], "job string")
    later = spark.createDataFrame([("b",), ("new",), (None,)], "job string")

    encoded = side_features.encoder(["job"]).fit(known).transform(later)

    assert [list(row.features) for row in encoded.collect()] == [[0, 1], [0, 0], [0, 0]]


def test_films_are_encoded_by_decade_and_genres(spark):
    items = spark.createDataFrame(
        [("1", ["Drama", "War"], 1990), ("2", ["Drama"], 1999), ("3", None, 2001)],
        "item_id string, genres array<string>, year int",
    ).selectExpr("*", "cast(array() as array<string>) as features")

    encoded = dict(side_features.of_items(items).collect())

    assert encoded == {"1": [1, 0, 1, 1], "2": [1, 0, 1, 0], "3": [0, 1, 0, 0]}
    assert side_features.of_items(items.limit(0)) is None
