"""The images being scored, and the groups among them."""

from dataclasses import dataclass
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

    A reweighted group has `weights` and `strata`, with one entry for each image of the whole sample.
    The weights give each stratum a set share of the group.
    """

    rows: Rows  # Ascending.
    weights: Floats | None = None
    strata: Rows | None = None

    def among(self, chosen: Flags) -> Members:
        return Members(self.rows.compress(chosen.take(self.rows)), self.weights, self.strata)


def at_pooled_mix(first: Rows, second: Rows, strata: Rows) -> tuple[Members, Members]:
    """Two groups, cut to the strata that both hold, and weighted so that each has the mix of both together.

    Stratum 0 stands for unknown, and is left out.
    """
    first_sizes, second_sizes = (np.bincount(strata[r], minlength=strata.max() + 1) for r in (first, second))
    is_shared = (first_sizes > 0) & (second_sizes > 0)
    is_shared[0] = False

    def reweighted(rows: Rows, sizes: Rows) -> Members:
        weights = (first_sizes + second_sizes) / np.maximum(sizes, 1)
        return Members(rows, weights[strata], strata).among(is_shared[strata])

    return reweighted(first, first_sizes), reweighted(second, second_sizes)
