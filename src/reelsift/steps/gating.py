"""Let a model through only if no baseline beats it."""

from dataclasses import dataclass

from reelsift.gate import Comparison, Verdict
from reelsift.results import Ending, Result


@dataclass(frozen=True)
class Evaluated(Result):
    metrics: dict[str, int | float | None]  # on the test rows
    comparisons: list[Comparison]


@dataclass(frozen=True)
class Finding:
    passed: bool
    verdict: Verdict
    sentence: str


@dataclass(frozen=True)
class Gated(Result):
    findings: list[Finding]


def gate(evaluated: Evaluated) -> Gated:
    findings = [Finding(each.passed, each.verdict, each.sentence) for each in evaluated.comparisons]
    if failed := [each.sentence for each in findings if not each.passed]:
        message = (
            f"The gate refused the model. {' '.join(failed)} "
            "Check that the right columns were read, and any model settings that you changed."
        )
        return Gated(findings, ending=Ending("refused", message))
    return Gated(
        findings, warnings=[each.sentence for each in findings if each.verdict == "too few"]
    )
