"""What every step's result may hold, besides its own fields."""

from dataclasses import dataclass, field
from typing import Any, Self

from reelsift.errors import ReelsiftError

SUCCESSES = ("published", "held", "unchanged", "valid")


@dataclass(frozen=True)
class Ending:
    """How a run ended: one of the summary's statuses, and why."""

    status: str
    message: str

    @classmethod
    def of(cls, error: ReelsiftError) -> Self:
        return cls(error.status, str(error))

    @property
    def is_success(self) -> bool:
        return self.status in SUCCESSES


@dataclass(frozen=True)
class Check:
    """One rule, and how the data fared against it."""

    rule: str
    passed: bool
    expected: str
    found: str
    examples: list[dict[str, Any]] = field(default_factory=list)  # the first rows that break it
    remedy: str = ""
    set_aside: int = 0  # rows that broke it, and were quarantined so that it could pass
    advisory: bool = False  # if it fails, the run goes on with a warning


@dataclass(frozen=True, kw_only=True)
class Result:
    """A step returns a subclass of this. Its fields must be types that pydantic can store."""

    warnings: list[str] = field(default_factory=list)
    checks: dict[str, list[Check]] = field(default_factory=dict)  # by suite
    # Ends the run. A step that has nothing to show for the report can raise instead.
    ending: Ending | None = None
