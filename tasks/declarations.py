"""What the DAGs declare to Airflow: defaults, schedule, trigger form and assets."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from airflow.sdk import Asset, AssetOrTimeSchedule, CronTriggerTimetable, Param

from reelsift.errors import UsageError
from reelsift.pipelines import Pipeline
from reelsift.settings.deployment import Deployment, PipelineTable
from reelsift.settings.pipelines import ADDRESSES, MODELS, Settings
from reelsift.sources.fetch import editions
from reelsift.workspace import Workspace

LIVE_MOVIES = Asset("reelsift_movies")
LIVE_SPAM = Asset("reelsift_spam")

DEFAULTS: dict[str, Any] = {
    "catchup": False,
    "max_active_runs": 1,
    "is_paused_upon_creation": False,
    "tags": ["reelsift"],
    "default_args": {"retries": 1, "retry_delay": timedelta(seconds=3)},
}

# The form sends every field, so these start blank, lest they overrule an edition's own.
BLANK_UNLESS_FILED = {"min_rating", "max_rating"}
WITH_UNITS = {"max_data_age", "window"}
UP_FRONT = ("source", "table", "publish", "force")


def options(pipeline: Pipeline) -> dict[str, Any]:
    """The arguments of a pipeline's DAG, with what reelsift.toml says of it.

    A mistake there must not fail the import: the DAG would vanish, and its running run stall.
    """
    deployment, mistake = Deployment.of(Workspace.at()), None
    table, filed = PipelineTable(), MODELS[pipeline.name].parse({})
    try:
        table = deployment.table(pipeline)
        filed = deployment.defaults(pipeline)
    except UsageError as error:
        mistake = str(error)
    timetable = table.schedule and CronTriggerTimetable(table.schedule, timezone=table.timezone.key)
    return DEFAULTS | {
        "dag_id": pipeline.dag_id,
        "description": mistake,
        "schedule": timetable,
        "params": _form(pipeline, filed),
    }


def delivery_schedule() -> Any:
    """By the clock too if there is a database, since only a scheduled publish emits the asset."""
    with suppress(UsageError):
        if Deployment.of(Workspace.at()).export.url:
            clock = CronTriggerTimetable("*/5 * * * *", timezone="UTC")
            return AssetOrTimeSchedule(timetable=clock, assets=LIVE_MOVIES)
    return [LIVE_MOVIES]


def _form(pipeline: Pipeline, filed: Settings) -> dict[str, Param]:
    values = filed.model_dump(mode="json")
    values |= dict.fromkeys((values.keys() & BLANK_UNLESS_FILED) - filed.model_fields_set)
    # Airflow would show a signed URL; blank stands for the file's.
    values |= dict.fromkeys(filed.model_fields_set.intersection(ADDRESSES))
    form = {}
    for name, schema in filed.model_json_schema()["properties"].items():
        kind = schema.get("anyOf", [schema])[0]
        limits = {key: kind[key] for key in kind.keys() - {"default", "description", "title"}}
        limits["type"] = [kind["type"], "null"]
        if kind["type"] == "array" or name in WITH_UNITS:
            # Airflow's boxes for lists and numbers would misread `318, 64` and `36h`.
            limits["type"].insert(0, "string")
        if "enum" in kind:
            limits["enum"] = [*kind["enum"], None]
        form[name] = Param(
            values[name], description_md=schema["description"], section=_section(name), **limits
        )
    names = ["sample", *editions.of(pipeline.name)]
    source = form["source"].schema
    source["examples"] = names
    source["description_md"] += f" Names: {', '.join(names)}. Blank: as in reelsift.toml."
    return form


def _section(name: str) -> str | None:
    return None if name in UP_FRONT else "More settings"
