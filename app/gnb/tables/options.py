"""What a user can say about a file where it cannot be worked out."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta


@dataclass(frozen=True)
class ReadOptions:
    skip_rows: Annotated[int, Meta(ge=0, le=10**6)] | None = None
    separator: str | None = None
    quote: Literal["double", "single", "none"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    header_rows: Annotated[int, Meta(ge=1, le=5)] | None = None
    sheet: str | None = None
