"""Copy the live top 10s into a database table, whenever a movie release goes live.

Name the database with `REELSIFT_EXPORT_URL`, or under `[export]` in `reelsift.toml`; with none, the
run is skipped. A `reelsift rollback` or `promote` emits no asset event: trigger this DAG after one.
"""

from airflow.sdk import dag

from tasks import declarations, delivery


@dag(doc_md=__doc__, schedule=[declarations.LIVE_MOVIES], **declarations.DEFAULTS)
def export_recommendations() -> None:
    delivery.export()


export_recommendations()
