"""The workspace's reelsift.toml: schedules, default settings, the Spark master and the database."""

import os
import tomllib
from collections.abc import Mapping
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from reelsift.errors import UsageError
from reelsift.pipelines import Pipeline
from reelsift.settings.pipelines import ADDRESSES, MODELS, Settings
from reelsift.workspace import Workspace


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
        from croniter import croniter

        if not croniter.is_valid(schedule):
            raise ValueError("write a cron expression, such as '0 3 * * *'")
        return schedule


class SparkTable(_Table):
    master: str | None = None


class ExportTable(_Table):
    url: str | None = Field(default=None, repr=False)
    table: str = "recommendations"


class Deployment(_Table):
    movies: PipelineTable = PipelineTable()
    spam: PipelineTable = PipelineTable()
    spark: SparkTable = SparkTable()
    export: ExportTable = ExportTable()

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        path = workspace.config
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
            deployment = cls.model_validate(tables)
            for name, model in MODELS.items():
                model.parse(getattr(deployment, name).model_extra)
        except ValidationError as error:
            first = error.errors()[0]
            place, reason = ".".join(map(str, first["loc"])), first["msg"]
            reason = "there is no such name" if first["type"] == "extra_forbidden" else reason
            raise UsageError(f"Mend {place} in {path}: {reason}.") from None
        except (ValueError, UsageError) as error:
            raise UsageError(f"Mend {path}: {error}") from None
        return deployment

    def table(self, pipeline: Pipeline) -> PipelineTable:
        return getattr(self, pipeline.name)

    @property
    def export_url(self) -> str | None:
        return os.environ.get("REELSIFT_EXPORT_URL") or self.export.url


def _from(workspace: Workspace, address: str) -> str:
    """A relative path in reelsift.toml is taken from the workspace, if something is there."""
    scheme = "sqlite:///" if address.startswith("sqlite:///") else ""
    path = workspace.root / address.removeprefix(scheme)
    return f"{scheme}{path}" if (scheme or "://" not in address) and path.exists() else address


def resolve(workspace: Workspace, pipeline: Pipeline, own: Mapping[str, Any]) -> Settings:
    """A run's settings: its own values over the file's. A blank value counts as not given."""
    model = MODELS[pipeline.name]
    filed = dict(Deployment.of(workspace).table(pipeline).model_extra or {})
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
