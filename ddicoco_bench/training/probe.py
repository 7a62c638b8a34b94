"""A linear head on a frozen encoder."""

import numpy as np
import torch
from numpy.typing import NDArray

from ddicoco_bench.training.image_cache import ImageCache
from ddicoco_bench.training.linear import fit_probe
from ddicoco_bench.training.loop import chances_of, run_on_images
from ddicoco_bench.training.model import Classifier
from ddicoco_bench.training.stage import Stage


class Probe:
    """Each image goes through the encoder once, whichever stages use it."""

    def __init__(self, model: Classifier, batch_size: int) -> None:
        self.model, self._batch_size = model.eval(), batch_size
        self._features: dict[object, torch.Tensor] = {}

    def fit(self, stage: Stage) -> None:
        images = stage.images
        features = self._features_of(images.cache)[images.rows].numpy()
        weights, bias = fit_probe(features, images.labels, stage.patients)
        self.model.zero_head()
        with torch.no_grad():
            self.model.head.weight[1], self.model.head.bias[1] = torch.tensor(weights), bias

    @torch.no_grad()
    def score(self, cache: ImageCache, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return chances_of(self.model.head(self._features_of(cache)[rows].to(self.model.mean.device)))

    def _features_of(self, cache: ImageCache) -> torch.Tensor:
        if cache.path not in self._features:
            rows = np.arange(len(cache.digests))
            self._features[cache.path] = run_on_images(self.model.features, cache, rows, self._batch_size)
        return self._features[cache.path]
