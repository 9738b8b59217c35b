import pytest

from reelsift.gate import Comparison


@pytest.mark.parametrize(
    ("gaps", "count", "must_beat", "verdict", "passed"),
    [
        ([0.01, 0.03], 500, False, "better", True),
        ([-0.02, 0.01], 500, False, "level", True),
        ([-0.03, -0.01], 500, False, "worse", False),
        ([-0.03, -0.01], 5, False, "too few", True),
        ([-0.02, 0.03], 500, True, "level", False),
        ([-0.03, -0.01], 5, True, "too few", False),
    ],
)
def test_only_a_gap_beyond_noise_decides(gaps, count, must_beat, verdict, passed):
    ours = 0.5 + sum(gaps) / 2

    comparison = Comparison.from_resamples(
        "F1", "chance", ours, 0.5, gaps=gaps, count=count, unit="messages", must_beat=must_beat
    )

    assert (comparison.verdict, comparison.passed) == (verdict, passed)
    assert f"{ours:.3f} against 0.500" in comparison.sentence
