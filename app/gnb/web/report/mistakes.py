"""Which classes a version takes for which, from its confusion matrix."""

import heapq
from typing import NamedTuple

from gnb.registry.records import Metrics
from gnb.web.report.figures import whole
from gnb.web.report.labels import width

MAX_CLASSES = 30
MAX_MISTAKES = 5
MAX_HEAD_WIDTH = 16
MAX_UPRIGHT_WIDTH = 2


class Mistake(NamedTuple):
    actual: str
    predicted: str
    rows: int
    share: float  # of the true class's rows


class Matrix(NamedTuple):
    names: dict[int, str]  # of the classes that there is room for, by position
    totals: list[int]  # the rows of every class
    is_numbered: bool  # the names are too long to head the columns
    is_turned: bool  # they head the columns, but sideways where those are narrow
    digits: int  # across a row, by which its type is sized on paper

    def elsewhere(self, row: list[int]) -> int:
        """Return a class's rows that were predicted as one that is not shown."""
        return sum(row) - sum(row[at] for at in self.names)


def commonest(metrics: Metrics) -> list[Mistake]:
    names, confusion = metrics.classes, metrics.held_out.confusion
    cells = (
        (rows, actual, predicted)
        for actual, row in enumerate(confusion)
        for predicted, rows in enumerate(row)
        if rows and actual != predicted
    )
    return [
        Mistake(names[actual], names[predicted], rows, rows / sum(confusion[actual]))
        for rows, actual, predicted in heapq.nlargest(MAX_MISTAKES, cells, key=lambda c: c[0])
    ]


def matrix(metrics: Metrics) -> Matrix:
    confusion = metrics.held_out.confusion
    totals = [sum(row) for row in confusion]
    shown = sorted(heapq.nlargest(MAX_CLASSES, range(len(totals)), key=totals.__getitem__))
    names = {at: metrics.classes[at] for at in shown}
    widest = (len(whole(max(confusion[actual][at] for actual in shown))) for at in shown)
    digits = sum(max(each, 2) + 1 for each in widest)
    longest = max(map(width, names.values()))
    is_numbered = longest > MAX_HEAD_WIDTH
    is_turned = longest > MAX_UPRIGHT_WIDTH and not is_numbered
    return Matrix(names, totals, is_numbered, is_turned, digits)
