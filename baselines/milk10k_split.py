"""How MILK10k's clusters and folds were made. Stored predictions depend on them, so they never change.

    python baselines/milk10k_split.py > split.csv

`milk10k_pairs.csv` has the pairs that `milk10k_duplicates.py` proposed and a model, on looking, took for the
same skin. Pairs that share an image are one cluster, and a cluster lies in one fold.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from ddicoco_bench.benchmark.milk10k import read_official_tables
from ddicoco_bench.benchmark.table import FOLDS
from ddicoco_bench.files.writing import csv_text

PAIRS = Path(__file__).with_name("milk10k_pairs.csv")


def clusters_of(ids):
    pairs = pd.read_csv(PAIRS)
    ends = tuple(pd.Index(ids).get_indexer(pairs[end]) for end in ("first", "second"))
    links = coo_array((np.ones(len(pairs)), ends), (len(ids), len(ids)))
    _, clusters = connected_components(links, directed=False)
    return clusters


def folds_of(rows, clusters):
    """Each fold gets a like share of each diagnosis in each tone group."""
    strata, folds = rows["diagnosis"] + rows["skin_tone"], np.empty(len(rows), int)
    splits = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(rows, strata, clusters)
    for fold, (_, held_out) in enumerate(splits):
        folds[held_out] = fold
    return folds


if __name__ == "__main__":
    rows, _ = read_official_tables()
    clusters = clusters_of(rows["image_id"])
    print(csv_text(rows[["image_id"]].assign(cluster=clusters, fold=folds_of(rows, clusters))), end="")
