"""Choosing a setting of the smoothing by cross-validation, for every method that does."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from gnb.bayes.model import Model, fit, learn
from gnb.bayes.scoring import Scorer
from gnb.bayes.terms.term import Smoothing
from gnb.training.data.rows import Rows

Curve = list[tuple[float, float]]  # each value tried, and its loss


class Choice(NamedTuple):
    """All that is decided before the statistics are gathered."""

    unfitted: Model
    curve: Curve  # of `var_smoothing`
    note: str | None = None


class Folds:
    """Statistics do not depend on the smoothing, so each fold's are gathered once."""

    def __init__(self, unfitted: Model, splits: Iterable[tuple[Rows, Rows]]) -> None:
        self._folds = [(learn(unfitted, seen.values, seen.labels), held) for seen, held in splits]

    def scorers(
        self, smoothing: Smoothing, priors: Mapping[str, float] | str | None = None
    ) -> Iterator[tuple[Scorer, Rows]]:
        """Yield each fold's model, and the rows that it has not seen."""
        for model, held in self._folds:
            yield Scorer(fit(replace(model, smoothing=smoothing), priors)), held


def vary(
    start: Smoothing, setting: str, values: Iterable[Any], loss: Callable[[Smoothing], float]
) -> tuple[Smoothing, Curve]:
    """Move one setting to the value with the least loss."""
    curve = [(value, loss(replace(start, **{setting: value}))) for value in sorted(values)]
    best, _ = min(curve, key=lambda point: point[1])
    return replace(start, **{setting: best}), curve
