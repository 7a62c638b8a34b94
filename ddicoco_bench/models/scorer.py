"""Any kind of model as one thing: a function from images to scores. A plain callable needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from PIL import Image

from ddicoco_bench.benchmark.vocabulary import Chosen
from ddicoco_bench.errors import InputError
from ddicoco_bench.models.outputs import Classes


class ModelKeywords(TypedDict, total=False):
    """As a call takes them."""

    batch_size: int
    precision: str
    image_size: int | None
    mean: Sequence[float] | None
    std: Sequence[float] | None
    processor: Any
    malignant: Chosen
    resume: bool | None


@dataclass(frozen=True)
class ModelOptions:
    precision: str = "auto"
    image_size: int | None = None
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    processor: Any = None
    malignant: Chosen = None
    batch_size: int = 32
    resume: bool | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.batch_size, int) and self.batch_size > 0):
            raise InputError(f"The batch size is a whole number above 0, not {self.batch_size!r}.")

    @property
    def preparation(self) -> str:
        """Those that change what the model sees."""
        return repr((self.precision, self.image_size, self.mean, self.std, self.processor))

    def refuse(self, subject: str, *names: str) -> None:
        if given := [name for name in names if getattr(self, name) is not None]:
            raise InputError(f"{given[0]}= would have no effect on {subject}.")


@dataclass(frozen=True)
class Scorer:
    """`load` gives the function, so that a folder's many models are in memory one at a time."""

    load: Callable[[], Callable[[list[Any]], Any]]
    name: str
    notes: dict[str, Any] = field(default_factory=dict)  # A checkpoint's.
    least_side: int | None = None  # If set, the model needs no image decoded larger than this.
    # What the function takes in place of a whole photograph. It runs on all cores, beside the model.
    shrink: Callable[[Image.Image], Any] = lambda image: image
    classes: Classes = field(default_factory=Classes)
    version: str = ""  # It changes when the model is known to.


def as_square(image: Image.Image, size: int) -> Image.Image:
    return image.resize((size, size), Image.Resampling.BICUBIC)
