"""Figures as people read them. Each format takes a missing one and gives a dash."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, NamedTuple

from jinja2 import is_undefined

Format = Callable[[Any], str]
MISSING = "–"
FORMATS: dict[str, Format] = {}


def _format(show: Format) -> Format:
    @wraps(show)
    def show_or_dash(value: Any) -> str:
        return MISSING if value is None or is_undefined(value) else show(value)

    FORMATS[show.__name__] = show_or_dash
    return show_or_dash


@_format
def whole(value: float) -> str:
    return f"{value:,.0f}"


@_format
def decimal(value: float) -> str:
    return f"{value:,.2f}"


@_format
def score(value: float) -> str:
    return f"{value:.3f}"


@_format
def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


@_format
def brief(value: float) -> str:
    """A tick on an axis."""
    unit, mark = next((each for each in ((1e6, "M"), (1e3, "k")) if value >= each[0]), (1, ""))
    return f"{value / unit:g}{mark}"


@_format
def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


@_format
def moment(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


@_format
def day(epoch_seconds: float) -> str:
    return f"{datetime(1970, 1, 1) + timedelta(seconds=epoch_seconds):%Y-%m-%d}"


@_format
def words(name: str) -> str:
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


@_format
def plain(value: Any) -> str:
    """A setting or a cell, of whatever type."""
    match value:
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.10g}"
        case list():
            return ", ".join(map(plain, value)) or MISSING
        case _:
            return str(value)


class Metric(NamedTuple):
    label: str
    meaning: str
    show: Format = score


METRICS = {
    "ndcg": Metric("nDCG@10", "How near the top the films that users went on to like were."),
    "rmse": Metric("RMSE", "Typical error in stars, large ones weighing more. Less is better."),
    "mae": Metric("MAE", "Mean error in stars. Less is better."),
    "precision": Metric("Precision", "Of what was picked out, the share that was right."),
    "recall": Metric("Recall", "Of what there was to find, the share that was found."),
    "coverage": Metric("Coverage", "Share of all films that are on some list.", percent),
    "obscure_share": Metric("Obscure picks", "Picks that five users or fewer have seen.", percent),
    "f1": Metric("F1", "The harmonic mean of precision and recall, for spam."),
    "mcc": Metric("MCC", "Correlation of verdicts with labels: 0 is chance, 1 is perfect."),
    "ham_blocked": Metric("Ham blocked", "Real messages taken for spam. Less is better.", percent),
}
# For the metric that leads a pipeline's headline: the baseline it is charted beside.
BASELINES = {"ndcg": ("Best chart", "ndcg_trending"), "f1": ("Naive Bayes", "f1_baseline")}
RIVALS = {"_baseline": "baseline", "_popular": "most popular", "_trending": "best chart"}


def _metric(name: str) -> tuple[Metric | None, str | None]:
    """What a key of `metrics` measures, and for which rival."""
    suffix = next((suffix for suffix in RIVALS if name.endswith(suffix)), "")
    return METRICS.get(name.removesuffix(suffix)), RIVALS.get(suffix)


def figure_name(name: str) -> str:
    metric, rival = _metric(name)
    if not metric:
        return {"items": "Films", "sha256": "SHA-256"}.get(name) or words(name)
    return f"{metric.label}, {rival}" if rival else metric.label


def figure(value: Any, row: dict[str, Any]) -> str:
    """A value in a comparison of two runs."""
    if value is None or row["part"] == "settings":
        return plain(value)
    if metric := _metric(row["name"])[0]:
        return metric.show(value)
    if isinstance(value, int | float):
        return whole(value) if isinstance(value, int) else score(value)
    return {"started": moment, "sha256": lambda text: text[:12]}.get(row["name"], plain)(value)


def since_live(fared: dict[str, Any]) -> str:
    """A summary's `live`, in a sentence."""
    beside = "".join(
        f", against {score(value)} for {'the chart' if name == 'chart' else name}"
        for name, value in fared.get("baselines", {}).items()
    )
    rows = f"new likes of {whole(fared['users'])} known users" if fared.get("users") else "new rows"
    return (
        f"On the {whole(fared.get('rows'))} {rows}, the release that was live had "
        f"{fared.get('measure', 'a score')} {score(fared.get('score'))}{beside}."
    )
