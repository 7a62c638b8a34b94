import re
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ddicoco_bench.cli.options import (
    PATH,
    TRACK,
    benchmark_options,
    device_option,
    images_option,
    precision_option,
)

NO_PATIENTS = (
    "This benchmark names no patients, so one patient's images may lie in both the training and the test "
    "folds, which flatters a model. In a manifest, the column patient_id names them."
)


@click.command("baseline")
@click.option(
    "--model",
    required=True,
    help="fast, inceptionv3, effnetv2, swinv2, a timm or hub name, a recipe file or a run.json.",
)
@click.option("--out", type=PATH, help="The run's folder; the same command resumes it [default: runs/MODEL].")
@click.option("--track", type=TRACK, help="Only this track [default: both].")
@click.option("--probe", is_flag=True, help="Fit only a linear head, on the frozen encoder.")
@click.option(
    "--init",
    type=click.Choice(["isic", "imagenet"]),
    help="imagenet skips ISIC and ood [default: isic, but for a probe without --isic].",
)
@click.option("--seeds", type=click.IntRange(1, 100), help="ISIC models to train [default: 5].")
@click.option(
    "--runs", type=click.IntRange(1, 100), help="Fine-tuning runs; a folder can gain more [default: 1]."
)
@click.option("--seed", type=click.IntRange(0, 10**8), help="The first seed [default: 0].")
@click.option("--fold", type=click.IntRange(0, 4), help="Fine-tune only this fold.")
@click.option("--epochs", type=click.IntRange(1), help="Of both stages [default: the recipe's].")
@click.option("--learning-rate", type=float, help="Of both stages [default: the recipe's].")
@click.option("--batch-size", type=click.IntRange(2), help="Over all processes [default: the recipe's].")
@click.option("--image-size", type=click.IntRange(16), help="[default: the recipe's]")
@click.option(
    "--fade", type=click.FloatRange(0, 1), help="In fine-tuning, fade lesions at random by up to this share."
)
@click.option("--masks", type=PATH, help="The lesion masks for --fade [default: find the lesions].")
@click.option(
    "--balance-by", metavar="FACTOR", help="In fine-tuning, balance the classes within each of its groups."
)
@click.option("--isic", type=PATH, envvar="DDICOCO_ISIC", help="ISIC 2019's folder [env: DDICOCO_ISIC].")
@click.option("--isic-subset", is_flag=True, help="Train on those ISIC images that are there and readable.")
@click.option("--weights", type=PATH, help="A local file of the ImageNet weights, in place of the download.")
@click.option("--random-weights", is_flag=True, help="Start from random weights, not ImageNet's.")
@click.option("--compile/--no-compile", "compiled", default=None, help="[default: for long runs on a GPU]")
@precision_option
@device_option
@images_option
@benchmark_options
def command(model: str, track: str | None, fold: int | None, **options: Any) -> None:
    """Train on ISIC 2019, fine-tune on each fold, and score both."""
    from ddicoco_bench.extras import require_train_extra
    from ddicoco_bench.training.requirements import require_sources

    is_lone_probe = options["probe"] and not options["isic"] and track != "ood"
    init = options["init"] or ("imagenet" if is_lone_probe else "isic")
    _refuse_idle_options(init, track, options)
    require_train_extra()
    images, isic = options["images"], options["isic"] if init == "isic" else None
    require_sources(
        has_benchmark=bool(options["benchmark"]), images=images, isic=isic, needs_isic=init == "isic"
    )

    from ddicoco_bench.api import score
    from ddicoco_bench.benchmark.loading import load_benchmark
    from ddicoco_bench.training.choosing import load_recipe
    from ddicoco_bench.training.experiment import Experiment, Request

    recipe = load_recipe(
        model,
        **{
            key: options[key]
            for key in ("epochs", "learning_rate", "batch_size", "image_size", "fade", "balance_by")
        },
    )
    choices = {
        key: options[key]
        for key in ("probe", "seeds", "isic_subset", "masks", "weights", "random_weights", "precision")
    }
    benchmark = load_benchmark(options["benchmark"], annotations=options["annotations"])
    out = options["out"] or _default_folder(Path(model), options["probe"])
    tracks = [track] if track else ["ood", "finetune"] if isic and fold is None else ["finetune"]
    experiment = Experiment(
        Request(recipe, isic=isic, first_seed=options["seed"] or 0, **choices), benchmark, images, out
    )
    if not benchmark.has_patients and "finetune" in tracks and experiment.accelerator.is_main_process:
        click.echo(NO_PATIENTS, err=True)
    files = experiment.run(tracks, fold, runs=options["runs"] or 1, compiled=options["compiled"])
    if experiment.accelerator.is_main_process:
        results = (
            score(file, benchmark=benchmark, allow_missing=fold is not None) for file in files.values()
        )
        click.echo("\n\n\n".join(map(str, results)))
        click.echo(
            f"\nPredictions: {', '.join(str(out / name / 'predictions.csv') for name in files)}", err=True
        )
    experiment.accelerator.end_training()


def _refuse_idle_options(init: str, track: str | None, options: dict[str, Any]) -> None:
    """Each rule has when it applies, the options that would then do nothing, and why."""
    rules = [
        (
            options["probe"],
            "seeds runs seed",
            "a probe always comes out the same; drop --probe for runs that differ",
        ),
        (
            options["probe"],
            "epochs learning_rate compiled fade",
            "a probe is fitted in one step; drop --probe to train",
        ),
        (
            init == "imagenet",
            "seeds",
            "it counts ISIC models, and --init imagenet has none. --runs repeats fine-tuning",
        ),
        (init == "imagenet", "isic isic_subset", "--init imagenet skips ISIC. Use --init isic"),
        (
            track == "ood",
            "runs fold fade balance_by",
            "--track ood does no fine-tuning. --seeds sets its number of runs",
        ),
        (options["random_weights"], "weights", "--random-weights loads none"),
    ]
    context = click.get_current_context()
    flags = {option.name: option.opts[0] for option in context.command.params}
    for applies, names, reason in rules:
        for name in names.split() if applies else ():
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
                raise click.UsageError(f"{flags[name]} would have no effect: {reason}.")
    if track == "ood" and init == "imagenet":
        raise click.UsageError("--track ood is the ISIC models' track, so it needs --init isic.")


def _default_folder(model: Path, is_probe: bool) -> Path:
    from ddicoco_bench.models.folders import RECORD_FILE

    if model.name == RECORD_FILE:
        return model.parent
    name = re.sub(r"[^\w.-]", "_", model.name.removesuffix(".toml"))
    return Path("runs", f"{name}-probe" if is_probe else name)
