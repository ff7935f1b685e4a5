"""From any table to a prediction for each of its rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gnb.bayes.arrays import Floats, Integers
from gnb.bayes.scoring import Prediction, Scorer
from gnb.bayes.words import match_key
from gnb.sdk import caller, sources
from gnb.tables.frames import Frame, batch_rows
from gnb.tables.observations import Observations, open_for_model
from gnb.tables.options import ReadOptions
from gnb.tables.pipeline import in_parallel
from gnb.tables.reading import Source

Columns = NDArray[Any] | list[NDArray[Any]]  # each feature's numbers, in the model's order


def probabilities(scorer: Scorer, columns: Columns) -> Floats:
    """Return (rows, classes)."""
    answers = np.empty((len(scorer.model.classes), len(columns[0])))
    return _filled(answers, lambda prediction: prediction.probabilities, scorer, columns).T


def best(scorer: Scorer, columns: Columns) -> Integers:
    """Return each row's position in the classes."""
    answers = np.empty(len(columns[0]), dtype=np.intp)
    return _filled(answers, lambda prediction: prediction.best, scorer, columns)


def _filled(
    answers: NDArray[Any], pick: Callable[[Prediction], Any], scorer: Scorer, columns: Columns
) -> NDArray[Any]:
    step = batch_rows(len(columns))

    def score(start: int) -> None:
        part = slice(start, start + step)
        cut = columns[:, part] if isinstance(columns, np.ndarray) else [c[part] for c in columns]
        values = np.ascontiguousarray(cut, dtype=float)
        if np.count_nonzero(scorer.inputs.invalid(values)):
            frame = Frame(scorer.model.names, list(columns), len(columns[0]))
            read_values(scorer, frame)  # which refuses the value, and says where it is
        answers[..., part] = pick(scorer.predict(values))

    starts = range(0, len(columns[0]), step)
    run = in_parallel if len(starts) > 1 else map  # starting threads costs more than one batch
    list(run(score, starts))
    return answers


def read_columns(
    scorer: Scorer,
    table: Any,
    reading: ReadOptions | None = None,
    layouts: Sequence[Sequence[str]] = (),
) -> Columns:
    """Return numbers in memory as they are, since reading them would cost as much as scoring."""
    marks_infinity = any(match_key(text) in ("inf", "-inf") for text in scorer.model.missing)
    takes_numbers = reading is None and not scorer.inputs.codes and not marks_infinity
    if takes_numbers and _is_matrix(scorer, table):
        return np.transpose(table)
    names = scorer.model.names
    source = sources.observed(table, names)
    if isinstance(source, Frame):
        source = source.only(names)
        if takes_numbers and (columns := source.numbers(names)):
            return columns
    return read_values(scorer, source, reading, layouts)


def _is_matrix(scorer: Scorer, table: Any) -> bool:
    inputs = scorer.model.inputs
    if type(table) is not np.ndarray or table.shape[1:] != (len(inputs),):
        return False
    if table.dtype.kind == "f" and table.itemsize < 8:
        # Once widened, -99.9 would no longer equal the marker -99.9.
        return not any(each.missing_values for each in inputs)
    return table.dtype.kind in "fiu"


def read_values(
    scorer: Scorer,
    source: Source,
    reading: ReadOptions | None = None,
    layouts: Sequence[Sequence[str]] = (),
) -> Floats:
    """Return valid (features, rows) values."""
    with open_for_model(source, scorer.model, layouts, reading) as table:
        observations = Observations(table, scorer.model)
        values = np.hstack(list(map(observations.values, observations.batches())))
    caller.note(*table.notes)
    return values
