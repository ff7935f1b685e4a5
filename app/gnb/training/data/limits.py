"""How large a model may be: three at these limits fit in a worker's 1 GB."""

from gnb.bayes.model import Model
from gnb.errors import TooLarge
from gnb.tables.limits import MAX_COLUMNS

MAX_CLASSES = 1_000
MAX_CATEGORIES = 10_000  # in one feature
MAX_PARAMETERS = 500_000  # classes * (features + categories)
MAX_MAGNITUDE = 1e100  # of a training value, whose square must fit a float with room to spare


def _parameters(model: Model) -> int:
    widths = (len(each.categories) if each.categories else 1 for each in model.inputs)
    return len(model.classes) * sum(widths)


def check_size(model: Model, advice: str) -> None:
    for size, what, limit in (
        (len(model.classes), "classes", MAX_CLASSES),
        (len(model.inputs), "features", MAX_COLUMNS),
        (_parameters(model), "parameters (classes times features and categories)", MAX_PARAMETERS),
    ):
        if size > limit:
            raise TooLarge(
                f"The model would have {size:,} {what}; the limit is {limit:,}. {advice}"
            )


def check_growth(old: Model, new: Model) -> None:
    if _parameters(old) <= MAX_PARAMETERS:  # an earlier release made larger ones, which still work
        check_size(new, "Leave out the rows with new classes or categories.")
