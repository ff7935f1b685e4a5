"""The columns that `gnb predict` and the prediction log add, and how to know them again."""

import re
from collections.abc import Iterator, Sequence

from gnb.bayes.model import Model
from gnb.bayes.words import class_keys

LOG_ID = "gnb_id"
LOG_COLUMNS = ("gnb_time", "gnb_request_id", LOG_ID, "gnb_version")
EARLIER = "input_"  # goes before the name of a column that an added one would clash with

_ANSWER = re.compile(rf"((?:{EARLIER})*)(prediction|outlier|unsure|probability_|reason_(?=\d+$))")


def answer_names(model: Model) -> list[str]:
    probabilities = [f"probability_{key}" for key in class_keys(model.classes)]
    unsure = ["unsure"] if model.rule and model.rule.unsure_below else []
    return ["prediction", *probabilities, "outlier", *unsure]


def kept_apart(own: Sequence[str], added: list[str]) -> Iterator[str]:
    """Rename the columns that would clash with the new answers, or be taken for some of them."""
    earlier = {name for name in answer_columns(own) if not name.startswith(EARLIER)}
    clashing, taken = earlier | set(added), {*own, *added}
    for name in own:
        if name in clashing:
            while name in taken:
                name = EARLIER + name
        yield name


def answer_columns(names: Sequence[str]) -> set[str]:
    """Return the names of a model's answers. A lone `prediction` is the user's own column."""
    found = [match for name in names if (match := _ANSWER.match(name))]
    found = [match for match in found if match[2].endswith("_") or match[0] == match.string]
    seen = {match[0] for match in found}
    always = ("prediction", "probability_", "outlier")
    return {match.string for match in found if all(match[1] + each in seen for each in always)}


def own_names(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return what columns are called now, in a table where an answer may have taken their name."""
    taken = answer_columns(names)
    return [EARLIER + w if w in taken and EARLIER + w in names else w for w in wanted]
