"""Check the refitted filter as a reader would meet it, and publish it."""

from reelsift.errors import RefusedError
from reelsift.releases.release import Release
from reelsift.runs import Run
from reelsift.spam import arrivals, classifier, evaluation
from reelsift.spam.filter import Filter
from reelsift.steps import publishing, tables
from reelsift.steps.spam.models import FINGERPRINTS, part

F1_SLACK = 0.1  # the refit sets its own threshold, which may cost it some spam


def publish(run: Run) -> None:
    def new_since(live: Release) -> dict[str, int]:
        known = tables.read_path(live.folder / FINGERPRINTS)
        return arrivals.arrivals(tables.read(run, "split"), known)

    publishing.publish(run, new_since, verify)


def verify(run: Run) -> None:
    """The refit has learnt from the test rows, so there it should match the gated filter."""
    judged = classifier.judge(Filter.open(run.draft), part(run, "test"))
    refitted = float(evaluation.confusion(judged, "ours").f1)
    gated = run.facts["metrics"]["f1"]
    if refitted < gated - F1_SLACK:
        raise RefusedError(
            f"The filter refitted on all rows has a spam F1 of {refitted:.3f} on the test rows, "
            f"against {gated:.3f} for the one that passed the gate. "
            "Look for wrong labels, or raise max_ham_blocked if it is set."
        )
