"""The floor for the fine-tuning track: logistic regression on the lesion's and the skin's colours.

python baselines/colours.py [BENCHMARK] > colours.csv
"""

import sys

from ddicoco_bench import load_benchmark
from ddicoco_bench.benchmark.contrast_file import COLOURS
from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.training.linear import held_out_predictions

if __name__ == "__main__":
    benchmark = load_benchmark(*sys.argv[1:])
    colours = benchmark.table[COLOURS]
    # An image that was not measured still needs a score, so it gets the usual colours.
    print(csv_text(held_out_predictions(benchmark, colours.fillna(colours.median()))), end="")
