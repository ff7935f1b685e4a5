"""The numbers among --missing. They match by value, so that -999 is also the cell -999.0."""

import math
import re
from collections.abc import Sequence

from gnb.errors import UserError
from gnb.tables.numbers import is_number

_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?P<mark>[.,])[0-9]{3}")


def marker_values(missing: Sequence[str]) -> tuple[float, ...]:
    """Either decimal mark will do. Call `check_markers` once the table has shown its own."""
    values = (_value(text) for text in missing if is_number(text))
    return tuple(filter(math.isfinite, values))


def check_markers(missing: Sequence[str], decimal: str | None) -> None:
    """Refuse 1,000, which was taken for 1, where the table would mean a thousand by it."""
    for text in missing:
        found = _MAYBE_THOUSANDS.fullmatch(text.strip())
        if found and found["mark"] != (decimal or "."):
            raise _has_separator(text)


def _value(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError as cause:
        raise _has_separator(text) from cause


def _has_separator(text: str) -> UserError:
    return UserError(
        f"Write --missing {text!r} without a thousands separator, and with the table's own "
        "decimal mark if it has a fraction."
    )
