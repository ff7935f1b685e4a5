"""Whether a version is of use at all, which both its findings and its promotion ask."""

import math

from gnb.errors import listing
from gnb.registry.records import Artifact, Metrics, Summary

MIN_LIKELIHOOD_RATIO = 20  # a model with no skill passes that on unseen rows at most 5% of the time
MIN_GAIN_SHARE = 0.01
PERFECT_SHARE = 0.02  # of the mistakes that guessing makes
MIN_JUDGED_ROWS = 20


def beats_frequencies(metrics: Metrics) -> bool:
    """Say whether the held-out log loss is clearly lower than the class frequencies give."""
    gain = metrics.commonest.log_loss - metrics.held_out.log_loss
    is_sure = gain * metrics.rows > math.log(MIN_LIKELIHOOD_RATIO)
    return is_sure and gain > MIN_GAIN_SHARE * metrics.commonest.log_loss


def leaks(artifact: Artifact, summary: Summary | None) -> list[str]:
    """Return the features that give the class away, alone or together."""
    if summary is None or summary.rows < MIN_JUDGED_ROWS:
        return []
    # Where one class is nearly everything, any feature is nearly always right.
    rows = artifact.model.class_count
    allowed = PERFECT_SHARE * (1 - max(rows) / sum(rows))
    alone = [each.name for each in summary.features if 1 - each.solo_accuracy <= allowed]
    return list(dict.fromkeys([*summary.leaks, *alone]))


def shortcomings(
    new: tuple[Artifact, Summary | None], old: tuple[Artifact, Summary | None] | None
) -> list[str]:
    """Name each reason why a version should not take the place of another, or of none."""
    if (metrics := new[0].metrics) is None:
        return []
    reasons = []
    # An update of what is served, or another rule for it, is no worse for having its metrics.
    served = old[0].metrics if old else None
    same_metrics = served and served.held_out.log_loss == metrics.held_out.log_loss
    if not beats_frequencies(metrics) and not same_metrics:
        reasons.append(
            f"its held-out log loss of {metrics.held_out.log_loss:.3f} is not clearly better than "
            f"the {metrics.commonest.log_loss:.3f} that the class frequencies alone give"
        )
    if old and (names := leaks(*new)) and not leaks(*old):
        reasons.append(f"it is suspiciously perfect, as if {listing(names, 4)} gave the class away")
    return reasons
