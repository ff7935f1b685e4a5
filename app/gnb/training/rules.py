"""Giving a version its rule: what was asked for, on top of the rule that it follows."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, replace

from gnb.bayes.arrays import Label
from gnb.bayes.decision import PREDICTION_FIELDS, Rule
from gnb.bayes.model import Model
from gnb.bayes.probabilities import wilson_interval
from gnb.bayes.words import class_keys, find_class, match_key
from gnb.errors import UserError, listing, suggestion
from gnb.registry.held_out import HeldOut, OperatingPoints
from gnb.registry.publishing import Draft
from gnb.registry.records import Metrics
from gnb.training.assessment.scores import for_positive, under_rule


def combined(asked: Rule, followed: Rule | None) -> Rule:
    """Any way of choosing the prediction replaces the old one. The rest stays unless given."""
    ways = (asked.cost, asked.threshold, asked.min_recall or asked.min_precision)
    if sum(map(bool, ways)) > 1:
        raise UserError(
            "Each of --cost, --threshold, and --min-recall or --min-precision, sets the "
            "prediction by itself. Give one of them."
        )
    kept = followed or Rule()
    is_same_class = asked.positive is None or match_key(asked.positive) == match_key(kept.positive)
    if asked.moves_predictions:
        kept = replace(kept, **dict.fromkeys(PREDICTION_FIELDS))
    elif kept.threshold and not is_same_class:
        raise UserError(
            f"The threshold is for {kept.positive!r}. With another --positive, also give "
            "--threshold, --min-recall or --min-precision."
        )
    given = {key: value for key, value in asdict(asked).items() if value is not None}
    return replace(kept, **given)


def for_classes(rule: Rule, classes: Sequence[Label]) -> Rule:
    """Return the rule with its classes spelt as the model's, or refuse one that does not fit."""
    is_threshold = rule.moves_predictions and not rule.cost
    if len(classes) > 2 and (is_threshold or rule.positive is not None):
        raise UserError(
            f"A threshold and --positive need two classes, and there are {len(classes)}: "
            f"{listing(classes)}. Use --cost, which takes any number, and --no-rule to drop an "
            "earlier version's threshold."
        )
    keys = class_keys(classes)
    cost = rule.cost and {keys[_position(name, keys)]: n for name, n in rule.cost.items()}
    positive = None if rule.positive is None else classes[_position(rule.positive, keys)]
    return replace(
        rule, cost=cost or None, positive=positive, unsure_below=rule.unsure_below or None
    )


def _position(name: Label, keys: list[str]) -> int:
    if (position := find_class(name, keys)) is None:
        advice = suggestion(str(name), keys) or f" The classes are {listing(keys)}."
        raise UserError(
            f"The rule names {name!r}, which is not a class.{advice} Give another rule, or drop "
            "the one that it would keep with --no-rule."
        )
    return position


def with_rule(draft: Draft, rule: Rule) -> Draft:
    """Return the draft with the rule, and with metrics of what that predicts."""
    artifact, model = draft.artifact, draft.artifact.model
    rule, notes = for_classes(rule, model.classes), list(artifact.notes)
    held_out = draft.held_out or HeldOut.of(draft.summary, len(model.classes))
    if rule.moves_predictions and not rule.cost:
        rule = replace(rule, positive=model.classes[model.positive(rule)])
    # Fresh probabilities meet a least recall or precision afresh.
    if (rule.min_recall or rule.min_precision) and (draft.held_out or not rule.threshold):
        since = artifact.metrics.inherited_from if artifact.metrics else None
        rule, note = _with_threshold(rule, held_out, model.positive(rule), since)
        notes.append(note)
    metrics = artifact.metrics
    is_same = replace(rule, unsure_below=None) == replace(model.rule or Rule(), unsure_below=None)
    model = replace(model, rule=None if rule == Rule() else rule)
    if metrics and not is_same:
        metrics = _remeasured(metrics, held_out, model)
    # Binned probabilities rank a little worse, so they serve only when the class is another.
    positive = model.positive(rule)
    if metrics and held_out and positive != model.positive(artifact.model.rule):
        metrics = replace(metrics, held_out=for_positive(metrics.held_out, held_out, positive))
    return dataclasses.replace(
        draft, artifact=replace(artifact, model=model, metrics=metrics, notes=notes)
    )


def _with_threshold(
    rule: Rule, held_out: HeldOut | None, positive: int, since: int | None
) -> tuple[Rule, str]:
    """Choose the threshold for a least recall or precision, and say what to expect of it."""
    if held_out is None:
        raise UserError(
            "This version has no held-out probabilities to choose a threshold on. Give "
            "--threshold, or train on more rows."
        )
    points = held_out.operating_points(positive)
    position = _operating_point(rule, points)
    rule = replace(rule, threshold=float(points.thresholds[position]))
    return rule, _threshold_note(rule, points, position, since)


def _operating_point(rule: Rule, points: OperatingPoints) -> int:
    """Count one more row as wrong than was seen, so that fresh rows reach the target on average."""
    recalls = points.hits / (points.positives + 1)
    precisions = points.hits / (points.hits + points.false_alarms + 1)
    enough = recalls >= (rule.min_recall or 0)
    if not enough.any():
        raise UserError(
            f"No threshold can promise a recall of {rule.min_recall:g} from "
            f"{points.positives:,.0f} held-out rows of {rule.positive!r}; the most is "
            f"{recalls.max():.3f}. Lower --min-recall, or train on more rows."
        )
    meeting = np.flatnonzero(enough & (precisions >= (rule.min_precision or 0)))
    if not meeting.size:
        beside = f" with a recall of {rule.min_recall:g}" if rule.min_recall else ""
        raise UserError(
            f"No threshold can promise a precision of {rule.min_precision:g}{beside} for "
            f"{rule.positive!r}; the most is {precisions[enough].max():.3f}. Lower --min-precision."
        )
    if rule.min_recall:
        return int(meeting[-1])
    return int(meeting[recalls[meeting] == recalls[meeting].max()][-1])


def _threshold_note(rule: Rule, points: OperatingPoints, position: int, since: int | None) -> str:
    """`since` is the version that held the rows out, if it is an earlier one."""
    hits, flagged = points.hits[position], points.hits[position] + points.false_alarms[position]
    recall, precision = (
        "{:.1%} (expect {:.0%} to {:.0%})".format(hits / rows, *wilson_interval(hits / rows, rows))
        for rows in (points.positives, flagged)
    )
    whose = f"held-out rows of version {since}" if since else "of its held-out rows"
    return (
        f"Chose the threshold {rule.threshold:.8g} for {rule.positive!r} on "
        f"{points.positives:,.0f} {whose}: recall {recall}, precision {precision}."
    )


def _remeasured(metrics: Metrics, held_out: HeldOut | None, model: Model) -> Metrics:
    moves = model.rule is not None and model.rule.moves_predictions
    if held_out is None:
        return replace(metrics, without_rule=moves)
    scores = under_rule(metrics.held_out, held_out, model)
    return replace(
        metrics, held_out=scores, training_accuracy=None if moves else metrics.training_accuracy
    )
