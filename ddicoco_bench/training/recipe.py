"""A recipe: the model and the settings of both training stages."""

from pathlib import Path

import timm
from pydantic import Field

from ddicoco_bench.errors import InputError
from ddicoco_bench.files.records import Record, read_record, validated
from ddicoco_bench.files.shipped import shipped_folder
from ddicoco_bench.training.record import RECORD_FILE, read_run

SCHEMA = 2


class Schedule(Record):
    epochs: int = Field(ge=1, le=10_000)
    learning_rate: float = Field(gt=0)
    freeze_batch_norm: bool = False  # Keep the running statistics that the stage starts with.


class Augmentation(Record):
    min_area: float = Field(gt=0, le=1)
    brightness: float = Field(ge=0, lt=1)


class Recipe(Record):
    timm_name: str
    image_size: int = Field(ge=16, le=2048)
    batch_size: int = Field(ge=2, le=65_536)
    isic: Schedule
    finetune: Schedule
    augmentation: Augmentation


def load_recipe(
    model: str,
    *,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    image_size: int | None = None,
) -> Recipe:
    """A shipped recipe, a recipe file, a run's record, or a timm model with `inceptionv3`'s settings."""
    shipped = {path.stem: path for path in sorted(shipped_folder("baselines").glob("*.toml"))}
    if model in shipped or model.lower().endswith(".toml"):
        fields = read_record(shipped.get(model, Path(model)), Recipe, SCHEMA).model_dump()
    elif Path(model).name == RECORD_FILE:
        fields = validated(Recipe, read_run(Path(model).parent)["settings"].get("recipe"), model).model_dump()
    else:
        size = pretrained_config(model, f"{', '.join(shipped)}, a recipe file, or ").input_size[-1]
        # Not effnetv2's: with frozen statistics, some architectures do not learn at that rate.
        fields = read_record(shipped["inceptionv3"], Recipe, SCHEMA).model_dump()
        fields |= {"timm_name": model, "image_size": size}
    fields |= _given(batch_size=batch_size, image_size=image_size)
    for stage in ("isic", "finetune"):
        fields[stage] |= _given(epochs=epochs, learning_rate=learning_rate)
    return validated(Recipe, fields, "The recipe")


def pretrained_config(name: str, other_choices: str = "") -> timm.models.PretrainedCfg:
    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # A known architecture with an unknown tag.
        config = None
    if config is None:
        raise InputError(
            f"There is no model {name!r}. Give {other_choices}a name from timm.list_pretrained()."
        )
    return config


def _given(**settings: float | None) -> dict[str, float]:
    return {name: value for name, value in settings.items() if value is not None}
