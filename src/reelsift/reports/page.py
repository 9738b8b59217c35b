"""A run's report: one HTML file with no script, which asks for nothing from outside."""

from datetime import datetime
from typing import Any

from jinja2 import ChainableUndefined, Environment, PackageLoader

from reelsift.reports.charts import Axis
from reelsift.reports.formats import FORMATS, METRICS, MISSING
from reelsift.runs import Run


def render(run: Run, *, alone: bool = False) -> str:
    """The report of a run, however far it got. A copy kept `alone` links to no other file."""
    attachments = {"Data Docs": run.data_docs / "index.html", "Rows set aside": run.rejected}
    links = {
        label: path.relative_to(run.folder).as_posix()
        for label, path in attachments.items()
        if path.exists() and not alone
    }
    facts = {name: fact for name, fact in run.facts.items() if fact is not None}
    template = TEMPLATES.get_template(f"{run.pipeline.name}.html")
    return template.render(facts, pipeline=run.pipeline, links=links)


def _elapsed(started: str | None, finished: str | None) -> float | None:
    if not (started and finished):
        return None
    return (datetime.fromisoformat(finished) - datetime.fromisoformat(started)).total_seconds()


def _in_numeric_order(histogram: dict[str, int]) -> dict[str, int]:
    return {key: histogram[key] for key in sorted(histogram, key=float)}


class Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Facts are dicts, where `data.items` must mean the key and never the method."""
        if isinstance(obj, dict):
            return obj.get(attribute, self.undefined(obj=obj, name=attribute))
        return super().getattr(obj, attribute)


TEMPLATES = Templates(
    loader=PackageLoader("reelsift.reports"),
    autoescape=True,
    undefined=ChainableUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= FORMATS | {"in_numeric_order": _in_numeric_order}
TEMPLATES.globals |= {"FORMATS": FORMATS, "METRICS": METRICS, "MISSING": MISSING}
TEMPLATES.globals |= {"Axis": Axis, "elapsed": _elapsed, "zip": zip}
