"""What editing adds to a model's own time on the same number of images.

    python benchmarks/intervene_speed.py BENCHMARK MASKS MODEL...

The model's own time is that of decoding each photograph once and scoring it eleven times, unedited.
`intervene` also reads the masks, edits, measures each edit's contrast, and works out the statistics.
"""

import sys
from itertools import batched

from measuring import race

from ddicoco_bench import intervene, load_benchmark
from ddicoco_bench.contrast.edits import VERSION_NAMES
from ddicoco_bench.contrast.finder.finding import DECODED_SIDE
from ddicoco_bench.models.loading import scorers_for
from ddicoco_bench.models.memory import freed_memory_kept
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.prediction import tasks_for
from ddicoco_bench.models.scorer import ModelOptions
from ddicoco_bench.progress import map_on_cores

BATCH, ROUNDS = 32, 3


@freed_memory_kept()
def score_unedited(task, pictures):
    scorer = task.scorer

    def inputs_of(row):
        image = pictures.read(row, scorer.least_side and max(scorer.least_side, DECODED_SIDE))
        return [scorer.shrink(image) for _ in VERSION_NAMES]

    score, rows = scorer.load(), map_on_cores(inputs_of, task.rows.tolist(), "Unedited")
    for batch in batched((each for inputs in rows for each in inputs), BATCH, strict=False):
        score(list(batch))


def compare(folder, masks, model):
    def alone():
        pictures = Pictures(benchmark := load_benchmark(folder), None)
        for task in tasks_for(scorers_for(model, ModelOptions()), benchmark, pictures):
            score_unedited(task, pictures)

    seconds = race(
        {"alone": alone, "edited": lambda: intervene(model, benchmark=folder, masks=masks, batch_size=BATCH)},
        ROUNDS,
    )
    added = seconds["edited"] / seconds["alone"] - 1
    return f"alone {seconds['alone']:.1f} s; intervene {seconds['edited']:.1f} s, or {added:+.0%}"


if __name__ == "__main__":
    folder, masks, *models = sys.argv[1:]
    for model in models:
        print(f"{model}: {compare(folder, masks, model)}", flush=True)
