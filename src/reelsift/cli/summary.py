"""A finished run, for a person at a terminal."""

from collections.abc import Callable
from typing import Any

from reelsift import api
from reelsift.cli.output import remark, show_table
from reelsift.reports.formats import METRICS, since_live
from reelsift.results import SUCCESSES
from reelsift.runs import Run

MODELS = {"": "reelsift", "_baseline": "baseline", "_popular": "popular", "_trending": "best chart"}
EXAMPLE_MESSAGES = [
    "Running ten minutes late, order me a coffee",
    "You have WON a cash prize! Call 07700 900123 now to claim",
]


def show(run: Run) -> None:
    summary = run.summary()
    status = summary["status"]
    say = print if status in SUCCESSES else remark
    say(f"\n{status.capitalize()}: {summary['message']}")
    for warning in summary["warnings"]:
        say(f"Warning: {warning}")
    if summary["live"]:
        say(since_live(summary["live"]))
    if figures := [each for each in summary["data"].items() if each[1] is not None]:
        print(f"\n  {', '.join(_figure(*each) for each in figures)}")
    if split := summary["split"]:
        print(f"  Split: {split['method']}. {split['reason']}")
    if summary["metrics"]:
        print()
        _show_metrics(summary["metrics"])
    if status in ("published", "unchanged"):
        EXAMPLES[run.pipeline.name](run)
    print(f"\nReport: {run.report}")
    if status == "failed":
        print(f"Log: {run.log}")
    print()


def _figure(name: str, value: float) -> str:
    words = name.replace("_", " ")
    return f"{words} {value:.3f}" if isinstance(value, float) else f"{value:,} {words}"


def _show_metrics(metrics: dict[str, Any]) -> None:
    shown = [key for key in METRICS if metrics.get(key) is not None]
    models = {end: name for end, name in MODELS.items() if any(k + end in metrics for k in shown)}
    if not shown:
        return
    show_table(
        [
            {"on test rows": METRICS[key].label}
            | {
                name: METRICS[key].show(metrics[key + end]) if key + end in metrics else None
                for end, name in models.items()
            }
            for key in shown
        ]
    )


def _show_a_list(run: Run) -> None:
    movies = api.Movies(run.workspace)
    user = movies.any_user()
    picks = movies.recommend(user)
    print(f"\nTop {len(picks)} for user {user}\n")
    keys = [key for key in ("rank", "title", "stars", "because") if any(p[key] for p in picks)]
    show_table([{key: pick[key] for key in keys} for pick in picks])


def _show_two_verdicts(run: Run) -> None:
    print()
    show_table(api.Spam(run.workspace).classify(EXAMPLE_MESSAGES))


EXAMPLES: dict[str, Callable[[Run], None]] = {"movies": _show_a_list, "spam": _show_two_verdicts}
