"""Arrow and scikit-learn load pandas if they find it, which servers and commands never need."""

import sys
from typing import Any


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def hide_pandas() -> _NoPandas:
    """Make the process run as it would where pandas is not installed."""
    sys.meta_path.insert(0, finder := _NoPandas())
    return finder


def keep_pandas_out() -> None:
    """Arrow looks only once, so hiding pandas for that moment leaves it to any other importer."""
    import pyarrow as pa  # which most commands do without

    finder = hide_pandas()
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
