"""The Airflow plugin. Every Airflow process imports it, so the app waits for its first request."""

from functools import cache
from typing import Any, Literal
from urllib.parse import quote

from airflow.plugins_manager import AirflowPlugin, ExternalViewDict, FastAPIAppDict

from reelsift.pipelines import PIPELINES

DAG_IDS = [pipeline.dag_id for pipeline in PIPELINES.values()]
# Airflow's pages have a <base>, so these relative links also hold behind a path prefix.
OVERVIEW = "reelsift/"
REPORT = "reelsift/report?dag={DAG_ID}&run={RUN_ID}"
ICON = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#4c8dff" '
    'stroke-width="2"><rect x="2" y="3" width="20" height="18" rx="2"/>'
    '<path d="M7 3v18M17 3v18M2 12h20M2 7.5h5M2 16.5h5M17 7.5h5M17 16.5h5"/></svg>'
)


@cache
def _guarded_app() -> Any:
    from airflow.api_fastapi.core_api.security import requires_access_dag

    from reelsift.web.app import create
    from reelsift.workspace import Workspace

    # A plugin's routes are open to anyone unless it guards them.
    guards = [requires_access_dag("GET", param_dag_id=dag_id) for dag_id in DAG_IDS]
    return create(Workspace.at(), guards)


async def app(scope: Any, receive: Any, send: Any) -> None:
    await _guarded_app()(scope, receive, send)


def _report_tab(page: Literal["dag_run", "task_instance"]) -> ExternalViewDict:
    return {
        "name": "Report",
        "href": REPORT,
        "destination": page,
        "url_route": f"reelsift_{page}",
        "applies_to": {"dag.dag_id": DAG_IDS},
        "icon": ICON,
        "show_icon_with_label": True,
    }


APPS: list[FastAPIAppDict] = [{"name": "reelsift", "app": app, "url_prefix": "/reelsift"}]
VIEWS: list[ExternalViewDict] = [
    {
        "name": "reelsift",
        "href": OVERVIEW,
        "destination": "nav",
        "nav_top_level": True,
        "url_route": "reelsift",
        "icon": ICON,
    },
    _report_tab("dag_run"),
    _report_tab("task_instance"),
]


class ReelsiftPlugin(AirflowPlugin):
    name = "reelsift"
    fastapi_apps = APPS
    external_views = VIEWS
