"""Tell someone of trouble, once, and tell them when it is over. Apprise does the sending."""

import logging
import re
from dataclasses import dataclass

from filelock import FileLock

from reelsift.files import read_json, write_json
from reelsift.settings.deployment import Deployment
from reelsift.workspace import Workspace

PATIENCE = 20  # seconds, for all endpoints together
URL_SECRETS = re.compile(r"(?<=://)\S*@|(?<=\S)\?\S*=\S*[^\s.,]")  # a login, or a query

log = logging.getLogger("reelsift.progress")


@dataclass(frozen=True)
class Alert:
    title: str
    body: str
    link: str = ""
    trouble: str | None = None  # names this trouble, so that it is told once. None if all is well.


def send(workspace: Workspace, subject: str, alert: Alert) -> None:
    """Send an alert if it is news on its `subject`. Whatever goes wrong is only logged."""
    try:
        if not (urls := Deployment.of(workspace).notify.urls):
            return
        state = workspace.alerts / f"{subject}.json"
        with FileLock(state.with_suffix(".lock"), timeout=2 * PATIENCE):
            told = read_json(state)["trouble"] if state.exists() else None
            if alert.trouble == told:
                return
            if _reaches_anyone(urls, alert):
                write_json(state, {"trouble": alert.trouble})
            elif alert.trouble:  # it is still owed, and so is the news of its end
                write_json(state, {"trouble": "untold"})
    except Exception as error:  # its words could hold a URL's token
        log.warning("No alert was sent: %s. Check [notify].", type(error).__name__)


def _reaches_anyone(urls: list[str], alert: Alert) -> bool:
    import apprise

    logging.getLogger("apprise").disabled = True  # it logs URLs
    results = apprise.Apprise(list(urls)).notify(
        title=f"reelsift: {alert.title}",
        body=f"{URL_SECRETS.sub('', alert.body)}\n{alert.link}".strip(),
        notify_type=apprise.NotifyType.FAILURE if alert.trouble else apprise.NotifyType.SUCCESS,
        body_format=apprise.NotifyFormat.TEXT,
        timeout=PATIENCE,
    )
    reached = sum(map(bool, results))
    if reached < len(urls):
        log.warning("The alert reached %d of the %d URLs in [notify].", reached, len(urls))
    return reached > 0
