"""What `gnb evaluate` prints."""

from typing import Any

from gnb.bayes.words import class_keys
from gnb.cli.display import MAX_CLASSES, SCORES, Scores, echo_evaluation, version_name
from gnb.cli.output import echo, echo_json, echo_table

MAX_MOVES = 20


def echo_result(result: Scores, source: str, *, as_json: bool) -> None:
    if as_json:
        echo_json(result)
        return
    if "labels" in result:
        _echo_matches(result["labels"])
    if "accuracy" in result:
        echo(f"Metrics of {result['rows']:,} rows of {source}, for {version_name(result)}:")
        if "against" in result:
            _echo_differences(result)
        else:
            echo_evaluation(result)
    if "changes" in result:
        _echo_changes(result)
    if "requirements" in result:
        rows = (
            [each["requirement"], each["value"], "met" if each["met"] else "not met"]
            for each in result["requirements"]
        )
        echo()
        echo_table([["Requirement", "Value", ""], *rows])


def _echo_matches(counts: dict[str, Any]) -> None:
    echo("{matched:,} of {rows:,} rows found a label by {matched_to!r}.".format(**counts))
    if repeated := counts["repeated_keys"]:
        echo(f"{repeated:,} key(s) are in several rows, and each of those rows counts.")
    if unused := counts["unused_keys"]:
        echo(f"{unused:,} key(s) with a label are in no row.")
    echo()


def _echo_differences(result: Scores) -> None:
    both = result, result["against"]
    figures = {key: [title, *(each[key] for each in both)] for key, title in SCORES.items()}
    for at, label in enumerate(class_keys(result["classes"])[:MAX_CLASSES]):
        for key in ("recall", "precision"):
            title = f"{key.capitalize()} of {label}"
            figures[f"{key}:{label}"] = [title, *(each[key][at] for each in both)]
    rows = ([*row, *_difference(result["differences"].get(key))] for key, row in figures.items())
    echo_table([["", *map(version_name, both), "Difference", "95% interval"], *rows])
    echo()


def _difference(found: dict[str, Any] | None) -> list[str | None]:
    if found is None:
        return [None, None]
    interval = None if found["low"] is None else "{low:+.4f} to {high:+.4f}".format(**found)
    return [f"{found['difference']:+.4f}", interval]


def _echo_changes(result: Scores) -> None:
    changes = result["changes"]
    counts = f"{changes['changed']:,} of {changes['rows']:,} predictions"
    echo(f"From {version_name(result['against'])} to {version_name(result)}, {counts} change.")
    if moves := changes["moves"]:
        rows = ([m["from"], m["to"], f"{m['rows']:,}"] for m in moves[:MAX_MOVES])
        echo_table([["From", "To", "Rows"], *rows], numbers=False)
    if len(moves) > MAX_MOVES:
        echo(f"and {len(moves) - MAX_MOVES:,} more, which --json lists")
