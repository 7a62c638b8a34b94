"""Choose a recipe's open settings on some folds, and leave the others to report on.

    python benchmarks/recipe_search.py BENCHMARK OUT --model inceptionv3 --folds 0 1 2 \
        --vary finetune.epochs=6,15 finetune.freeze_batch_norm=true,false

Every combination is fine-tuned from ImageNet weights. The same command resumes. The recipe with the best
mean AUC is written to OUT/chosen.toml.
"""

import argparse
import itertools
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import tomli_w

from ddicoco_bench import score
from ddicoco_bench.benchmark.loading import load_benchmark
from ddicoco_bench.training.choosing import load_recipe
from ddicoco_bench.training.experiment import Experiment, Request
from ddicoco_bench.training.recipe import SCHEMA, Recipe


def combinations(varied):
    """From `a=1,2` and `b=3` to `("a=1", "b=3")` and `("a=2", "b=3")`."""
    settings = (each.split("=") for each in varied)
    choices = [[f"{key}={value}" for value in values.split(",")] for key, values in settings]
    return list(itertools.product(*choices))


def changed_recipe(model, changes):
    fields = load_recipe(model).model_dump()
    for change in changes:
        key, value = change.split("=")
        section, _, name = key.rpartition(".")
        (fields[section] if section else fields)[name] = json.loads(value)
    return Recipe.model_validate(fields)


def mean_auc(options, changes):
    benchmark = load_benchmark(options.benchmark)
    request = Request(changed_recipe(options.model, changes), isic=None)
    experiment = Experiment(request, benchmark, None, options.out / ",".join(changes))
    files = [experiment.run(["finetune"], fold)["finetune"][0] for fold in options.folds]
    return score(files, benchmark=benchmark, allow_missing=True).groups["all"].auc.value


def search(options):
    candidates = combinations(options.vary)
    # CUDA cannot be used in a forked process.
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        aucs = dict(zip(candidates, pool.map(partial(mean_auc, options), candidates), strict=True))
    ranked = sorted(candidates, key=aucs.get, reverse=True)
    for changes in ranked:
        print(f"{aucs[changes]:.4f}", ",".join(changes))
    chosen = changed_recipe(options.model, ranked[0]).model_dump(exclude_none=True)
    (options.out / "chosen.toml").write_text(tomli_w.dumps({"schema": SCHEMA, **chosen}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--folds", type=int, nargs="+", required=True)
    parser.add_argument("--vary", nargs="+", required=True, metavar="SETTING=A,B")
    parser.add_argument("--jobs", type=int, default=1, help="Small batches leave a GPU room for several.")
    search(parser.parse_args())
