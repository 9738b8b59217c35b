from reelsift.spam.arrivals import fingerprints, marked


def test_each_message_is_kept_relabelled_or_new(messages_of):
    known = fingerprints(messages_of([("ham", "hello"), ("ham", "lunch?"), ("spam", "win")]))
    tonight = messages_of([("ham", "Hello"), ("spam", "lunch?"), ("spam", "win"), ("ham", "hi")])

    found = marked(tonight, known).orderBy("line").select("fate", "was_spam").collect()

    assert found == [("kept", False), ("relabelled", False), ("kept", True), ("new", None)]
