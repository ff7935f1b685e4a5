"""Changing a version's rule, with no table."""

from typing import Any

from msgspec.structs import replace

from gnb.bayes.decision import Rule
from gnb.errors import UserError
from gnb.registry import lineage, store
from gnb.registry.findings import thresholds
from gnb.registry.publishing import draft_of
from gnb.registry.records import now
from gnb.registry.store import Version
from gnb.sdk import keywords
from gnb.sdk.keywords import PathLike, Reason, public
from gnb.sdk.publishing import publish
from gnb.sdk.versions import Named, opened, to_change
from gnb.training import rules


@public
def decide(
    reference: Named,
    *,
    promote: bool = False,
    force: bool = False,
    reason: Reason = None,
    registry: PathLike | None = None,
    **options: Any,
) -> Any:
    """Publish and return the same model with another rule.

    `options` are `cost={"bad": 5}`, `positive`, `threshold`, `min_recall`, `min_precision` and
    `unsure_below`; `rule=False` first drops the rule that it has. With none but `positive`, it
    publishes nothing, and returns a list of thresholds with their `recall`, `precision` and share
    `flagged`.
    """
    asked, keep, others = keywords.rule(options)
    keywords.check_names(others, keywords.RULE_NAMES)
    if keep and replace(asked, positive=None) == Rule():
        if promote:
            raise UserError("There is no new rule to promote. Give one, such as --threshold.")
        return _thresholds(opened(reference, registry), asked)
    root, text = to_change(reference, registry)
    version = store.open_version(root, text)
    artifact = version.artifact
    made = replace(
        artifact.provenance,
        created=now(),
        decided_from=version.number,
        lineage=lineage.steps(version),
    )
    draft = draft_of(version, replace(artifact, provenance=made, notes=[]))
    rule = rules.combined(asked, artifact.model.rule if keep else None)
    draft = rules.with_rule(draft, rule)
    return publish(root, version.name, draft, reason, version, promote=promote, force=force)


def _thresholds(version: Version, asked: Rule) -> list[dict[str, Any]]:
    model = version.artifact.model
    if len(model.classes) > 2:
        raise UserError(
            f"Thresholds need two classes, and {version} has {len(model.classes)}. "
            "Give --cost, which takes any number."
        )
    rule = model.rule if asked.positive is None else rules.for_classes(asked, model.classes)
    if not (points := thresholds(version, model.positive(rule))):
        raise UserError(
            f"{version} has no held-out probabilities to try thresholds on. Train it again, or "
            "give --threshold or --cost."
        )
    return points
