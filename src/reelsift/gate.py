"""Is a model worse than a baseline by more than noise?"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000
FEWEST_TO_TELL = 20

Verdict = Literal["better", "level", "worse", "too few"]


@dataclass(frozen=True)
class Comparison:
    """A model beside one baseline."""

    metric: str
    baseline: str
    ours: float
    theirs: float
    low: float  # 95% of the resampled gaps lie between low and high
    high: float
    count: int
    unit: str  # what was counted and resampled: "users", "messages"
    must_beat: bool = False  # being level is not enough, as with chance

    @classmethod
    def from_resamples(
        cls,
        metric: str,
        baseline: str,
        ours: float,
        theirs: float,
        *,
        gaps: ArrayLike,
        count: int,
        unit: str,
        must_beat: bool = False,
    ) -> Self:
        """`gaps` holds our lead on each of the RESAMPLES of a paired bootstrap."""
        low, high = map(float, np.quantile(np.asarray(gaps, float), [0.025, 0.975]))
        return cls(metric, baseline, float(ours), float(theirs), low, high, count, unit, must_beat)

    @property
    def verdict(self) -> Verdict:
        if self.count < FEWEST_TO_TELL:
            return "too few"
        return "worse" if self.high < 0 else "better" if self.low > 0 else "level"

    @property
    def passed(self) -> bool:
        if self.verdict == "too few":
            return not self.must_beat or self.ours > self.theirs
        return self.verdict == "better" if self.must_beat else self.verdict != "worse"

    @property
    def sentence(self) -> str:
        figures = f"{self.metric} is {self.ours:.3f} against {self.theirs:.3f} for {self.baseline}"
        judged = f"{self.count:,} {self.unit}"
        ending = {
            "better": f"better beyond noise, over {judged}",
            "level": f"no different within noise, over {judged}",
            "worse": f"worse beyond noise, over {judged}",
            "too few": f"with {judged}, there are too few to tell",
        }[self.verdict]
        return f"{figures}: {ending}."
