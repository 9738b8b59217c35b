import pytest

from reelsift.spam.evaluation import curves, evaluate

JUDGEMENT = "struct<log_odds: double, blocked: boolean>"


@pytest.fixture
def scored(spark):
    """Make test rows out of (key, spam, our log-odds, the baseline's)."""
    return lambda rows: spark.createDataFrame(
        [(key, spam, *((float(z), z > 0) for z in scores)) for key, spam, *scores in rows],
        f"key long, spam boolean, ours {JUDGEMENT}, baseline {JUDGEMENT}",
    )


def verdicts(result):
    return {each.baseline: (each.verdict, each.passed) for each in result.comparisons}


HAM = [(key, False, -1, -1) for key in range(100, 300)]


def test_a_filter_that_always_says_ham_fails_even_when_the_baseline_does_too(scored):
    result = evaluate(scored(HAM + [(key, True, -1, -1) for key in range(30)]), seed=0)

    assert verdicts(result) == {"chance": ("worse", False), "Naive Bayes": ("level", True)}


def test_twenty_missed_messages_are_evidence_but_twenty_copies_of_one_are_not(scored):
    agreed = HAM + [(key, True, 1, 1) for key in range(30)]

    different = evaluate(scored(agreed + [(50 + n, True, -1, 1) for n in range(20)]), seed=0)
    copies = evaluate(scored(agreed + [(50, True, -1, 1)] * 20), seed=0)

    counts = {"spam_caught": 30, "spam_missed": 20, "ham_blocked": 0, "ham_passed": 200}
    assert different.ours.counts() == copies.ours.counts() == counts
    assert verdicts(different) == {"chance": ("better", True), "Naive Bayes": ("worse", False)}
    assert verdicts(copies)["Naive Bayes"] == ("level", True)


@pytest.mark.parametrize(("log_odds", "passed"), [(1, True), (-1, False)])
def test_plenty_of_ham_does_not_make_two_spam_enough_to_tell(scored, log_odds, passed):
    result = evaluate(scored([*HAM, (1, True, log_odds, 1), (2, True, -1, 1)]), seed=0)

    assert verdicts(result)["chance"] == ("too few", passed)
    assert "with 2 distinct spam messages" in result.comparisons[0].sentence


def test_curves_follow_each_model_s_own_ranking(scored):
    rows = [(1, True, 3, 900), (2, False, 1, -2000), (3, True, -1, 900), (4, False, -3, 1500)]

    assert curves(scored(rows)) == {
        "ours": [[0.5, 1], [0.5, 0.5], [1, 0.6667], [1, 0.5]],
        "baseline": [[0, 0], [1, 0.6667], [1, 0.5]],
    }
