"""One thing that a version's figures say, and the words that findings share."""

from typing import NamedTuple

FEW_ROWS = 20
NAMED = 4
TUNE = "Train again without --method 'plain'."


class Finding(NamedTuple):
    heading: str
    text: str
    warning: bool = True
