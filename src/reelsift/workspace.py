"""The one folder that holds all state, and what lies where in it."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from reelsift import bundle
from reelsift.errors import ReelsiftError

VARIABLE = "REELSIFT_WORKSPACE"


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | Path | None = None) -> Self:
        return cls(Path(folder or os.environ.get(VARIABLE) or "workspace").expanduser().resolve())

    def create(self) -> Self:
        """Make the folder, private to its owner, and be sure that it can be written."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The folder may have been there already, and open to others.
            for part in ("airflow", "downloads", "releases", "runs"):
                (self.root / part).mkdir(mode=0o700, exist_ok=True)
            tempfile.TemporaryFile(dir=self.root).close()
        except OSError as error:
            raise ReelsiftError(
                f"Cannot write to the workspace {self.root} ({error.strerror}). "
                "Make it writable, or choose another with --workspace."
            ) from error
        return self

    @property
    def config(self) -> Path:
        return self.root / "reelsift.toml"

    @property
    def suites(self) -> Path:
        return self.root / "expectations"

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def checkpoints(self) -> Path:
        return self.root / "runs" / "checkpoints"

    @property
    def alerts(self) -> Path:
        return self.root / "alerts"

    @property
    def delivery_receipt(self) -> Path:
        return self.root / "delivered.json"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    @property
    def airflow(self) -> Path:
        return self.root / "airflow"

    def runs(self, pipeline: str) -> Path:
        return self.root / "runs" / pipeline

    def releases(self, pipeline: str) -> Path:
        return self.root / "releases" / pipeline

    def ledger(self, pipeline: str) -> Path:
        return self.root / "ledger" / pipeline

    def suite(self, name: str) -> Path:
        """The user's own copy of a suite if there is one, else the shipped one."""
        own = self.suites / f"{name}.json"
        return own if own.exists() else bundle.SUITES / own.name
