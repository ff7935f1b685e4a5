"""What a user can choose about training. Stored with each version."""

from typing import Literal

from msgspec import Struct


class Recipe(Struct, kw_only=True, frozen=True):
    target: str
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    zero_is_missing: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    impute: Literal["mean"] | None = None
    priors: dict[str, float] | Literal["uniform"] | None = None
    method: Literal["auto", "plain"] = "auto"
    transform: Literal["none", "standardize", "yeo-johnson"] | None = None
    search_smoothing: bool = False
    var_smoothing: float | None = None
    alpha: float = 1.0
    test_size: float | None = None
    seed: int = 0
