"""The Airflow plugin. Every Airflow process imports it, so the app waits for its first request."""

import hmac
from functools import cache
from typing import Any, Literal
from urllib.parse import quote

from airflow.plugins_manager import (
    AirflowPlugin,
    ExternalViewDict,
    FastAPIAppDict,
    PluginActionDict,
)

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
ALARM = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><circle cx="12" cy="12" r="12" '
    'fill="#dc2626"/><path d="M8.5 9a3.5 3.5 0 1 1 5.5 2.9c-1.2.8-2 1.2-2 2.6M12 18.5v.1" '
    'fill="none" stroke="#fff" stroke-width="2.6" stroke-linecap="round"/></svg>'
)


@cache
def _guarded_app() -> Any:
    from airflow.api_fastapi.app import API_ROOT_PATH, get_auth_manager
    from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
    from airflow.api_fastapi.core_api.security import GetUserDep, requires_access_dag
    from airflow.configuration import conf
    from airflow.models.dag import DagModel

    from reelsift.web.app import create
    from reelsift.web.context import Visitor
    from reelsift.workspace import Workspace

    def identify(user: GetUserDep) -> Visitor:
        def may_edit(dag_id: str) -> bool:
            dag = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
            return get_auth_manager().is_authorized_dag(method="PUT", details=dag, user=user)

        secret = conf.get_mandatory_value("api", "secret_key").encode()
        token = hmac.new(secret, f"reelsift form {user.get_id()}".encode(), "sha256").hexdigest()
        editable = [name for name, pipeline in PIPELINES.items() if may_edit(pipeline.dag_id)]
        return Visitor(user.get_name(), editable, token)

    # A plugin's routes are open to anyone unless it guards them.
    guards = [requires_access_dag("GET", param_dag_id=dag_id) for dag_id in DAG_IDS]
    return create(Workspace.at(), guards, identify, f"{API_ROOT_PATH}api/v2/auth/login")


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


def _why_button(page: Literal["dag_run", "task_instance"]) -> PluginActionDict:
    """Airflow folds the Report tab away on a small screen, but never a button."""
    return {
        "name": "Why it failed",
        "action_type": "link",
        "href": "dags/{DAG_ID}/runs/{RUN_ID}/plugin/reelsift_dag_run",
        "destination": page,
        "applies_to": {"dag_id": DAG_IDS, "state": ["failed", "upstream_failed"]},
        "icon": ALARM,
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
BUTTONS = [_why_button("dag_run"), _why_button("task_instance")]


class ReelsiftPlugin(AirflowPlugin):
    name = "reelsift"
    fastapi_apps = APPS
    external_views = VIEWS
    ui_actions = BUTTONS
