import re
from pathlib import Path
from typing import Any

import click

from ddicoco_bench.cli.options import PATH, TRACK, benchmark_options, images_option, precision_option

NO_PATIENTS = (
    "This benchmark names no patients, so one patient's images may lie in both the training and the test "
    "folds, which flatters a model. In a manifest, the column patient_id names them."
)


@click.command("baseline")
@click.option(
    "--model", required=True, help="inceptionv3, effnetv2, swinv2, a timm name, a recipe file or a run.json."
)
@click.option("--out", type=PATH, help="The run's folder; the same command resumes it [default: runs/MODEL].")
@click.option("--track", type=TRACK, help="Only this track [default: both].")
@click.option(
    "--init", type=click.Choice(["isic", "imagenet"]), default="isic", help="imagenet skips ISIC and ood."
)
@click.option(
    "--seeds", type=click.IntRange(1, 100), default=5, show_default=True, help="ISIC models to train."
)
@click.option("--fold", type=click.IntRange(0, 4), help="Fine-tune only this fold.")
@click.option("--epochs", type=click.IntRange(1), help="Of both stages [default: the recipe's].")
@click.option("--learning-rate", type=float, help="Of both stages [default: the recipe's].")
@click.option("--batch-size", type=click.IntRange(2), help="Over all processes [default: the recipe's].")
@click.option("--image-size", type=click.IntRange(16), help="[default: the recipe's]")
@click.option("--isic", type=PATH, envvar="DDICOCO_ISIC", help="ISIC 2019's folder [env: DDICOCO_ISIC].")
@click.option("--isic-subset", is_flag=True, help="Train on those ISIC images that are there and readable.")
@click.option("--weights", type=PATH, help="A local file of the ImageNet weights, in place of the download.")
@click.option("--random-weights", is_flag=True, help="Start from random weights, not ImageNet's.")
@click.option("--compile/--no-compile", "compiled", default=None, help="[default: for long runs on a GPU]")
@precision_option
@images_option
@benchmark_options
def command(model: str, track: str | None, init: str, fold: int | None, **options: Any) -> None:
    """Train on ISIC 2019, fine-tune on each fold, and score both."""
    from ddicoco_bench.extras import require_train_extra
    from ddicoco_bench.training.requirements import require_sources

    if track == "ood" and (init == "imagenet" or fold is not None):
        raise click.UsageError(
            "--track ood is the ISIC models' track: it takes neither --init imagenet nor --fold."
        )
    if options["weights"] and options["random_weights"]:
        raise click.UsageError("Give --weights or --random-weights, not both.")
    require_train_extra()
    images, isic = options["images"], options["isic"] if init == "isic" else None
    require_sources(
        has_benchmark=bool(options["benchmark"]), images=images, isic=isic, needs_isic=init == "isic"
    )

    from ddicoco_bench.api import score
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.training.experiment import Experiment, Settings
    from ddicoco_bench.training.recipe import load_recipe

    recipe = load_recipe(
        model, **{key: options[key] for key in ("epochs", "learning_rate", "batch_size", "image_size")}
    )
    choices = {
        key: options[key] for key in ("seeds", "isic_subset", "weights", "random_weights", "precision")
    }
    benchmark = load_benchmark(options["benchmark"], annotations=options["annotations"])
    out = options["out"] or _default_folder(Path(model))
    tracks = [track] if track else ["ood", "finetune"] if isic and fold is None else ["finetune"]
    experiment = Experiment(Settings(recipe, isic=isic, **choices), benchmark, images, out)
    if not benchmark.has_patients and "finetune" in tracks and experiment.accelerator.is_main_process:
        click.echo(NO_PATIENTS, err=True)
    files = experiment.run(tracks, fold, compiled=options["compiled"])
    if experiment.accelerator.is_main_process:
        results = (
            score(file, benchmark=benchmark, allow_missing=fold is not None) for file in files.values()
        )
        click.echo("\n\n\n".join(map(str, results)))
        click.echo(
            f"\nPredictions: {', '.join(str(out / name / 'predictions.csv') for name in files)}", err=True
        )
    experiment.accelerator.end_training()


def _default_folder(model: Path) -> Path:
    from ddicoco_bench.training.record import RECORD_FILE

    if model.name == RECORD_FILE:
        return model.parent
    return Path("runs", re.sub(r"[^\w.-]", "_", model.name.removesuffix(".toml")))
