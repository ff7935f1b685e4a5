"""The column of labels: finding it, counting its classes, and refusing cells that are none."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gnb.bayes.arrays import Integers, Label
from gnb.bayes.words import class_keys
from gnb.errors import BadTable, listing
from gnb.tables.added import LOG_ID, answer_columns, own_names
from gnb.tables.table import Table, is_position
from gnb.training.data import labels
from gnb.training.data.limits import MAX_CLASSES
from gnb.training.data.survey import Survey
from gnb.training.data.vocabulary import alike


def find_target(table: Table, text: str) -> int:
    if LOG_ID in table.names and table.position(text) is None and not is_position(text):
        raise BadTable(
            f"{table.source} is a prediction log, with no labels in {text!r}. To evaluate, give "
            "their table with --labels and --on. To learn, join them to its gnb_id first."
        )
    position = table.find(*own_names([text], table.names))
    if (name := table.names[position]) in answer_columns(table.names):
        table.notes.append(f"The labels in {name!r} are a model's answers, and not what happened.")
    return position


def count_classes(
    survey: Survey, known: Sequence[Label], *, forced: bool = False
) -> tuple[Counter[str], Integers]:
    """Return the rows of each class, the known ones first, and each spelling's class by number."""
    spelt, names = survey.labels.rows, class_keys(known)
    classes = labels.classes_of(spelt, known)
    rows = Counter(dict.fromkeys(names, 0))
    for word, count in spelt.items():
        rows[classes[word]] += count
    if not forced and len(spelt) <= MAX_CLASSES:
        _refuse_strays(survey, names)
    survey.table.notes += [
        f"Took {listing(map(repr, sorted(group)))} for one class."
        for group in alike(spelt, classes.__getitem__)
        if len(group) > 1
    ]
    positions = {word: at for at, word in enumerate(rows)}
    return rows, np.array([positions[classes[word]] for word in spelt], dtype=np.intp)


def _refuse_strays(survey: Survey, known: Sequence[str]) -> None:
    table, rows = survey.table, survey.labels.rows
    target = table.names[survey.target]
    for number, word in enumerate(rows):
        if word in known:
            continue
        if number == survey.last_label and labels.is_total(word, rows):
            what = "looks like a total. Remove that summary row"
        elif labels.is_stray(word, [other for other in {*rows, *known} if other != word]):
            flag = f", or pass --missing {word!r} to leave such rows out"
            what = f"is no class. Correct or empty it{flag if survey.is_training else ''}"
        else:
            continue
        place = f"{table.source}, {table.place(survey.first_rows[number])}, column {target!r}"
        insist = f" If it is a class, add --categorical {target!r}." if survey.is_training else ""
        raise BadTable(f"{place}: {word!r} {what}.{insist}")
