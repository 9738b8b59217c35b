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

COLUMNS = ["user_id", "item_id", "rating", "timestamp"]


def reelsift(*arguments: str | Path) -> Any:
    command = [sys.executable, "-m", "reelsift", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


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


ML_100K = Edition("ml-100k", "u.data", "\t", None, ("u.item", "u.user", "u.genre"))
ML_SMALL = Edition(
    "ml-latest-small",
    "ratings.csv",
    ",",
    ["userId", "movieId", "rating", "timestamp"],
    ("movies.csv",),
)


@dataclass(frozen=True)
class Published:
    folder: Path

    @classmethod
    def train(
        cls, edition: Edition, rows: pd.DataFrame, data: Path, scratch: Path, **settings: Any
    ) -> Self:
        """Run the pipeline on a copy of the edition that holds only these ratings."""
        published = cls(Path(tempfile.mkdtemp(dir=scratch)))
        source = published.folder / "source"
        source.mkdir()
        for name in edition.described_by:
            shutil.copy(data / edition.name / name, source)
        rows[COLUMNS].to_csv(
            source / edition.ratings,
            sep=edition.separator,
            header=edition.header or False,
            index=False,
        )
        options = [f"--set={name}={value}" for name, value in settings.items()]
        published._ask("run", "movies", "--source", source, *options)
        return published

    def lists(self) -> dict[int, list[int]]:
        self._ask("export", self.folder / "lists.csv")
        picks = pd.read_csv(self.folder / "lists.csv").sort_values("rank")
        return picks.groupby("user_id")["item_id"].agg(list).to_dict()

    def stars(self, pairs: pd.DataFrame) -> list[float]:
        pairs.to_csv(self.folder / "pairs.csv", index=False)
        return [row["stars"] for row in self._ask("predict", self.folder / "pairs.csv")]

    def _ask(self, *arguments: str | Path) -> Any:
        return reelsift(*arguments, "--workspace", self.folder / "workspace")
