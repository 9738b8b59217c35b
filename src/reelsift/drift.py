"""Has a feed changed more, since the live release, than ordinary growth explains?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

LARGEST_LOSS = 0.2
COUNTED = ("rows", "users")

# Shares are compared by Cohen's h, which sees 13% falling to 0% as sharper than 50% to 37%.
SHARPEST_CHANGE = 0.6
STANDARD_ERRORS = 3
# Fewer new rows than this share may be one keen user, and can hardly move a model.
FEWEST_NEW = 0.02

Histogram = Mapping[str, int]


@dataclass(frozen=True)
class Finding:
    passed: bool
    sentence: str


def losses(now: Mapping[str, float], live: Mapping[str, float]) -> list[Finding]:
    return [_loss(what, now[what], live[what]) for what in COUNTED if what in live]


def _loss(what: str, now: float, live: float) -> Finding:
    change = now / live - 1
    sentence = (
        f"The source has {now:,} {what} against {live:,} in the live release ({change:+.0%})."
    )
    return Finding(change >= -LARGEST_LOSS, sentence)


def shift(new: Histogram, live: Histogram) -> Finding:
    """Compare the ratings or labels of the new rows with those the live release knew."""
    count, known = sum(new.values()), sum(live.values())
    if count < max(1, FEWEST_NEW * known):
        return Finding(True, f"{count:,} rows are new: too few to compare with the {known:,} old.")
    stars = all(map(_is_number, [*new, *live]))
    values = sorted({*new, *live}, key=float if stars else str)
    shares = zip(values, _cumulative(new, values), _cumulative(live, values), strict=True)
    value, ours, theirs = max(shares, key=lambda cut: _cohens_h(cut[1], cut[2]))
    noise = STANDARD_ERRORS * math.sqrt(1 / count + 1 / known)
    if stars:
        sentence = (
            f"The {count:,} new ratings average {_mean(new):.2f} against {_mean(live):.2f} in the "
            f"live release; {ours:.0%} are {value} or lower, against {theirs:.0%}."
        )
    else:
        sentence = (
            f"{1 - ours:.0%} of the {count:,} new rows are {values[-1]}, "
            f"against {1 - theirs:.0%} in the live release."
        )
    return Finding(_cohens_h(ours, theirs) <= SHARPEST_CHANGE + noise, sentence)


def _cumulative(histogram: Histogram, values: list[str]) -> list[float]:
    total = sum(histogram.values())
    return [so_far / total for so_far in accumulate(histogram.get(value, 0) for value in values)]


def _cohens_h(one: float, other: float) -> float:
    return 2 * abs(math.asin(math.sqrt(one)) - math.asin(math.sqrt(other)))


def _mean(histogram: Histogram) -> float:
    return sum(float(value) * n for value, n in histogram.items()) / sum(histogram.values())


def _is_number(value: str) -> bool:
    return not value.isalpha()
