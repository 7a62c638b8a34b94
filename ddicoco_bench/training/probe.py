"""A linear head on a frozen encoder."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ddicoco_bench.models.classifier import Classifier, chances_of
from ddicoco_bench.training.image_cache import ImageCache
from ddicoco_bench.training.loop import run_on_images
from ddicoco_bench.training.stage import Stage


class Probe:
    """Each image goes through the encoder once, whichever stages use it."""

    def __init__(self, model: Classifier, batch_size: int) -> None:
        self.model, self._batch_size = model.eval(), batch_size
        self._features: dict[Path, NDArray[np.float32]] = {}

    def fit(self, stage: Stage) -> None:
        from ddicoco_bench.training.linear import fit_probe  # Fine-tuning should not wait for scikit-learn.

        images = stage.images
        features = self._features_of(images.cache)[images.rows]
        weights, bias = fit_probe(features, images.labels, stage.patients, images.own_groups)
        self.model.zero_head()
        with torch.no_grad():
            self.model.head.weight[1], self.model.head.bias[1] = torch.tensor(weights), bias

    @torch.no_grad()
    def score(self, cache: ImageCache, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        features = torch.tensor(self._features_of(cache)[rows], device=self.model.mean.device)
        return chances_of(self.model.head(features))

    def _features_of(self, cache: ImageCache) -> NDArray[np.float32]:
        if cache.path not in self._features:
            rows = np.arange(len(cache.digests))
            features = run_on_images(self.model.features, cache, rows, self._batch_size)
            self._features[cache.path] = features.numpy()
        return self._features[cache.path]
