"""A recipe: the model and the settings of both training stages. Reading one needs no torch."""

from typing import Literal

from pydantic import Field

from ddicoco_bench.files.records import Record

SCHEMA = 3


class Schedule(Record):
    epochs: int = Field(ge=1, le=10_000)
    learning_rate: float = Field(gt=0)
    freeze_batch_norm: bool = False  # Keep the running statistics that the stage starts with.


class Augmentation(Record):
    min_area: float = Field(gt=0, le=1)
    brightness: float = Field(ge=0, lt=1)


class Recipe(Record):
    timm_name: str  # Or an `hf-hub:` name, or the name of a `transformers` model.
    image_size: int = Field(ge=16, le=2048)
    batch_size: int = Field(ge=2, le=65_536)
    optimizer: Literal["sgd", "adamw"] = "sgd"
    frozen_share: float = Field(default=0, ge=0, lt=1)  # Of the backbone's tensors, from its input on.
    test_flips: bool = False  # Score each image as the mean over its four flips.
    fade: float = Field(default=0, ge=0, le=1)  # In fine-tuning, fade lesions at random by up to this share.
    balance_by: str | None = None  # In fine-tuning, balance the classes within each of this factor's groups.
    isic: Schedule
    finetune: Schedule
    augmentation: Augmentation
