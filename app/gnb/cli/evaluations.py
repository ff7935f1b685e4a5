"""What `gnb evaluate` prints."""

from typing import Any

from gnb.bayes.words import class_keys
from gnb.cli.display import MOST_CLASSES, SCORES, Scores, say_evaluation
from gnb.cli.output import say, say_json, say_table

MOST_MOVES = 20


def say_result(result: Scores, source: str, *, as_json: bool) -> None:
    if as_json:
        return say_json(result)
    if "labels" in result:
        _say_matches(result["labels"])
    if "accuracy" in result:
        say(f"Metrics of {result['rows']:,} rows of {source}, for {_name(result)}:")
        (_say_differences if "against" in result else say_evaluation)(result)
    if "changes" in result:
        _say_changes(result)
    if "requirements" in result:
        rows = (
            [each["requirement"], each["value"], "met" if each["met"] else "not met"]
            for each in result["requirements"]
        )
        say()
        say_table([["Requirement", "Value", ""], *rows])
    return None


def _say_matches(counts: dict[str, Any]) -> None:
    say("{matched:,} of {rows:,} rows found a label by {matched_to!r}.".format(**counts))
    if repeated := counts["repeated_keys"]:
        say(f"{repeated:,} key(s) are in several rows, and each of those rows counts.")
    if unused := counts["unused_keys"]:
        say(f"{unused:,} key(s) with a label are in no row.")
    say()


def _say_differences(result: Scores) -> None:
    both = result, result["against"]
    figures = {key: [title, *(each[key] for each in both)] for key, title in SCORES.items()}
    for at, label in enumerate(class_keys(result["classes"])[:MOST_CLASSES]):
        for key in ("recall", "precision"):
            title = f"{key.capitalize()} of {label}"
            figures[f"{key}:{label}"] = [title, *(each[key][at] for each in both)]
    rows = ([*row, *_difference(result["differences"].get(key))] for key, row in figures.items())
    say_table([["", *map(_name, both), "Difference", "95% interval"], *rows])
    say()


def _difference(found: dict[str, Any] | None) -> list[str | None]:
    if found is None:
        return [None, None]
    interval = None if found["low"] is None else "{low:+.4f} to {high:+.4f}".format(**found)
    return [f"{found['difference']:+.4f}", interval]


def _say_changes(result: Scores) -> None:
    changes, names = result["changes"], [_name(result["against"]), _name(result)]
    counts = f"{changes['changed']:,} of {changes['rows']:,} predictions"
    say(f"From {names[0]} to {names[1]}, {counts} change.")
    if moves := changes["moves"]:
        rows = ([m["from"], m["to"], f"{m['rows']:,}"] for m in moves[:MOST_MOVES])
        say_table([["From", "To", "Rows"], *rows], numbers=False)
    if len(moves) > MOST_MOVES:
        say(f"and {len(moves) - MOST_MOVES:,} more, which --json lists")


def _name(result: Scores) -> str:
    return "{model}@{version}".format(**result)
