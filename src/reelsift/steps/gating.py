"""Let a model through only if no baseline beats it."""

from reelsift.errors import RefusedError
from reelsift.gate import Comparison
from reelsift.runs import Run


def gate(run: Run) -> None:
    comparisons = [Comparison(**noted) for noted in run.facts["comparisons"]]
    run.note(
        gate=[
            {"passed": each.passed, "verdict": each.verdict, "sentence": each.sentence}
            for each in comparisons
        ]
    )
    if failed := [each.sentence for each in comparisons if not each.passed]:
        raise RefusedError(
            f"The gate refused the model. {' '.join(failed)} "
            "Check that the right columns were read, and any model settings that you changed."
        )
