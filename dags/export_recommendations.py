"""Keep a database table the same as the live top 10s.

Name the database with `REELSIFT_EXPORT_URL`, or under `[export]` in `reelsift.toml`; with none, the
run is skipped. It runs when a movie release goes live, and every five minutes, so the table also
catches up after an outage. If the table already matches, the task is skipped.
"""

from airflow.sdk import dag

from tasks import declarations, delivery


@dag(doc_md=__doc__, schedule=declarations.delivery_schedule(), **declarations.DEFAULTS)
def export_recommendations() -> None:
    delivery.export()


export_recommendations()
