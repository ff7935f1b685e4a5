"""Older formats of model.json, brought to the current one in memory."""

from typing import Any

_OF_THE_INPUT = {"name", "description", "unit", "example", "categories", "missing_values"}
_OF_THE_INPUT |= {"fill", "transform"}


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """There a feature was an input and its term at once, and each count stood alone."""
    model = dict(content["model"])
    inputs, terms, counts = [], [], []
    for position, feature in enumerate(model.pop("features")):
        inputs.append({key: value for key, value in feature.items() if key in _OF_THE_INPUT})
        term = {key: value for key, value in feature.items() if key not in _OF_THE_INPUT}
        if term["type"] == "count":
            inputs[-1]["minimum"] = 0
            counts.append(term | {"inputs": position})
        else:
            terms.append(term | {"inputs": [position]})
    if counts:  # they have one weight
        lists = {key: [each[key] for each in counts] for key in ("inputs", "totals", "frequencies")}
        terms.append(counts[0] | lists)
    return content | {"model": model | {"inputs": inputs, "terms": terms}}
