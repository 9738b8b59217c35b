"""The ledger as charts. The drawing is in templates/trends_parts.html."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from reelsift import ledger
from reelsift.ledger import Entry
from reelsift.reports.formats import BASELINES, METRICS, moment
from reelsift.web.board import Board
from reelsift.workspace import Workspace

RIVALS = {"chart": "Best chart"}
Reading = Callable[[Entry], float | None]


@dataclass(frozen=True)
class Night:
    """A run, as every chart names it."""

    entry: Entry
    outcome: str  # live, published (if it has ever been live), or else the run's status
    link: str

    @property
    def name(self) -> str:
        said = {"live": "live now", "published": "went live"}.get(self.outcome, self.outcome)
        release = f", release {self.entry.release}" if self.entry.release else ""
        return f"{moment(self.entry.started)}{release}, {said}"

    @property
    def is_stopped(self) -> bool:
        return self.outcome in ("refused", "invalid", "failed")


@dataclass(frozen=True)
class Chart:
    caption: str
    nights: list[Night]
    series: dict[str, list[float | None]]  # a value for each night: ours first, then a rival's
    is_of_own_release: bool = True  # or else of the one that was live as the run began


class Trends:
    def __init__(self, workspace: Workspace, board: Board, most: int) -> None:
        self.pipeline, self._runs = board.pipeline, workspace.runs(board.pipeline.name)
        self._live, self._been_live = board.pointer.release, {each.release for each in board.moves}
        entries = ledger.entries(workspace, board.pipeline, most)
        self.nights = list(self._nights(entries))[::-1]

    @property
    def fared(self) -> Chart | None:
        """The release then live, on the rows that came after it, beside the best baseline."""
        scored = [night.entry.live for night in self.nights if night.entry.live]
        if not scored:
            return None
        rivals = scored[-1]["baselines"]
        rival = "chart" if "chart" in rivals else max(rivals, key=rivals.get, default="")
        chart = self._chart(
            f"{scored[-1]['measure']} of the live release, on the rows that came after it",
            {
                "Live release": lambda entry: (entry.live or {}).get("score"),
                RIVALS.get(rival, rival): lambda entry: _baselines(entry).get(rival),
            },
        )
        return chart and replace(chart, is_of_own_release=False)

    @property
    def tested(self) -> Chart | None:
        metric = self.pipeline.headline[0]
        baseline, its_metric = BASELINES[metric]
        return self._chart(
            f"{METRICS[metric].label} across releases, on test rows",
            {
                "Ours": lambda entry: entry.metrics.get(metric),
                baseline: lambda entry: entry.metrics.get(its_metric),
            },
        )

    def volume(self, counted: str) -> Chart | None:
        label = {"items": "Films"}.get(counted, counted.capitalize())
        return self._chart(f"{label} in the source", {label: lambda each: each.data.get(counted)})

    @property
    def rules(self) -> list[str]:
        """Every check that was made, with those that ever went wrong first."""
        checks = [each for night in reversed(self.nights) for each in night.entry.checks.items()]
        wrong = [rule for rule, outcome in checks if outcome != "passed"]
        return list(dict.fromkeys([*wrong, *(rule for rule, _ in checks)]))

    def _chart(self, caption: str, readings: dict[str, Reading]) -> Chart | None:
        ours = next(iter(readings.values()))
        nights = [night for night in self.nights if ours(night.entry) is not None]
        series = {name: [read(each.entry) for each in nights] for name, read in readings.items()}
        return Chart(caption, nights, series) if nights else None

    def _nights(self, entries: list[Entry]) -> Iterator[Night]:
        """A run's report is that of its last pass. Without one, its figures are shown."""
        seen, name = set(), self.pipeline.name
        for entry in entries:
            link = f"compare/{name}?{urlencode({'a': entry.started, 'b': 'latest'})}"
            if entry.run not in seen and (self._runs / entry.run).exists():
                link = f"runs/{name}/{quote(entry.run)}/report.html"
            seen.add(entry.run)
            yield Night(entry, self._outcome(entry), link)

    def _outcome(self, entry: Entry) -> str:
        if entry.release and entry.release == self._live:
            return "live"
        return "published" if entry.release in self._been_live else entry.status or "failed"


def _baselines(entry: Entry) -> dict[str, float]:
    return entry.live["baselines"] if entry.live else {}
