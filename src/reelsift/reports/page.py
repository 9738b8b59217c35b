"""A run's report: one HTML file with no script, which asks for nothing from outside."""

from datetime import datetime
from typing import Any

from jinja2 import ChainableUndefined, Environment, PackageLoader

from reelsift.reports.charts import Axis
from reelsift.reports.formats import FORMATS, METRICS, MISSING, figure, figure_name, since_live
from reelsift.reports.tense import in_the_past
from reelsift.runs import Record, Run

GATHERED = ("source", "settings", "data", "description", "metrics")
DOCS_INDEX = "index.html"


def render(run: Run) -> str:
    """The report of a run, however far it got."""
    if run.is_old and run.report.exists():
        return run.report.read_text("utf-8")
    attachments = {
        "Data Docs": run.data_docs / DOCS_INDEX,
        "Rows set aside": run.rejected,
        "Mistakes": run.mistakes,
    }
    links = {
        label: path.relative_to(run.folder).as_posix()
        for label, path in attachments.items()
        if path.exists() or (path.name == DOCS_INDEX and run.data_docs.exists())
    }
    return _render(run, run.record, run.results, links)


def docs_index(run: Run) -> str:
    """The first page of the run's Data Docs: each suite, and how it fared."""
    return TEMPLATES.get_template("suites.html").render(run=run)


def for_release(run: Run, record: Record, published: dict[str, Any]) -> str:
    """The copy that a release keeps: drawn before `publish` has ended, and with no links."""
    return _render(run, record, run.results | {"publish": published}, links={})


def _render(run: Run, record: Record, results: dict[str, dict], links: dict[str, str]) -> str:
    """A template finds each result under its task's name, and the fields in GATHERED by theirs."""
    checks = run.checks | results.get("publish", {}).get("checks", {})
    return TEMPLATES.get_template(f"{run.pipeline.name}.html").render(
        results | {name: run.latest(name) or {} for name in GATHERED},
        pipeline=run.pipeline,
        record=record,
        sample=run.is_sample,
        warnings=run.warnings,
        seconds=run.seconds,
        checks=checks,
        links=links,
        listing=run.releases.command("releases"),
    )


def _elapsed(started: str | None, finished: str | None) -> float | None:
    if not (started and finished):
        return None
    return (datetime.fromisoformat(finished) - datetime.fromisoformat(started)).total_seconds()


def _in_numeric_order(histogram: dict[str, int]) -> dict[str, int]:
    return {key: histogram[key] for key in sorted(histogram, key=float)}


class Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Results are dicts, where `data.items` must mean the key and never the method."""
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
TEMPLATES.filters |= FORMATS | {"in_numeric_order": _in_numeric_order, "in_the_past": in_the_past}
TEMPLATES.filters |= {"figure": figure, "figure_name": figure_name, "since_live": since_live}
TEMPLATES.globals |= {"FORMATS": FORMATS, "METRICS": METRICS, "MISSING": MISSING}
TEMPLATES.globals |= {"Axis": Axis, "elapsed": _elapsed, "zip": zip}
