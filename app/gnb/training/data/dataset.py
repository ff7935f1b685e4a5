"""Labelled rows of any number, with the classes and features that they are for."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gnb.bayes.arrays import Flags
from gnb.bayes.model import Model
from gnb.errors import UserError, listing
from gnb.training.data.rows import Rows, Sampler, numbered, start_of_latest


@dataclass(frozen=True)
class Dataset:
    unfitted: Model  # the classes, inputs and terms, with nothing learned
    target: str
    size: int
    sample: Rows  # every row of a small table, and a random part of a large one
    batches: Callable[[], Iterator[Rows]]  # every row
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    category_rows: dict[int, Sequence[float]] = field(default_factory=dict)  # by input's position
    split_by: str = ""  # how groups or times are held out, to follow "5-fold cross-validation"

    @classmethod
    def of(cls, unfitted: Model, target: str, rows: Rows) -> "Dataset":
        return cls(
            unfitted, target, rows.size, rows, lambda: iter([rows]), [*unfitted.names, target]
        )

    def split(self, test_size: float, seed: int) -> tuple["Dataset", "Dataset"]:
        """Return the training and test parts that scikit-learn's `train_test_split` would.

        Where rows are in groups, it is the groups that are split so. Where they have times, the
        latest are the test part.
        """
        held_out = self._held_out(test_size, seed)
        training = self._part(~held_out, seed)
        seen = set(training.sample.labels.tolist())
        if absent := [label for at, label in enumerate(self.unfitted.classes) if at not in seen]:
            raise UserError(
                f"Holding out {test_size:.0%} leaves no training row of {listing(absent)}. "
                "Hold out less, or leave out --test-size to cross-validate."
            )
        return training, self._part(held_out, seed)

    def _held_out(self, share: float, seed: int) -> Flags:
        if self.sample.times is not None:
            times = np.hstack([rows.times for rows in self.batches() if rows.times is not None])
            return times >= start_of_latest(times, share)
        group = np.arange(self.size)
        if self.sample.groups is not None:
            parts = [rows.groups for rows in self.batches() if rows.groups is not None]
            group = numbered(np.hstack(parts))[1]
        total = int(group.max()) + 1
        chosen = np.zeros(total, dtype=bool)
        shuffled = np.random.RandomState(seed).permutation(total)
        chosen[shuffled[: min(math.ceil(share * total), total - 1)]] = True
        return chosen[group]

    def _part(self, chosen: Flags, seed: int) -> "Dataset":
        def batches() -> Iterator[Rows]:
            start = 0
            for rows in self.batches():
                yield rows.take(chosen[start : start + rows.size])
                start += rows.size

        sampler = Sampler(len(self.unfitted.inputs), seed)
        for rows in batches():
            sampler.add(rows)
        return replace(self, size=int(chosen.sum()), sample=sampler.sample(), batches=batches)
