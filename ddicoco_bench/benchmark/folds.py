"""Folds for a benchmark that brings none. Stored predictions depend on them: they must never change."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.benchmark.table import FOLDS


def assign_folds(patients: pd.Series, labels: NDArray[np.int64], folds: int = FOLDS) -> NDArray[np.int64]:
    patient, names = patients.factorize(sort=True)
    return deal_patients(patient, names.tolist(), labels, folds)


def deal_patients(
    patient: NDArray[np.intp], names: Sequence[object], labels: NDArray[np.int64], folds: int = FOLDS
) -> NDArray[np.int64]:
    """Deal patients out in turn, those with most malignant, then most benign, images first.

    `patient` is each image's place in the sorted `names`. A checksum of the names shuffles equals, so the
    result depends on no row order or random generator.
    """
    malignant, benign = np.bincount(patient, labels), np.bincount(patient, 1 - labels)
    shuffle = np.fromiter(map(zlib.crc32, map(str.encode, map(str, names))), np.int64, len(names))
    fold = np.empty(len(names), np.int64)
    fold[np.lexsort((shuffle, -benign, -malignant))] = np.arange(len(names)) % folds
    return fold[patient]
