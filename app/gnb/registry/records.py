"""What a version's files hold. docs/registry.md describes each field."""

from datetime import UTC, datetime
from typing import Any, Literal

from gnb.bayes.model import Model
from gnb.bayes.record import Record

# Once a format is released, any change to these records is a new one: raise this, migrate the
# older ones in memory, and add a registry of the new one to tests/fixtures.
FORMAT = 2


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class CalibrationBin(Record, frozen=True):
    confidence: float
    accuracy: float
    rows: int


class Scores(Record, kw_only=True, frozen=True):
    """Lists follow `Metrics.classes`; `confusion` is true class by predicted class."""

    accuracy: float
    balanced_accuracy: float
    log_loss: float
    calibration_error: float
    auc: float | None = None  # None in format 1, and where the rows have one class only
    average_precision: float | None = None
    precision: list[float | None]
    recall: list[float | None]
    confusion: list[list[int]]
    calibration: list[CalibrationBin]


class Metrics(Record, kw_only=True, frozen=True):
    method: str
    rows: int
    classes: list[str]
    training_accuracy: float | None  # None under a rule
    held_out: Scores
    stock: Scores | None  # scikit-learn's GaussianNB() on the same rows
    logistic: Scores | None = None  # its LogisticRegression(), unless the table is too wide
    commonest: Scores  # always guessing the commonest class
    inherited_from: int | None = None  # the version they were measured on, if not this one
    without_rule: bool = False  # the version has a rule, which they could not be measured under


Action = Literal["trained", "imported", "updated", "decided"]


class Step(Record, frozen=True):
    """How one version was made."""

    version: int
    action: Action
    source: str
    rows: int  # all that it had learned by then
    parent: int | None


class Provenance(Record, kw_only=True, frozen=True):
    created: str
    source: str
    data_checksum: str
    rows: int
    options: dict[str, Any]
    libraries: dict[str, str]
    updated_from: int | None = None
    decided_from: int | None = None  # the version that differs from it only in its rule
    earlier_checksums: list[str] = []  # of the files that it had learned before this one
    lineage: list[Step] = []  # of the versions that it was made from, oldest first


class Artifact(Record, kw_only=True, frozen=True):
    """The content of model.json, apart from its format number and checksum."""

    description: str = ""
    target: str = ""
    columns: list[str] = []  # of the training table, in order, for files that have no header
    model: Model
    metrics: Metrics | None = None
    notes: list[str] = []
    provenance: Provenance
    no_joblib: str | None = None  # why there is no model.joblib
    files: dict[str, str] = {}  # the checksums of the version's other files

    @property
    def ignored_keys(self) -> list[str]:
        """The columns that an observation may hold beside the features."""
        features = set(self.model.names)
        named = dict.fromkeys([*self.model.ignored, self.target])
        return [name for name in named if name and name not in features]

    @property
    def layouts(self) -> list[list[str]]:
        """The columns that a file to predict may have if it has no header."""
        return [
            self.columns,
            [name for name in self.columns if name != self.target],
            self.model.names,
        ]


class FeatureSummary(Record, kw_only=True, frozen=True):
    """One feature's training values, in the user's units."""

    name: str
    # Between the bins, the first and last of which are open; none for categories. The garbage
    # collector skips a tuple of floats, where a wide model's lists would pause the server.
    edges: tuple[float, ...]
    counts: list[list[int]]  # classes by the bins of `bayes.drift.bins`
    quantiles: list[list[float | None]]  # classes by `Summary.levels`; None near a class's extremes
    importance: float  # the rise in log loss when the feature's term is dropped
    solo_accuracy: float  # the accuracy of this feature alone
    skewness: float  # of the scored value within the classes, or one that stands out; 0 if normal
    kurtosis: float  # likewise, and also 0 for a normal one


class Pair(Record, kw_only=True, frozen=True):
    """Two features' joint bins. A cell is (class, x bin, y bin, rows), never of under 5 rows."""

    x: str
    y: str
    x_edges: list[float]  # bin i lies between edges i and i + 1; the outer bins hold the tails
    y_edges: list[float]
    cells: list[tuple[int, int, int, int]]
    # (class, x mean, y mean, x deviation, y deviation, correlation), for classes of 5 rows or more
    shapes: list[tuple[int, float, float, float, float, float]] = []


# A true class, a number of rows, and the (class, probability) pairs that they were given.
HeldOutCell = tuple[int, float, list[tuple[int, float]]]


class Summary(Record, kw_only=True, frozen=True):
    """The content of summary.json: the training data in bins, for the report and for drift."""

    rows: int
    levels: list[float]
    features: list[FeatureSummary]
    pairs: list[Pair]
    correlations: list[tuple[str, str, float]]  # the strongest, within the classes
    # Those that are clearly stronger in one class, with its position. None if nobody looked.
    class_correlations: list[tuple[str, str, float, int]] | None = None
    search: list[tuple[float, float]]  # var_smoothing and its cross-validated loss
    leaks: list[str] = []  # the features that give the class away
    held_out: list[HeldOutCell] = []
