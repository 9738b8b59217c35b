"""Turn a stalled feed red, by `max_data_age`."""

from datetime import UTC, datetime, timedelta

from reelsift.releases.release import Release
from reelsift.results import Ending
from reelsift.settings.pipelines import Settings


def of_source(same: Release, settings: Settings) -> Ending | None:
    """A source is as old as the release that was made from the `same` bytes."""
    if (newest := same.manifest["description"].get("last_time")) is not None:
        return of_rows(newest, settings)
    first_seen = datetime.fromisoformat(same.manifest["source"]["first_seen"])
    return _too_old("The source last changed", first_seen, settings.max_data_age)


def of_rows(newest: int | None, settings: Settings) -> Ending | None:
    if newest is None:
        return None
    when = datetime.fromtimestamp(newest, UTC)
    return _too_old("The newest row dates from", when, settings.max_data_age)


def _too_old(what: str, when: datetime, limit: float | None) -> Ending | None:
    age = (datetime.now(UTC) - when) / timedelta(days=1)
    if limit is None or age <= limit:
        return None
    return Ending(
        "invalid",
        f"{what} {when:%Y-%m-%d %H:%M} UTC, {age:,.1f} days ago, and max_data_age is "
        f"{limit:g} days. Check that the feed still runs, or raise max_data_age.",
    )
