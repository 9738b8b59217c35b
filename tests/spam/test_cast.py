from reelsift.spam.cast import cast


def test_labels_are_read_whatever_their_case_or_padding_and_no_row_is_lost(spark):
    labels = ["Spam", " ham", "HAM\u00a0", "1.0", "0", "maybe", "10", None]
    loaded = spark.createDataFrame(
        [("a.csv", line, label, None, None) for line, label in enumerate(labels)],
        "file string, line long, label string, text string, fault string",
    )

    rows = cast(loaded, ["SPAM", "1"], ["ham", "0"]).orderBy("line").collect()

    assert [row.label for row in rows] == ["spam", "ham", "ham", "spam", "ham", None, None, None]
    assert {row.text for row in rows} == {""}
