"""The score at which a model calls a lesion malignant, and where it comes from."""

import math
import re
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from ddicoco_bench.errors import InputError
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.predictions.validation import EVERY_FOLD
from ddicoco_bench.stats.sample import Floats, Rows, Sample
from ddicoco_bench.stats.thresholds import ROUNDING, fit_thresholds

_TARGET_FORM = re.compile(r"(sensitivity|specificity) *= *(0?\.\d*[1-9]\d*)")


@dataclass(frozen=True)
class Target:
    """What a threshold is fitted for."""

    metric: str = "sensitivity"
    share: float = 0.9

    @classmethod
    def parse(cls, text: str | None) -> Self:
        if text is None:
            return cls()
        if not (parts := _TARGET_FORM.fullmatch(str(text).strip().lower())):
            raise InputError(
                f"The target is like sensitivity=0.95 or specificity=0.8, between 0 and 1, not {text!r}."
            )
        return cls(parts[1], float(parts[2]))

    def __str__(self) -> str:
        return f"{100 * self.share:g}% {self.metric}"

    @property
    def is_of_cancers(self) -> bool:
        return self.metric == "sensitivity"

    @property
    def images(self) -> str:
        return "cancers" if self.is_of_cancers else "benign lesions"

    @property
    def too_few(self) -> int:
        """With no more images than these, a threshold gets one wrong at most, and far more of new ones."""
        return math.floor(1 / (1 - self.share) + ROUNDING)

    def facing(self, sample: Sample, runs: Floats) -> tuple[Sample, Floats]:
        """Turned so that the target's class is the positive one, with the higher scores."""
        return (sample, runs) if self.is_of_cancers else (replace(sample, labels=~sample.labels), -runs)

    def fit(self, sample: Sample, runs: Floats) -> Floats:
        """Runs by folds, and NaN for a fold without the target's class."""
        fitted = fit_thresholds(*self.facing(sample, runs), self.share)
        return fitted if self.is_of_cancers else np.nextafter(-fitted, np.inf)

    def has_too_few_in(self, sample: Sample) -> bool:
        folds = sample.fold_numbers[sample.labels == self.is_of_cancers]
        return 0 < len(folds) <= self.too_few * len(np.unique(folds))


@dataclass(frozen=True)
class Threshold:
    """`fitted` is on the test set, `column` is the file's own, and with `answers` a yes is malignant."""

    rule: Literal["given", "validation", "column", "answers", "fitted"]
    values: list[float | None]  # One, or else one a run and fold.
    target: Target | None
    by_image: Floats = field(repr=False, compare=False)  # It broadcasts to runs by images.

    @property
    def is_fitted(self) -> bool:
        return self.rule == "fitted"


def choose_threshold(
    predictions: Predictions,
    places: Rows,
    runs: Floats,
    sample: Sample,
    given: float | None,
    asked: str | None,
) -> Threshold:
    """`runs` are in the sample's order, and `places` are its images among the scored ones."""
    target = Target.parse(asked)
    if predictions.validation and given is not None:
        raise InputError("Give --threshold or --validation, not both.")
    if predictions.is_answers and predictions.validation:
        raise InputError("These are yes/no answers, so no threshold can be fitted for them.")
    if given is not None or predictions.is_answers:
        value = 0.5 if given is None else float(given)
        return Threshold("answers" if given is None else "given", [value], None, np.full((1, 1), value))
    if predictions.validation:
        folds = np.unique(predictions.benchmark.table["fold"].to_numpy()[predictions.scored][places])
        own_folds = [EVERY_FOLD] if sample.folds is None else folds.tolist()
        fitted = np.array(
            [[_fit_on(rows, fold, target) for fold in own_folds] for rows in predictions.validation]
        )
    elif predictions.thresholds is not None and not asked:
        own = predictions.thresholds[:, places]
        by_fold = pd.DataFrame(own.T).groupby(sample.fold_numbers).first()
        return Threshold("column", _listed(by_fold.to_numpy().T), None, own)
    else:
        fitted = target.fit(sample, runs)
        if np.isnan(fitted).any() and not target.is_of_cancers:
            raise InputError(
                f"No threshold gives {target} where there are no benign images. Give --threshold."
            )
    by_image = fitted if sample.folds is None else fitted[:, sample.folds]
    return Threshold("validation" if predictions.validation else "fitted", _listed(fitted), target, by_image)


def _fit_on(validation: pd.DataFrame, fold: int, target: Target) -> float:
    rows = validation[validation["fold"].isin((fold, EVERY_FOLD))]
    labels = rows["label"].to_numpy(bool)
    if not (labels == target.is_of_cancers).any():
        where = "" if fold == EVERY_FOLD else f" for fold {fold}"
        raise InputError(
            f"--validation has no {target.images}{where}, so it gives no threshold for {target}."
        )
    [[fitted]] = target.fit(Sample(labels, np.arange(len(rows))), rows["score"].to_numpy()[None])
    if math.isinf(fitted):
        raise InputError(f"--validation has too many unanswered {target.images} to reach {target}.")
    return float(fitted)


def _listed(thresholds: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in thresholds.ravel().tolist()]
