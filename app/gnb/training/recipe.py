"""What a user can choose about training. Stored with each version."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Recipe(Struct, kw_only=True, frozen=True):
    """The types are also the checks of `gnb.train`'s keywords, and so of the flags."""

    target: str
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    zero_is_missing: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    impute: Literal["mean"] | None = None
    priors: dict[str, float] | Literal["uniform"] | None = None
    method: Literal["auto", "naive", "plain"] = "auto"
    transform: Literal["none", "standardize", "yeo-johnson"] | None = None
    search_smoothing: bool = False
    var_smoothing: Annotated[float, Meta(ge=0, le=10**6)] | None = None
    alpha: Annotated[float, Meta(ge=1e-100, le=1e100)] = 1.0
    test_size: Annotated[float, Meta(gt=0, lt=1)] | None = None
    group: str | None = None
    time: str | None = None
    seed: Annotated[int, Meta(ge=0, le=2**31)] = 0
