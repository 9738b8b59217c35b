"""The settings written out for people: as a commented reelsift.toml, and as the docs' table."""

import json
import textwrap

from pydantic.fields import FieldInfo

from reelsift.settings.pipelines import MODELS, Settings

OPENING = """\
# Every line is optional: remove the # from those you want. A run's own values win over these.
"""
SCHEDULE = """\
# Retrain on a cron schedule while `reelsift up` runs.
# schedule = "0 3 * * *"
# timezone = "UTC"
"""
CLOSING = """\
[spark]
# A standalone cluster (spark://...) or a Spark Connect server (sc://...).
# master = "local[*]"

[export]
# This table is kept the same as the live movie release's lists.
# url = "postgresql://reelsift@localhost/films"
# table = "recommendations"

[history]
# How many runs of each DAG are kept, with their reports and logs.
# runs = 200

[notify]
# Who hears of a run that does not end well, as Apprise URLs: slack://..., mailto://... and more.
# urls = ["json://localhost:9000/alerts"]
# Where they reach Airflow, for the link to the run's report.
# ui_url = "https://airflow.example.org"
"""


def toml_template() -> str:
    tables = [
        "\n".join([f"[{name}]\n{SCHEDULE}", *map(_commented, model.model_fields.items())])
        for name, model in MODELS.items()
    ]
    return "\n".join([OPENING, *tables, CLOSING])


def _commented(setting: tuple[str, FieldInfo]) -> str:
    name, field = setting
    about = textwrap.fill(field.description or "", 98, initial_indent="# ", subsequent_indent="# ")
    return f"{about}\n# {name} = {_default(field) or '...'}\n"


def markdown_table(model: type[Settings]) -> str:
    """The settings that `model` adds to those that both pipelines share."""
    inherited = () if model is Settings else Settings.model_fields
    rows = [
        f"| `{name}` | {_default(field) and f'`{_default(field)}`'} | {field.description} |"
        for name, field in model.model_fields.items()
        if name not in inherited
    ]
    return "\n".join(["| Setting | Default | Meaning |", "| --- | --- | --- |", *rows])


def _default(field: FieldInfo) -> str:
    return "" if field.default is None else json.dumps(field.default)
