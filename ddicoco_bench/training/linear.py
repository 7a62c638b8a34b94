"""Logistic regression on a few features an image, fitted fold by fold."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.predictions.runs import prediction_rows


def held_out_predictions(benchmark: Benchmark, features: ArrayLike) -> pd.DataFrame:
    """A `finetune` run: each image is scored by the model fitted on the other folds."""
    model = make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", tol=1e-8, max_iter=2000)
    )
    folds = PredefinedSplit(benchmark.table["fold"])
    chances = cross_val_predict(
        model, np.asarray(features, float), benchmark.labels, cv=folds, method="predict_proba"
    )
    return prediction_rows(benchmark.table, chances[:, 1].round(6), 0, "finetune")
