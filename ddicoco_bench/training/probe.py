"""A linear head on a frozen encoder."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ddicoco_bench.files.atomic import atomic_file
from ddicoco_bench.files.cache import cache_folder
from ddicoco_bench.models.classifier import Classifier, chances_of
from ddicoco_bench.models.hardware import processes
from ddicoco_bench.training.image_cache import ImageCache
from ddicoco_bench.training.loop import run_on_images
from ddicoco_bench.training.stage import Stage


class Probe:
    """Each image goes through the encoder once, whichever stages and later probes use it."""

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
            self._features[cache.path] = self._encoded(cache)
        return self._features[cache.path]

    def _encoded(self, cache: ImageCache) -> NDArray[np.float32]:
        path = cache_folder() / "features" / f"{self._key(cache)}.npy"
        # Several processes encode together, and would wait for one that found the file.
        if path.is_file() and processes().num_processes == 1:
            return np.load(path)
        rows = np.arange(len(cache.digests))
        features = run_on_images(self.model.features, cache, rows, self._batch_size).numpy()
        with atomic_file(path) as draft, draft.open("wb") as file:
            np.save(file, features)
        return features

    def _key(self, cache: ImageCache) -> str:
        """It stands for the images, the encoder's layers and weights, and how it is run."""
        model = self.model
        how = (cache.path.name, model.backbone, model.bf16, model.test_flips, model.mean.device.type)
        key = hashlib.sha256(repr(how).encode())
        for tensor in (model.mean, model.std, *model.backbone.state_dict().values()):
            key.update(tensor.cpu().contiguous().numpy())
        return key.hexdigest()[:24]
