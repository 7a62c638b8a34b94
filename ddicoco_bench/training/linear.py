"""Logistic regression on features of the images."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ddicoco_bench.benchmark.folds import assign_folds
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.predictions.model import prediction_rows
from ddicoco_bench.training.weights import loss_weights

# The inverse strengths of regularisation to try, on features scaled to a total variance of 1.
PROBE_CS = (0.3, 1, 3, 10, 30, 100)
INNER_FOLDS = 4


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


# NumPy, SciPy and scikit-learn each keep threads waiting, which makes these small fits three times slower.
@threadpool_limits.wrap(limits=1)
def fit_probe(
    features: NDArray, labels: NDArray[np.int64], patients: pd.Series, groups: NDArray[np.intp] | None = None
) -> tuple[NDArray, float]:
    """Weights and a bias for the raw features. The strength is chosen by folds of these patients alone.

    The classes count equally: overall, or within each of the `groups`.
    """

    def balance(rows: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.float64]:
        return loss_weights(labels[rows], None if groups is None else groups[rows])

    centre, spread = features.mean(axis=0), np.sqrt(features.var(axis=0).sum()) + 1e-9
    scaled, inner = (features - centre) / spread, assign_folds(patients, labels, INNER_FOLDS)
    held_out = np.full((len(PROBE_CS), len(labels)), 0.5)
    for fold in np.unique(inner):
        train, model = inner != fold, _probe(PROBE_CS[0])
        for row, strength in enumerate(PROBE_CS if len(np.unique(labels[train])) == 2 else ()):
            model.set_params(alpha=1 / strength).fit(scaled[train], labels[train], balance(train))
            held_out[row, ~train] = model.predict_proba(scaled[~train])[:, 1]
    losses = [log_loss(labels, chances, sample_weight=balance()) for chances in held_out]
    model = _probe(PROBE_CS[int(np.argmin(losses))]).fit(scaled, labels, balance())
    weights = model.coef_[0] / spread
    return weights, float(model.intercept_[0] - weights @ centre)


def _probe(strength: float) -> LogisticRegression:
    return LogisticRegression(alpha=1 / strength, max_iter=500, warm_start=True)
