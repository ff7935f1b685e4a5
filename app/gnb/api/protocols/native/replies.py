"""The replies' schemas, for the OpenAPI document. Tests hold the real replies to them."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from gnb.bayes.arrays import Label

ByClass = dict[str, float]
FeatureType = Literal["gaussian", "categorical", "count"]


class Named(TypedDict):
    model: str
    version: int


class OnePrediction(Named):
    prediction: Label
    outlier: bool
    unsure: NotRequired[bool]
    id: NotRequired[str | int]


class OneWithProbabilities(OnePrediction):
    probabilities: ByClass


class ManyPredictions(Named):
    """`outliers` and `unsure` list row numbers, counted from 0."""

    predictions: list[Label]
    outliers: list[int]
    unsure: NotRequired[list[int]]
    ids: NotRequired[list[str | int | None]]


class ManyWithProbabilities(ManyPredictions):
    classes: list[Label]
    probabilities: list[list[float]]


class ExplainedFeature(TypedDict):
    """`push` is its contribution to the prediction less that to the runner-up."""

    name: str
    type: FeatureType
    value: str | float | bool | None
    missing: bool
    outlier: bool
    weight: float
    push: float
    scored_value: NotRequired[float]
    mean: NotRequired[ByClass]
    deviation: NotRequired[ByClass]
    density: NotRequired[ByClass]
    frequency: NotRequired[ByClass]
    missingness: NotRequired[ByClass]
    joint: NotRequired[ByClass]
    contributions: ByClass


class Explanation(OneWithProbabilities):
    """For each class, the baseline and the features' contributions add up to the score."""

    runner_up: Label
    supporting: list[str]
    opposing: list[str]
    prior: ByClass
    baseline: ByClass
    scores: ByClass
    features: list[ExplainedFeature]


class Missingness(TypedDict):
    """`rates` has each class's share of rows in which the feature is not measured."""

    weight: float
    rates: list[float]


class JointBell(TypedDict):
    """`inputs` are positions in `features`. `mean` and `covariance` are by class."""

    weight: float
    inputs: list[int]
    center: list[float]
    scale: list[float]
    mean: list[list[float]]
    covariance: list[list[list[float]]]


class LearnedFeature(TypedDict):
    name: str
    type: FeatureType
    weight: float
    missing_values: NotRequired[list[float]]
    fill: NotRequired[float | None]
    transform: NotRequired[dict[str, float | None] | None]
    categories: NotRequired[list[str]]
    has_blank: NotRequired[bool]
    has_pool: NotRequired[bool]
    is_code: NotRequired[bool]
    frequencies: NotRequired[list[list[float]] | list[float]]
    missingness: NotRequired[Missingness]


class Decision(TypedDict):
    """The rule that makes a prediction of the probabilities."""

    cost: ByClass | None
    positive: Label | None
    threshold: float | None
    min_recall: float | None
    min_precision: float | None
    unsure_below: float | None


class Parameters(Named):
    """`theta` and `var` are classes by Gaussian features, with the smoothing added."""

    classes: list[Label]
    features: list[LearnedFeature]
    class_prior: list[float]
    theta: list[list[float]]
    var: list[list[float]]
    joint: NotRequired[JointBell]
    var_smoothing: float
    bias: list[float]
    class_count: list[float]
    smoothing: dict[str, float | bool]
    missing: list[str]
    outlier_limit: float
    decision: Decision | None


class Curve(TypedDict):
    values: list[float]
    densities: list[float]


class Curves(Named):
    """`range` has a `min`, `max` and `step` for a slider. A category or a count has no curves."""

    feature: str
    range: dict[str, float] | None
    curves: dict[str, Curve]


class ListedModel(TypedDict):
    """`problems` says what is wrong, by version, alias or file."""

    name: str
    versions: list[int]
    aliases: dict[str, int]
    problems: dict[str, str]


class Models(TypedDict):
    models: list[ListedModel]


class DescribedFeature(TypedDict):
    name: str
    type: FeatureType
    description: str
    unit: str
    example: float | str
    categories: NotRequired[list[str]]
    missing_values: NotRequired[list[float]]


class Finding(TypedDict):
    heading: str
    text: str
    warning: bool


class Description(Named, ListedModel):
    """`ranking` has the most important features first. `schema` is one observation's JSON Schema.

    Where `metrics.inherited_from` names a version, the metrics are that version's.
    """

    description: str
    target: str
    classes: list[Label]
    features: list[DescribedFeature]
    decision: Decision | None
    ignored: dict[str, str]
    metrics: dict[str, Any] | None
    notes: list[str]
    findings: list[Finding]
    ranking: list[str]
    provenance: dict[str, Any]
    no_joblib: str | None
    schema: dict[str, Any]


class FeatureDrift(TypedDict):
    """`training` and `live` are the shares of rows in each bin."""

    name: str
    drifted: bool
    p_value: float | None
    distance: float | None
    missing_rate: float | None
    training_missing_rate: float
    bins: list[str]
    training: list[float]
    live: list[float]


class ClassMix(TypedDict):
    name: Label
    training: float
    predicted: float | None


class Drift(Named):
    rows: int
    window_rows: int
    note: str | None
    drifted: list[str]
    features: list[FeatureDrift]
    classes: list[ClassMix]


class Status(TypedDict):
    status: str


class Problem(TypedDict):
    loc: list[str | int]
    msg: str
    type: str


class Failure(TypedDict):
    """`detail` is a list for status 422, and otherwise a message."""

    detail: str | list[Problem]
