"""The sources known by name: the embedded samples, and the downloads in catalogue.toml."""

import tomllib
from dataclasses import dataclass, field
from typing import Any

from reelsift import bundle

SAMPLES = {
    "movies": bundle.DATASETS / "sample-movies.zip",
    "spam": bundle.DATASETS / "sample-messages.csv",
}
CATALOGUE = bundle.DATASETS / "catalogue.toml"


@dataclass(frozen=True)
class Edition:
    name: str
    pipeline: str
    url: str
    sha256: str
    settings: dict[str, Any] = field(default_factory=dict)


def of(pipeline: str) -> dict[str, Edition]:
    if not CATALOGUE.exists():  # the light install has no datasets
        return {}
    entries = tomllib.loads(CATALOGUE.read_text(encoding="utf-8"))[pipeline]
    return {name: Edition(name, pipeline, **entry) for name, entry in entries.items()}
