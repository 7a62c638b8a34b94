"""The images being scored, and the groups among them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has one entry an image."""

    labels: Flags  # True for the positive class.
    patients: Rows  # Images that are not independent share a number. Ascending.
    folds: Rows | None = None  # Numbered from 0. Each fold was scored by another model.

    def __post_init__(self) -> None:
        if (self.patients[1:] < self.patients[:-1]).any():
            raise ValueError("The images must be in the order of their patients.")

    @cached_property
    def fold_numbers(self) -> Rows:
        """Without folds, all images are in fold 0."""
        return np.zeros(len(self.labels), np.intp) if self.folds is None else self.folds

    @cached_property
    def is_independent(self) -> bool:
        """Whether every image is a patient of its own."""
        return not (self.patients[1:] == self.patients[:-1]).any()


@dataclass(frozen=True, eq=False)
class Members:
    """A group's images. Groups may overlap.

    A reweighted group has `strata`, with one entry for each image of the whole sample, and a weight for each
    stratum. Its images of weight 0 do not count.
    """

    rows: Rows  # Ascending.
    weights: Floats | None = None
    strata: Rows | None = None

    def among(self, chosen: Flags) -> Members:
        return replace(self, rows=self.rows.compress(chosen.take(self.rows)))

    def counted(self) -> Members:
        return self if self.weights is None else replace(self, rows=self.rows[self.weights_of(self.rows) > 0])

    def weights_of(self, rows: Rows) -> Floats:
        return (
            np.ones(len(rows))
            if self.weights is None or self.strata is None
            else self.weights[self.strata[rows]]
        )


def at_pooled_mix(first: Rows, second: Rows, strata: Rows, stratum_count: int) -> tuple[Members, Members]:
    """Two groups, cut to the strata that both hold, and weighted so that each has the mix of both together.

    Stratum 0 stands for unknown, and is left out.
    """
    first_sizes, second_sizes = (
        np.bincount(strata[rows], minlength=stratum_count) for rows in (first, second)
    )
    pooled = np.where((first_sizes > 0) & (second_sizes > 0), first_sizes + second_sizes, 0)
    pooled[0] = 0
    first_weights, second_weights = (pooled / np.maximum(sizes, 1) for sizes in (first_sizes, second_sizes))
    return Members(first, first_weights, strata), Members(second, second_weights, strata)
