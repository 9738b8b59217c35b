from reelsift.spam.describe import Description, describe


def test_repeats_and_conflicts_are_counted_on_texts_as_the_model_reads_them(messages_of):
    messages = messages_of(
        [("ham", "ok"), ("ham", "OK  "), ("ham", "call 1"), ("spam", "Call 2"), ("spam", "win")]
    )

    assert describe(messages) == Description(
        histogram={"ham": 3, "spam": 2},
        repeats=2,
        conflicts=1,
        mean_length={"ham": 4, "spam": 4.5},
        corrected=0,
    )
