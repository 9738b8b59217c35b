"""Where `dags`, `tasks`, `expectations` and `include` are: in the wheel, or in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parents[1]
SUITES = ROOT / "expectations"
DATASETS = ROOT / "include" / "datasets"
