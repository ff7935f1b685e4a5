"""From any table to one prediction for each of its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gnb.bayes.feature import Floats
from gnb.bayes.model import Model
from gnb.bayes.scoring import Prediction, Scorer
from gnb.sdk import caller, sources
from gnb.tables.frames import Frame
from gnb.tables.observations import Observations, open_for_model
from gnb.tables.options import ReadOptions


def predict(
    scorer: Scorer,
    table: Any,
    reading: ReadOptions | None = None,
    layouts: Sequence[Sequence[str]] = (),
) -> Prediction:
    return scorer.predict(read_values(scorer.model, table, reading, layouts))


def read_values(
    model: Model,
    table: Any,
    reading: ReadOptions | None = None,
    layouts: Sequence[Sequence[str]] = (),
) -> Floats:
    """Return a table as valid (features, rows) values."""
    source = sources.observed(table, model.names)
    source = source.only(model.names) if isinstance(source, Frame) else source
    with open_for_model(source, model, layouts, reading) as opened:
        observations = Observations(opened, model)
        parts = list(map(observations.values, observations.batches()))
    caller.note(*opened.notes)
    return np.hstack(parts)
