"""Turn a stalled feed red, by `max_data_age`."""

from datetime import UTC, datetime, timedelta

from reelsift.errors import InvalidDataError
from reelsift.releases.release import Release
from reelsift.runs import Run
from reelsift.settings.pipelines import Settings


def check_source(run: Run, live: Release | None) -> None:
    """The source is as old as the live release's, if it has the same bytes."""
    if not live or live.manifest["source"]["sha256"] != run.facts["source"]["sha256"]:
        run.note(source={"first_seen": run.facts["downloaded"]})
        return
    first_seen = live.manifest["source"]["first_seen"]
    run.note(source={"first_seen": first_seen})
    if not _check_newest_row(run, live.manifest["description"]):
        _check(run, "The source last changed", datetime.fromisoformat(first_seen))


def check_rows(run: Run) -> None:
    _check_newest_row(run, run.facts["description"])


def _check_newest_row(run: Run, description: dict) -> bool:
    """False if the rows have no times to judge by."""
    if (newest := description.get("last_time")) is not None:
        _check(run, "The newest row dates from", datetime.fromtimestamp(newest, UTC))
    return newest is not None


def _check(run: Run, what: str, when: datetime) -> None:
    limit = run.settings(Settings).max_data_age
    age = (datetime.now(UTC) - when) / timedelta(days=1)
    if limit is not None and age > limit:
        raise InvalidDataError(
            f"{what} {when:%Y-%m-%d %H:%M} UTC, {age:,.1f} days ago, and max_data_age is "
            f"{limit:g} days. Check that the feed still runs, or raise max_data_age."
        )
