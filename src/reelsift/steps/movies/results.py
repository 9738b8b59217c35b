"""What the movie steps after the split hand to one another."""

from dataclasses import dataclass
from pathlib import Path

from reelsift.gate import Comparison
from reelsift.movies.evaluation.lists import Band, Contribution
from reelsift.movies.evaluation.spread import Spread
from reelsift.movies.training.ranker import Choices
from reelsift.results import Result
from reelsift.steps.gating import Evaluated, Gated


@dataclass(frozen=True)
class Trained(Result):
    models: list[str]  # their names in the split's layout


@dataclass(frozen=True)
class Ranked(Result):
    choices: Choices


@dataclass(frozen=True)
class Scored(Evaluated):
    against_chart: Comparison
    sources: list[Contribution]
    by_length: list[Band]
    noise: dict[str, float]  # how far ndcg and rmse might move on other test rows


@dataclass(frozen=True)
class Verdict(Gated):
    personal: bool  # or else the chart is published
    metrics: dict[str, int | float | None]  # of what is published
    noise: dict[str, float]


@dataclass(frozen=True)
class Drafted(Result):
    draft: Path
    spread: Spread
    changed: float | None  # the share of picks that the live lists lack
