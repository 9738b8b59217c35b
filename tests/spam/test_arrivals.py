from reelsift.spam.arrivals import arrivals, fingerprints


def test_new_texts_and_changed_labels_are_arrivals(messages_of):
    known = fingerprints(messages_of([("ham", "hello"), ("ham", "lunch?"), ("spam", "win")]))
    tonight = [
        ("ham", "Hello"),
        ("spam", "lunch?"),
        ("spam", "win"),
        ("spam", "new"),
        ("ham", "hi"),
    ]

    assert arrivals(messages_of(tonight), known) == {"ham": 1, "spam": 2}
