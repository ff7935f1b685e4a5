"""Arrow loads pandas if it finds it installed, which a server or a command has no use for."""

import sys
from typing import Any

import pyarrow as pa


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def keep_pandas_out() -> None:
    """Arrow looks only once, so hiding pandas for that moment leaves it to any other importer."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
