"""A version of a model, as a Python program holds it."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from gnb.bayes.arrays import Floats, Label
from gnb.bayes.explanation import explain, with_parts
from gnb.bayes.scoring import Scorer
from gnb.errors import BadTable, listing
from gnb.registry.descriptions import one_answer
from gnb.registry.findings import findings
from gnb.registry.records import Artifact
from gnb.registry.store import Version
from gnb.sdk import keywords, scoring, sources
from gnb.sdk.caller import note, translate, translating_errors
from gnb.tables.frames import Frame, is_gap
from gnb.tables.observations import open_for_model
from gnb.tables.predictions import as_arrow, with_answers

if TYPE_CHECKING:
    import pyarrow as pa


class Model:
    """One version of a model, from `gnb.load` or `gnb.train`. It never changes.

    A table is a path, a pandas, Polars or Arrow table, matched by column name, or an array or a
    list of rows in the order of `features`. `options` say how to read a file, as in `gnb.predict`.
    A pickled model predicts without its registry.
    """

    def __init__(self, stored: Version) -> None:
        self.stored = stored
        self.registry = stored.folder.parents[1].absolute()

    @property
    def name(self) -> str:
        return self.stored.name

    @property
    def version(self) -> int:
        return self.stored.number

    @property
    def classes(self) -> list[Label]:
        """The labels, in the order of `predict_proba`'s columns."""
        return list(self.stored.artifact.model.classes)

    @property
    def features(self) -> list[str]:
        """The names of the columns that it needs, in the order that an array has them."""
        return list(self.stored.artifact.model.names)

    @property
    def ignored(self) -> dict[str, str]:
        """The columns that training left out, each with the reason."""
        return dict(self.stored.artifact.model.ignored)

    @property
    def metrics(self) -> dict[str, Any] | None:
        """How it did in training, as in `metrics["held_out"]["accuracy"]`. None if unmeasured."""
        metrics: dict[str, Any] | None = msgspec.to_builtins(self.stored.artifact.metrics)
        return metrics

    @property
    def notes(self) -> list[str]:
        """What training noticed about the table."""
        return list(map(translate, self.stored.artifact.notes))

    @property
    def decision(self) -> dict[str, Any] | None:
        """The rule that makes a prediction of the probabilities. None for the likeliest class."""
        rule: dict[str, Any] | None = msgspec.to_builtins(self.stored.artifact.model.rule)
        return rule

    @property
    def findings(self) -> list[dict[str, Any]]:
        """What its figures say: each has a `heading`, a `text`, and whether it is a `warning`."""
        return [each._asdict() | {"text": translate(each.text)} for each in findings(self.stored)]

    @translating_errors
    def predict(self, table: Any, **options: Any) -> NDArray[Any]:
        """Return each row's label."""
        return self._labels.take(scoring.best(self.stored.scorer, self._read(table, options)))

    @translating_errors
    def predict_proba(self, table: Any, **options: Any) -> Floats:
        """Return (rows, classes) probabilities, with the columns ordered as `classes`."""
        return scoring.probabilities(self.stored.scorer, self._read(table, options))

    @translating_errors
    def with_predictions(self, table: Any, *, reasons: int = 0, **options: Any) -> "pa.Table":
        """Return an Arrow table of the input's columns and those that `gnb predict` adds.

        `reasons` adds that many columns, which name the features that speak most for each answer.
        """
        artifact, reading = self.stored.artifact, keywords.reading(options)
        source, reasons = sources.observed(table, self.features), keywords.reasons(reasons)
        with open_for_model(source, artifact.model, artifact.layouts, reading) as opened:
            predict = self.stored.scorer.predict
            whole = as_arrow(
                with_answers(opened, artifact.model, predict, typed=True, reasons=reasons)
            )
        note(*opened.notes)
        return whole

    @translating_errors
    def explain(self, observation: Any) -> dict[str, Any]:
        """Return what `/explain` does for one row: a dictionary, a list, or a row of a table."""
        row = self._one_row(observation)
        values = scoring.read_values(self.stored.scorer, row)
        cells = [column[0].as_py() for column in row.arrays()]
        shown = [None if is_gap(cell) else cell for cell in cells]
        scorer = self.stored.scorer
        prediction = with_parts(scorer, values, scorer.predict(values))
        answer = one_answer(self.stored, prediction, probabilities=True)
        overall, features = explain(scorer, prediction.parts[0], shown)
        return answer | overall | {"features": list(features)}

    def __str__(self) -> str:
        return str(self.stored)

    def __repr__(self) -> str:
        parts = [f"classes {listing(self.classes, 5)}", f"features {listing(self.features, 8)}"]
        if metrics := self.stored.artifact.metrics:
            whose = f" as version {metrics.inherited_from}" if metrics.inherited_from else ""
            parts.append(f"held-out accuracy {metrics.held_out.accuracy:.3f}{whose}")
        return f"<gnb.Model {self.stored}: {'; '.join(parts)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.name, self.version, self.registry, self.stored.artifact)

    @cached_property
    def _labels(self) -> NDArray[Any]:
        return np.array(self.classes, dtype=object if isinstance(self.classes[0], str) else None)

    @cached_property
    def _layouts(self) -> list[list[str]]:
        return self.stored.artifact.layouts

    def _read(self, table: Any, options: Mapping[str, Any]) -> scoring.Columns:
        reading = keywords.reading(options) if options else None
        return scoring.read_columns(self.stored.scorer, table, reading, self._layouts)

    def _one_row(self, observation: Any) -> Frame:
        if hasattr(observation, "iloc") and observation.ndim == 1:
            observation = dict(observation)
        elif isinstance(observation, list | tuple | np.ndarray):
            is_row = np.ndim(np.array(observation, dtype=object)) == 1
            observation = [observation] if is_row else observation
        row = sources.observed(observation, self.features)
        if not isinstance(row, Frame):
            raise BadTable("An explanation is of one row. Give a dictionary or a list, not a file.")
        if row.rows != 1:
            raise BadTable(f"An explanation is of one row, and this table has {row.rows:,}.")
        return row.only(self.features)


def _restored(name: str, number: int, registry: Path, artifact: Artifact) -> Model:
    folder = registry / name / str(number)
    return Model(Version(name, number, folder, artifact, Scorer(artifact.model)))
