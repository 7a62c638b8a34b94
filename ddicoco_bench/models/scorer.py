"""Any kind of model as one thing: a function from images to scores. A plain callable needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ddicoco_bench.errors import InputError, count


@dataclass(frozen=True)
class ModelOptions:
    precision: str = "auto"
    image_size: int | None = None
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    processor: Any = None
    malignant: str | Sequence[int | str] | None = None

    def refuse(self, subject: str, *names: str) -> None:
        if given := [name for name in names if getattr(self, name) is not None]:
            raise InputError(f"{given[0]}= would have no effect on {subject}.")


@dataclass(frozen=True)
class Scorer:
    """`load` gives the function, so that a folder's many models are in memory one at a time."""

    load: Callable[[], Callable[[list[Any]], ArrayLike]]
    name: str
    notes: dict[str, Any] = field(default_factory=dict)  # A checkpoint's.
    least_side: int | None = None  # If set, the model needs no image decoded larger than this.
    # What the function takes in place of a whole photograph. It runs on all cores, beside the model.
    shrink: Callable[[Image.Image], Any] = lambda image: image


def checked_scores(scores: Any, images: int) -> NDArray[np.float64]:
    """What a model returned for a batch, as one finite number an image."""
    try:
        values = np.asarray(scores.detach().double().cpu() if hasattr(scores, "detach") else scores, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The model must return one number an image: {error}") from error
    if values.size != images:
        raise InputError(
            f"The model must return one number an image, but gave shape {values.shape} for "
            f"{count(images, 'image')}."
        )
    if not np.isfinite(values).all():
        raise InputError("The model gives scores that are not finite.")
    return values.ravel()


def as_square(image: Image.Image, size: int) -> Image.Image:
    return image.resize((size, size), Image.Resampling.BICUBIC)
