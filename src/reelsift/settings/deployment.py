"""The workspace's reelsift.toml: schedules, default settings, Spark, the database and alerts.

Each table is checked when it is asked for, so a mistake in one stops only what needs that one.
"""

import logging
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from reelsift.errors import UsageError
from reelsift.pipelines import PIPELINES, Pipeline
from reelsift.settings.pipelines import ADDRESSES, MODELS, Settings
from reelsift.workspace import Workspace

UI_VARIABLE = "REELSIFT_UI_URL"


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class PipelineTable(BaseModel):
    """A schedule. Every other key is a default setting for the pipeline's runs."""

    model_config = ConfigDict(extra="allow", frozen=True)

    schedule: str | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")

    @field_validator("schedule")
    @classmethod
    def _is_cron(cls, schedule: str) -> str:
        from croniter import CroniterBadDateError, croniter

        # A sixth field means seconds, which some programs put first and Airflow puts last.
        if not croniter.is_valid(schedule) or len(schedule.split()) > 5:
            raise ValueError("write a cron expression of five fields, such as '0 3 * * *'")
        try:
            croniter(schedule).get_next()
        except CroniterBadDateError:
            raise ValueError("that date never comes") from None
        return schedule


class SparkTable(_Table):
    master: str | None = None


class ExportTable(_Table):
    url: str | None = Field(default=None, repr=False)
    table: str = "recommendations"


class NotifyTable(_Table):
    urls: list[str] = Field(default=[], repr=False)
    ui_url: str | None = Field(default=None, pattern="^https?://")

    @field_validator("urls", mode="before")
    @classmethod
    def _one_or_several(cls, urls: Any) -> Any:
        return urls.split() if isinstance(urls, str) else urls

    def link(self, page: str) -> str | None:
        """To a page of Airflow's UI, if its address is known."""
        base = self.ui_url or os.environ.get(UI_VARIABLE)
        return f"{base.rstrip('/')}/{page}" if base else None


class HistoryTable(_Table):
    runs: int = Field(default=200, ge=2)


SHARED_TABLES = ("spark", "export", "notify", "history")


@dataclass(frozen=True)
class Deployment:
    path: Path

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        return cls(workspace.config)

    @property
    def spark(self) -> SparkTable:
        return self._table("spark", SparkTable)

    @property
    def export(self) -> ExportTable:
        table = self._table("export", ExportTable)
        return table.model_copy(update={"url": os.environ.get("REELSIFT_EXPORT_URL") or table.url})

    @property
    def notify(self) -> NotifyTable:
        if urls := os.environ.get("REELSIFT_NOTIFY_URLS", "").split():
            with suppress(UsageError):  # so a file that cannot be read can still be told of
                return self._table("notify", NotifyTable).model_copy(update={"urls": urls})
            return NotifyTable(urls=urls)
        return self._table("notify", NotifyTable)

    @property
    def history(self) -> HistoryTable:
        return self._table("history", HistoryTable)

    def runs_to_keep(self) -> int | None:
        """None while the file cannot say: a mistake in it must not cost anyone their history."""
        with suppress(UsageError):
            self._check_names()
            return self.history.runs
        return None

    def table(self, pipeline: Pipeline) -> PipelineTable:
        if pipeline.name not in self._tables():
            self._check_names()  # its table may be there, misspelt
        return self._table(pipeline.name, PipelineTable)

    def defaults(self, pipeline: Pipeline) -> Settings:
        filed = self.table(pipeline).model_extra or {}
        with self._blaming(pipeline.name):
            return MODELS[pipeline.name].parse(filed)

    def problems(self) -> list[str]:
        """Everything that is wrong in the file, a sentence each."""
        found: list[str] = []

        @contextmanager
        def noting() -> Iterator[None]:
            try:
                yield
            except UsageError as error:
                found.append(str(error))

        with noting():
            self._check_names()
        for pipeline in PIPELINES.values():
            with noting():
                self.defaults(pipeline)
        for name in SHARED_TABLES:
            with noting():
                getattr(self, name)
        with noting():
            self._check_urls()
        return list(dict.fromkeys(found))

    def _tables(self) -> dict[str, Any]:
        with self._blaming(), suppress(FileNotFoundError):
            return tomllib.loads(self.path.read_text("utf-8-sig"))
        return {}

    def _table[Table: BaseModel](self, name: str, model: type[Table]) -> Table:
        table = self._tables().get(name, {})
        with self._blaming(name):
            return model.model_validate(table)

    def _check_names(self) -> None:
        if unknown := sorted(self._tables().keys() - {*PIPELINES, *SHARED_TABLES}):
            raise UsageError(f"Mend {unknown[0]} in {self.path}: there is no such table.")

    def _check_urls(self) -> None:
        for place, url in enumerate(self.notify.urls, start=1):
            import apprise

            logging.getLogger("apprise").disabled = True  # it logs URLs
            if not apprise.Apprise().add(url):
                raise UsageError(f"Mend URL {place} of [notify]: Apprise does not know its form.")

    @contextmanager
    def _blaming(self, *table: str) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, [*table, *first["loc"]]))
            reason = first["msg"].removeprefix("Value error, ")
            reason = "there is no such name" if first["type"] == "extra_forbidden" else reason
            raise UsageError(f"Mend {place} in {self.path}: {reason}.") from None
        except (OSError, ValueError, UsageError) as error:
            raise UsageError(f"Mend {' in '.join([*table, str(self.path)])}: {error}") from None


def _from(workspace: Workspace, address: str) -> str:
    """A relative path in reelsift.toml is taken from the workspace, if something is there."""
    scheme = "sqlite:///" if address.startswith("sqlite:///") else ""
    path = workspace.root / address.removeprefix(scheme)
    return f"{scheme}{path}" if (scheme or "://" not in address) and path.exists() else address


def resolve(workspace: Workspace, pipeline: Pipeline, own: Mapping[str, Any]) -> Settings:
    """A run's settings: its own values over the file's. A blank value counts as not given."""
    model = MODELS[pipeline.name]
    deployment = Deployment.of(workspace)
    deployment.defaults(pipeline)  # blames the file for a mistake that is the file's
    filed = dict(deployment.table(pipeline).model_extra or {})
    filed |= {name: _from(workspace, str(filed[name])) for name in ADDRESSES if filed.get(name)}
    typed = {
        name: value.strip() if isinstance(value, str) else value for name, value in own.items()
    }
    given = {
        name: value
        for name, value in typed.items()
        if value not in (None, "") or name not in model.model_fields
    }
    return model.parse(filed | given)
