"""From what `--model` names to a recipe."""

from pathlib import Path

from ddicoco_bench.files.records import read_record, validated
from ddicoco_bench.files.shipped import shipped_folder
from ddicoco_bench.models.backbones import describe
from ddicoco_bench.models.folders import RECORD_FILE
from ddicoco_bench.training.recipe import SCHEMA, Recipe
from ddicoco_bench.training.record import read_run


def load_recipe(
    model: str,
    *,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    image_size: int | None = None,
    fade: float | None = None,
    balance_by: str | None = None,
) -> Recipe:
    """A shipped recipe, a recipe file, a run's record, or any model with settings for its kind."""
    shipped = {path.stem: path for path in sorted(shipped_folder("baselines").glob("*.toml"))}
    if model in shipped or model.lower().endswith(".toml"):
        fields = read_record(shipped.get(model, Path(model)), Recipe, SCHEMA).model_dump()
    elif Path(model).name == RECORD_FILE:
        fields = read_run(Path(model).parent).settings.recipe.model_dump()
    else:
        fields = _for_any_model(model, f"{', '.join(shipped)}, a recipe file, ")
    fields |= _given(batch_size=batch_size, image_size=image_size, fade=fade, balance_by=balance_by)
    for stage in ("isic", "finetune"):
        fields[stage] |= _given(epochs=epochs, learning_rate=learning_rate)
    return validated(Recipe, fields, "The recipe")


def _for_any_model(name: str, other_choices: str) -> dict:
    description = describe(name, other_choices)
    # Batch norm lets a network take much larger steps than a transformer's layer norm does.
    # At 1e-4, DINOv2-S already trains much worse.
    rate = 1e-3 if description.has_batch_norm() else 2e-5
    return {
        "timm_name": name,
        "image_size": description.size,
        "batch_size": 16,
        "optimizer": "adamw",
        "isic": {"epochs": 8, "learning_rate": rate / 2},
        "finetune": {"epochs": 8, "learning_rate": rate},
        "augmentation": {"min_area": 0.5, "brightness": 0.2},
    }


def _given(**settings: object) -> dict[str, object]:
    return {name: value for name, value in settings.items() if value is not None}
