"""What is told of a run that did not end well, and of the first good one after it."""

import re

from reelsift import alerts
from reelsift.errors import UsageError
from reelsift.results import Ending
from reelsift.runs import Run
from reelsift.settings.deployment import Deployment

# An error that we did not foresee may quote anything, a password or a message included.
UNFORESEEN = re.compile(r"(stopped with \w+): .*(?=\. Its log has)", re.DOTALL)


def tell(run: Run, ending: Ending) -> None:
    record = run.record
    if record.stop_after:  # `check` is a question, and its asker has the answer
        return
    try:
        notify = Deployment.of(run.workspace).notify
    except UsageError:  # the pages and the commands say so
        return
    if not notify.urls:
        return
    page = f"reelsift/runs/{run.pipeline.name}/{run.name}/report.html"
    alert = alerts.Alert(
        title=f"{run.pipeline.title}: {ending.status}",
        body=_without_rows(run, UNFORESEEN.sub(r"\1", ending.message)),
        link=notify.link(page) or run.report.as_uri(),
        trouble=None if ending.is_success else f"{run.name} {record.finished}",
    )
    alerts.send(run.workspace, run.pipeline.name, alert)


def _without_rows(run: Run, message: str) -> str:
    """Say where a row is and not what it holds, since nothing can be erased from a chat."""
    from reelsift.validation.offenders import PLACE, phrase

    suites = run.checks.values()
    for example in (row for suite in suites for check in suite for row in check["examples"][:1]):
        place = phrase({name: example[name] for name in PLACE if name in example})
        message = message.replace(f", first at {phrase(example)}", place and f", first at {place}")
    return message
