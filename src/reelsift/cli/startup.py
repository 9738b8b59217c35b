"""Keep what a query does not need out of its start-up."""

import sys
from importlib.abc import MetaPathFinder


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def hide_pandas() -> None:
    """PyArrow imports pandas if it can find it, which takes longer than a whole query."""
    sys.meta_path.insert(0, _NoPandas())
