"""A model, and how it is fitted: gather statistics, then smooth them into parameters."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from gnb.bayes.arrays import Floats, Integers, Label
from gnb.bayes.decision import Rule, rarest
from gnb.bayes.inputs import Input
from gnb.bayes.record import Record
from gnb.bayes.terms import KINDS, Term
from gnb.bayes.terms.missingness import Missingness
from gnb.bayes.terms.term import Context, Smoothing, padded
from gnb.bayes.words import class_keys, find_class
from gnb.errors import UserError, listing


class Feature(NamedTuple):
    """An input with its own term, which is what users see as one feature."""

    input: Input
    term: Term
    place: int  # of the input among the term's

    @property
    def name(self) -> str:
        return self.input.name


class Model(Record, kw_only=True, frozen=True):
    """score(class) = log prior + bias + sum over terms of weight * log likelihood"""

    classes: tuple[Label, ...]
    inputs: tuple[Input, ...]
    terms: tuple[Term, ...]
    class_count: tuple[float, ...] = ()
    class_prior: tuple[float, ...] = ()
    bias: tuple[float, ...] = ()
    smoothing: Smoothing = Smoothing()
    outlier_limit: float = 1.0  # the outlier score past which a row is one
    ignored: dict[str, str] = {}  # columns that training left out, each with its reason
    missing: tuple[str, ...] = ()  # cell texts that mean "not measured", beyond the usual ones
    rule: Rule | None = None  # without one, the prediction is the likeliest class

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    @property
    def features(self) -> list[Feature]:
        own = {
            row: Feature(self.inputs[row], term, place)
            for term in self.terms
            if term.is_own
            for place, row in enumerate(term.inputs)
        }
        return [own[row] for row in range(len(self.inputs))]

    @property
    def weighted_names(self) -> set[str]:
        """The inputs whose values can change a score. A gap's evidence is not a value's."""
        terms = (term for term in self.terms if term.weight and not isinstance(term, Missingness))
        return {self.inputs[row].name for term in terms for row in term.inputs}

    def positive(self, rule: Rule | None) -> int:
        """Return the class being looked for: a rule's, or the rarest."""
        if rule and rule.positive is not None:
            return self.classes.index(rule.positive)
        return rarest(self.class_count)

    def remarks(self, name: str) -> list[str]:
        """Say what the terms beside an input's own make of it."""
        row = self.names.index(name)
        others = (term for term in self.terms if term.weight and not term.is_own)
        return [term.remark() for term in others if row in term.inputs]

    def joins(self, *names: str) -> bool:
        """Say whether some term sees how these inputs move together."""
        rows = set(map(self.names.index, names))
        return any(
            term.weight and not term.is_own and rows <= {*term.inputs} for term in self.terms
        )

    def by_kind(self) -> Iterator[tuple[Any, dict[int, Term]]]:
        """Yield every kind of term, with those that the model has of it by their positions."""
        for kind in KINDS:
            yield kind, {at: term for at, term in enumerate(self.terms) if isinstance(term, kind)}


def learn(model: Model, values: Floats, labels: Integers) -> Model:
    """Add rows to the statistics. `labels` are positions in `classes`. Call `fit` afterwards."""
    added = np.bincount(labels, minlength=len(model.classes))
    context = Context(model.inputs, added + np.array(model.class_count or 0.0), model.smoothing)
    pairs = zip(model.inputs, values, strict=True)
    rows = [feature.transformed(feature.measured(row)) for feature, row in pairs]
    terms = (term.learn([rows[at] for at in term.inputs], labels, context) for term in model.terms)
    return replace(model, terms=tuple(terms), class_count=tuple(context.class_count.tolist()))


def widened(model: Model, classes: tuple[Label, ...], inputs: tuple[Input, ...]) -> Model:
    """Return the model with room for more classes, at the end, and for more categories."""
    total = len(classes)
    terms = (term.with_categories(model.inputs, inputs).with_classes(total) for term in model.terms)
    return replace(
        model,
        classes=classes,
        inputs=inputs,
        terms=tuple(terms),
        class_count=tuple(padded(model.class_count, total).tolist()),
        bias=tuple(padded(model.bias, total).tolist()),
    )


def fit(model: Model, priors: Mapping[str, float] | str | None = None) -> Model:
    """Work out the parameters. Priors are by class name, "uniform", or else the frequencies."""
    context = Context(model.inputs, np.array(model.class_count), model.smoothing)
    terms = dict(enumerate(model.terms))
    for kind, members in model.by_kind():
        if members:
            terms.update(zip(members, kind.smooth(list(members.values()), context), strict=True))
    if priors is None:
        shares = np.maximum(context.class_count, 1e-9)  # a fold may hold no row of a rare class
    elif isinstance(priors, str):
        shares = np.ones(len(model.classes))
    else:
        shares = _named_priors(priors, model.classes)
    prior = tuple((shares / shares.sum()).tolist())
    bias = model.bias or (0.0,) * len(prior)
    return replace(model, terms=tuple(terms.values()), class_prior=prior, bias=bias)


def _named_priors(priors: Mapping[str, float], classes: Sequence[Label]) -> Floats:
    keys = class_keys(classes)
    given = {find_class(name, keys): share for name, share in priors.items()}
    if given.keys() != set(range(len(classes))) or len(given) < len(priors):
        raise UserError(
            f"The priors name {listing(priors)}, but the classes are {listing(classes)}. "
            "Give one prior for each class."
        )
    for name, share in priors.items():
        if not 1e-100 < share < 1e100:
            raise UserError(
                f"The prior of {name} is {share:g}, so a class could never be predicted. "
                "Give each a share such as 0.3, or take the class's rows out."
            )
    return np.array([given[at] for at in range(len(classes))], dtype=float)
