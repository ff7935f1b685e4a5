"""The one scoring function, which every route, protocol and command calls."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gnb.bayes.arrays import Flags, Floats, Integers, selector
from gnb.bayes.decision import Decider
from gnb.bayes.inputs import Inputs
from gnb.bayes.model import Feature, Model
from gnb.bayes.probabilities import softmax
from gnb.bayes.terms import Term
from gnb.bayes.terms.term import Likelihoods

CHUNK_CELLS = 1 << 17  # classes * inputs * rows at a time, to stay in the processor's cache
MAX_CHUNK_CELLS = 1 << 20  # in any one array
MAX_BATCH_PROBABILITIES = 1_000_000
FAR = 100  # an outlier score past which a row's terms may be huge


class Prediction(Struct):
    probabilities: Floats  # (classes, rows); finite, and each column sums to 1
    best: Integers  # each row's position in `classes`
    outliers: Flags
    unsure: Flags | None = None  # only where the rule asks for it

    def rows(self, start: int, stop: int) -> "Prediction":
        part = slice(start, stop)
        unsure = None if self.unsure is None else self.unsure[part]
        return Prediction(self.probabilities[:, part], self.best[part], self.outliers[part], unsure)


class Block(NamedTuple):
    """The terms of one kind, which are scored together."""

    terms: dict[int, Term]  # by their positions in the model
    rows: Integers | slice  # their inputs, one term's after another's
    likelihoods: Likelihoods


class Scorer:
    """A fitted model as arrays. Every method takes (inputs, rows) values, and changes nothing."""

    def __init__(self, model: Model) -> None:
        self.model, self.inputs = model, Inputs(model.inputs, model.missing)
        self.baseline: Floats = (np.log(model.class_prior) + model.bias)[:, None]
        self.decider = Decider(model.rule, model.classes)
        self.blocks = [
            Block(
                terms,
                selector([row for term in terms.values() for row in term.inputs]),
                kind.likelihoods(list(terms.values())),
            )
            for kind, terms in model.by_kind()
            if terms
        ]
        weighted = sorted({row for term in model.terms if term.weight for row in term.inputs})
        has_fills = any(each.fill is not None for each in model.inputs)
        # Otherwise the terms themselves notice a row that tells them nothing.
        self._weighted_rows = (
            selector(weighted) if has_fills or len(weighted) < len(model.inputs) else None
        )
        cells = len(model.classes) * len(model.inputs)
        held = max(block.likelihoods.row_cells for block in self.blocks)
        self._chunk_rows = min(max(64, CHUNK_CELLS // cells), max(1, MAX_CHUNK_CELLS // held))
        self.row_cells = max(cells, held)  # the most that one row takes, as an outlier or with gaps

    def __reduce__(self) -> tuple[type["Scorer"], tuple[Model]]:
        """All the rest follows from the model, and some of it cannot be pickled."""
        return Scorer, (self.model,)

    @cached_property
    def features(self) -> list[Feature]:
        return self.model.features

    def predict(self, values: Floats) -> Prediction:
        scores, outlier_scores = self.scores(values)
        probabilities = softmax(scores)
        is_ordinary = outlier_scores <= self.model.outlier_limit
        best, unsure = self.decider.predict(probabilities), self.decider.unsure(probabilities)
        return Prediction(probabilities, best, ~is_ordinary, unsure)

    @np.errstate(all="ignore")
    def scores(self, values: Floats) -> tuple[Floats, Floats]:
        """Return finite (classes, rows) scores, up to a constant a row, and outlier scores."""
        if values.shape[1] <= self._chunk_rows:
            return self._score_chunk(values)
        starts = range(0, values.shape[1], self._chunk_rows)
        chunks = [self._score_chunk(values[:, at : at + self._chunk_rows]) for at in starts]
        scores, outlier_scores = zip(*chunks, strict=True)
        return np.hstack(scores), np.hstack(outlier_scores)

    @np.errstate(all="ignore")
    def contributions(self, values: Floats, *, conditional: bool = False) -> Floats:
        """Return each input's part of each score, as (classes, inputs, rows).

        With `conditional` it is what the input adds to all the others, and such parts overlap.
        """
        prepared = self.inputs.prepared(self.inputs.measured(values))
        return self.added_up(
            [
                (each.conditionals if conditional else each.contributions)(prepared[rows])
                for _, rows, each in self.blocks
            ]
        )

    def added_up(self, shares: list[Floats]) -> Floats:
        """Add up each block's (classes, its inputs, rows) by input."""
        total = np.zeros((len(self.baseline), len(self.model.inputs), shares[0].shape[2]))
        for block, share in zip(self.blocks, shares, strict=True):
            total[:, block.rows] += share
        return total

    @np.errstate(all="ignore")
    def term_scores(self, values: Floats) -> Floats:
        """Return each term's part of each score, as (terms, classes, rows)."""
        prepared = self.inputs.prepared(self.inputs.measured(values))
        scores = np.empty((len(self.model.terms), len(self.baseline), values.shape[1]))
        for terms, rows, likelihoods in self.blocks:
            scores[list(terms)] = likelihoods.term_scores(prepared[rows]).swapaxes(0, 1)
        return scores

    def _score_chunk(self, values: Floats) -> tuple[Floats, Floats]:
        measured = self.inputs.measured(np.ascontiguousarray(values))
        prepared = self.inputs.prepared(measured)
        scores, outlier_scores = self.baseline, None
        for _, rows, likelihoods in self.blocks:
            total, own = likelihoods.totals(prepared[rows])
            scores = scores + total
            if own is not None:
                outlier_scores = own if outlier_scores is None else np.fmax(outlier_scores, own)
        assert outlier_scores is not None
        if (beyond := self.inputs.out_of_reach(measured)) is not None:
            outlier_scores[beyond.any(axis=0)] = np.inf
        far = outlier_scores > FAR
        if np.count_nonzero(far):
            scores[:, far] = self._far_scores(values[:, far])
        if self._weighted_rows is not None:
            outlier_scores[np.logical_and.reduce(np.isnan(measured[self._weighted_rows]))] = np.nan
        return scores, outlier_scores

    def _far_scores(self, values: Floats) -> Floats:
        """A huge term that classes share would round the others away, or overflow.

        Taking each term's best score out first leaves only what tells the classes apart.
        """
        step, sums = max(1, MAX_CHUNK_CELLS // self.row_cells), []
        for at in range(0, values.shape[1], step):
            parts = self.term_scores(values[:, at : at + step])
            sums.append((parts - parts.max(axis=1, keepdims=True)).sum(axis=0))
        scores: Floats = self.baseline + np.hstack(sums)
        return scores


def row_ranges(model: Model, rows: int) -> Iterator[slice]:
    """Cut a batch so that each part's probabilities are few: a narrow file has long batches."""
    step = MAX_BATCH_PROBABILITIES // len(model.classes)
    return (slice(start, start + step) for start in range(0, rows, step))


def outlier_limit(scorer: Scorer, values: Floats) -> float:
    """Return the wider of the chi-square cut and a high quantile of these rows' distances."""
    scores = scorer.scores(values)[1]
    scores = scores[np.isfinite(scores)]
    high = np.quantile(scores, 0.996, method="lower") if scores.size else 0
    # Rows that were not fitted lie a little further out than those that were.
    return max(1.0, float(f"{1.25 * high:.2g}"))
