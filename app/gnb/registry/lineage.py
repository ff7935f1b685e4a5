"""How a version came to be, and which earlier one its inherited figures describe."""

from gnb.registry.files import SUMMARY
from gnb.registry.records import Action, Step
from gnb.registry.store import Version

MAX_SHOWN_STEPS = 8


def steps(version: Version) -> list[Step]:
    """Return the versions that this one was made from, oldest first, and then its own step."""
    made = version.artifact.provenance
    action = _beginning(version)
    if parent := made.decided_from or made.updated_from:
        action = "decided" if made.decided_from else "updated"
    return [*made.lineage, Step(version.number, action, made.source, made.rows, parent)]


def _beginning(version: Version) -> Action:
    """Training always leaves a summary of its rows."""
    return "trained" if SUMMARY in version.artifact.files else "imported"


def studied_on(version: Version) -> int | None:
    """Return the version that the metrics and the summary describe, if rows were learned since.

    Only the summary's bins take in an update's rows.
    """
    metrics, made = version.artifact.metrics, version.artifact.provenance
    if metrics or not made.updated_from:
        return metrics.inherited_from if metrics else None
    return next((s.parent for s in steps(version) if s.action == "updated"), made.updated_from)


def in_words(version: Version) -> list[str]:
    """Return a sentence for each step, less the middle of a long line of updates."""
    known = steps(version)
    rows_before = [None, *(step.rows for step in known[:-1])]
    sentences = list(map(_sentence, known, rows_before))
    if (skipped := len(sentences) - MAX_SHOWN_STEPS) > 1:
        sentences[1 : 1 + skipped] = [f"{skipped:,} more versions followed."]
    if known[0].parent:  # older releases recorded only the last step
        sentences.insert(0, f"It goes back to a model that was {_beginning(version)}.")
    return sentences


def _sentence(step: Step, rows_before: int | None) -> str:
    added = "the" if rows_before is None else f"{step.rows - rows_before:,}"
    phrases = {
        "trained": f"was trained on {step.rows:,} rows of {step.source}",
        "imported": f"was imported from {step.source}, a model of {step.rows:,} rows",
        "updated": f"added {added} rows of {step.source} to version {step.parent}",
        "decided": f"gave version {step.parent} another rule",
    }
    return f"Version {step.version} {phrases[step.action]}."
