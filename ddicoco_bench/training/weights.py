"""How much each training image counts. This needs neither torch nor scikit-learn."""

import numpy as np
from numpy.typing import NDArray


def loss_weights(labels: NDArray[np.int64], groups: NDArray[np.intp] | None = None) -> NDArray[np.float64]:
    """Each image's inverse class frequency within its group. Every group keeps its own share of the loss."""
    groups = np.zeros_like(labels) if groups is None else np.unique(groups, return_inverse=True)[1]
    counts = np.bincount(2 * groups + labels, minlength=2 * groups.max() + 2).reshape(-1, 2)
    per_class = counts.sum(axis=1) / np.count_nonzero(counts, axis=1)
    return per_class[groups] / counts[groups, labels]
