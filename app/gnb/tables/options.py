"""What a user can say about a file where it cannot be worked out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    skip_rows: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
