"""reelsift as its users meet it: training rows go in as files, and answers come from commands."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

DAY = 86_400
COLUMNS = ["user_id", "item_id", "rating", "timestamp"]


def reelsift(*arguments: str | Path, check: bool = True) -> Any:
    command = [sys.executable, "-m", "reelsift", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=check).stdout)


def tweetings(data: Path) -> pd.DataFrame:
    """MovieTweetings' ratings, from 0 to 10. Its film ids have leading zeros."""
    path = data / TWEETINGS.name / "ratings.dat"
    return pd.read_csv(path, sep="::", names=COLUMNS, engine="python", dtype={"item_id": str})


@dataclass(frozen=True)
class Edition:
    """A MovieLens folder, and how its ratings file is written."""

    name: str
    ratings: str
    separator: str
    header: list[str] | None
    described_by: tuple[str, ...]

    def read(self, data: Path, file: str | None = None) -> pd.DataFrame:
        path, skipped = data / self.name / (file or self.ratings), 1 if self.header else 0
        return pd.read_csv(path, sep=self.separator, names=COLUMNS, skiprows=skipped)

    def write(self, rows: pd.DataFrame, data: Path, into: Path) -> Path:
        """A copy of the edition that holds only these rows."""
        source = into / "source"
        source.mkdir(parents=True, exist_ok=True)
        for name in self.described_by:
            shutil.copy(data / self.name / name, source)
        rows[[column for column in COLUMNS if column in rows]].to_csv(
            source / self.ratings, sep=self.separator, header=self.header or False, index=False
        )
        return source


ML_100K = Edition("ml-100k", "u.data", "\t", None, ("u.item", "u.user", "u.genre"))
TWEETINGS = Edition("movietweetings", "ratings.csv", ",", COLUMNS, ("movies.dat",))
ML_SMALL = Edition(
    "ml-latest-small",
    "ratings.csv",
    ",",
    ["userId", "movieId", "rating", "timestamp"],
    ("movies.csv",),
)


@dataclass(frozen=True)
class Published:
    """A workspace, and the source that its runs read."""

    folder: Path

    @classmethod
    def train(
        cls, edition: Edition, rows: pd.DataFrame, data: Path, scratch: Path, **settings: Any
    ) -> Self:
        published = cls(Path(tempfile.mkdtemp(dir=scratch)))
        summary = published.retrain(edition, rows, data, **settings)
        if summary["status"] != "published":
            raise RuntimeError(summary["message"])
        return published

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    def retrain(self, edition: Edition, rows: pd.DataFrame, data: Path, **settings: Any) -> dict:
        """Run the pipeline on these rows, and give its summary."""
        source = edition.write(rows, data, self.folder)
        options = [f"--set={name}={value}" for name, value in settings.items()]
        return self._ask("run", "movies", "--source", source, *options, check=False)

    def lists(self, ids: type = int) -> dict[int, list]:
        self._ask("export", self.folder / "lists.csv")
        picks = pd.read_csv(self.folder / "lists.csv", dtype={"item_id": ids}).sort_values("rank")
        return picks.groupby("user_id")["item_id"].agg(list).to_dict()

    def stars(self, pairs: pd.DataFrame) -> list[float]:
        pairs.to_csv(self.folder / "pairs.csv", index=False)
        return [row["stars"] for row in self._ask("predict", self.folder / "pairs.csv")]

    def _ask(self, *arguments: str | Path, check: bool = True) -> Any:
        return reelsift(*arguments, "--workspace", self.workspace, check=check)
