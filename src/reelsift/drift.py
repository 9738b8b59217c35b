"""How a feed has changed since the live release, as figures that a suite can set limits on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

STANDARD_ERRORS = 3
USER_SPREAD = 0.45  # of the shares in one user's rows around everyone's, in Cohen's h
RELEASES_SUMMED = 10  # for slow loss

Histogram = dict[str, int]


@dataclass(frozen=True)
class Measure:
    value: float  # more is worse
    found: str  # the figures behind it, in words
    examples: list[dict[str, Any]] = field(default_factory=list)
    arrivals: Histogram | None = None  # those that it judged, which are usual once accepted

    @classmethod
    def share(cls, part: float, whole: float, of_what: str, examples: list | None = None) -> Self:
        value = float(part / whole) if whole else 0.0
        return cls(value, f"{part:,.0f} of {whole:,.0f} {of_what}", examples or [])


Measures = dict[str, Measure | None]  # None where there is nothing to measure


@dataclass(frozen=True)
class Fared:
    """How the live release did on the rows that came since."""

    release: str
    rows: int
    users: int | None
    measure: str
    score: float
    baselines: dict[str, float]


@dataclass(frozen=True)
class Changes:
    measures: Measures
    live: Fared | None = None
    loss: float = 0  # the share of rows lost that counts towards slow loss


@dataclass(frozen=True)
class Memory:
    """What a release hands on to the next comparison. It is kept in the manifest."""

    losses: list[float] = field(default_factory=list)  # the latest last
    accepted: dict[str, Histogram] = field(default_factory=dict)  # by measure
    score: float | None = None  # the last that a live release had on new rows

    def after(self, changes: Changes, alarms: list[str]) -> Memory:
        """A release with `alarms` only goes live if someone accepts them, so they start afresh."""
        sounded = {name: changes.measures[name] for name in alarms}
        accepted = {name: each.arrivals for name, each in sounded.items() if each and each.arrivals}
        return Memory(
            [] if alarms else [*self.losses, changes.loss][1 - RELEASES_SUMMED :],
            self.accepted | accepted,
            changes.live.score if changes.live else self.score,
        )

    def slow_loss(self, loss: float) -> Measure:
        losses = [*self.losses, loss]
        lost = 1 - math.prod(1 - each for each in losses)
        runs = "this run" if len(losses) == 1 else f"the last {len(losses)} runs"
        return Measure(lost, f"{lost:.1%} of the rows lost over {runs}")

    def shift(
        self, name: str, new: Histogram, old: Histogram, users: float = math.inf
    ) -> Measure | None:
        """How far the new rows lie from the old, or from new rows that were accepted, less noise.

        It is Cohen's h, which sees 13% falling to 0% as sharper than 50% to 37%. One user's rows
        are alike, so a few `users` make for more noise, however many rows they bring.
        """
        count, usual = sum(new.values()), [old, self.accepted.get(name, {})]
        gaps = [_sharpest(new, each) for each in usual if count and sum(each.values())]
        if not gaps:
            return None
        h, what, ours, theirs = min(gaps)
        noise = STANDARD_ERRORS * math.sqrt(1 / count + USER_SPREAD**2 / users)
        found = f"{ours:.0%} of {count:,} new rows are {what}, against {theirs:.0%} before"
        return Measure(max(h - noise, 0), found, arrivals=new)


def _sharpest(new: Histogram, old: Histogram) -> tuple[float, str, float, float]:
    """Ratings are compared up to each value, and labels one by one."""
    values = sorted({*new, *old}, reverse=True)
    is_scale = not any(value[0].isalpha() for value in values)
    values = sorted(values, key=float) if is_scale else values

    def shares(histogram: Mapping[str, int]) -> list[float]:
        counts, total = [histogram.get(value, 0) for value in values], sum(histogram.values())
        return [count / total for count in (accumulate(counts) if is_scale else counts)]

    gaps = [
        (_cohens_h(ours, theirs), f"{value} or lower" if is_scale else value, ours, theirs)
        for value, ours, theirs in zip(values, shares(new), shares(old), strict=True)
    ]
    return max(gaps, key=lambda gap: round(gap[0], 9))


def _cohens_h(one: float, other: float) -> float:
    return 2 * abs(math.asin(math.sqrt(one)) - math.asin(math.sqrt(other)))
