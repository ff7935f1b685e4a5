"""The one scoring function, which every route, protocol and command calls."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from gnb.bayes.feature import Flags, Floats, Integers, Likelihoods, Markers
from gnb.bayes.model import Model

CHUNK_CELLS = 1 << 17  # classes * features * rows at a time, to stay in the processor's cache
MAX_BATCH_PROBABILITIES = 1_000_000


class Prediction(Struct):
    probabilities: Floats  # (classes, rows); finite, and each column sums to 1
    best: Integers  # each row's position in `classes`
    outliers: Flags

    def rows(self, start: int, stop: int) -> "Prediction":
        part = slice(start, stop)
        return Prediction(self.probabilities[:, part], self.best[part], self.outliers[part])


class Scorer:
    """A fitted model as arrays. Every method takes (features, rows) values, and changes nothing."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.baseline: Floats = (np.log(model.class_prior) + model.bias)[:, None]
        self.blocks: list[tuple[Likelihoods, Integers | slice]] = [
            (feature_type.likelihoods(members), _selector(rows))
            for feature_type, rows, members in model.by_type()
        ]
        weighted = [row for row, feature in enumerate(model.features) if feature.weight]
        self._weighted = np.array(weighted, int) if len(weighted) < len(model.features) else None
        self._markers = Markers([model.features[row] for row in weighted])
        self._countdown = np.arange(len(model.classes), 0, -1, dtype=np.int16)[:, None]
        self._chunk_rows = max(64, CHUNK_CELLS // (len(model.classes) * len(model.features)))

    def predict(self, values: Floats) -> Prediction:
        scores, strangeness = self.scores(values)
        scores -= np.maximum.reduce(scores)
        # The first class with the top score, four times as fast as argmax along a short axis.
        best = len(scores) - np.maximum.reduce((scores == 0) * self._countdown).astype(np.intp)
        np.exp(scores, out=scores)
        scores /= np.add.reduce(scores)
        return Prediction(scores, best, ~(strangeness <= self.model.outlier_limit))

    @np.errstate(all="ignore")
    def scores(self, values: Floats) -> tuple[Floats, Floats]:
        """Return finite (classes, rows) scores, up to a constant a row, and rows' strangeness."""
        if values.shape[1] <= self._chunk_rows:
            return self._score_chunk(values)
        starts = range(0, values.shape[1], self._chunk_rows)
        chunks = [self._score_chunk(values[:, at : at + self._chunk_rows]) for at in starts]
        scores, strangeness = zip(*chunks, strict=True)
        return np.hstack(scores), np.hstack(strangeness)

    @np.errstate(all="ignore")
    def terms(self, values: Floats) -> Floats:
        """Return each feature's part of each score, as (classes, features, rows)."""
        terms = np.empty((len(self.baseline), *values.shape))
        for block, rows in self.blocks:
            terms[:, rows] = block.terms(values[rows])
        return terms

    def _score_chunk(self, values: Floats) -> tuple[Floats, Floats]:
        values = np.ascontiguousarray(values)
        scores, strangeness = self.baseline, None
        for block, rows in self.blocks:
            total, strange = block.totals(values[rows])
            scores = scores + total
            strangeness = strange if strangeness is None else np.fmax(strangeness, strange)
        assert strangeness is not None
        far = strangeness > 100
        if np.count_nonzero(far):
            # A huge term that classes share would round the other features away, or overflow.
            # Taking each feature's best term out first leaves only what tells the classes apart.
            terms = self.terms(values[:, far])
            scores[:, far] = self.baseline + (terms - terms.max(axis=0)).sum(axis=1)
        if self._weighted is not None:
            # Values of weight 0 leave the prior as the answer, just as no value at all does.
            unmeasured = np.isnan(self._markers.measured(values.take(self._weighted, axis=0)))
            strangeness[np.logical_and.reduce(unmeasured)] = np.nan
        return scores, strangeness


def row_ranges(model: Model, rows: int) -> Iterator[slice]:
    """Cut a batch so that each part's probabilities are few: a narrow file has long batches."""
    step = MAX_BATCH_PROBABILITIES // len(model.classes)
    return (slice(start, start + step) for start in range(0, rows, step))


def _selector(rows: list[int]) -> Integers | slice:
    """Prefer a slice, which selects without copying."""
    adjacent = rows[-1] - rows[0] == len(rows) - 1
    return slice(rows[0], rows[-1] + 1) if adjacent else np.array(rows)


def outlier_limit(scorer: Scorer, values: Floats) -> float:
    """Return the wider of the chi-square cut and a high quantile of these rows' distances."""
    strangeness = scorer.scores(values)[1]
    strangeness = strangeness[np.isfinite(strangeness)]
    high = np.quantile(strangeness, 0.996, method="lower") if strangeness.size else 0
    # Rows that were not fitted lie a little further out than those that were.
    return max(1.0, float(f"{1.25 * high:.2g}"))
