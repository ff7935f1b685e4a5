"""The columns that `gnb predict` and the prediction log add, when such a table is read back."""

import re
from collections.abc import Sequence

LOG_ID = "gnb_id"
LOG_COLUMNS = ("gnb_time", "gnb_request_id", LOG_ID, "gnb_version")
EARLIER = "input_"  # goes before the name of a column that an added one would clash with

_ANSWER = re.compile(rf"((?:{EARLIER})*)(prediction|outlier|unsure|probability_|reason_(?=\d+$))")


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
