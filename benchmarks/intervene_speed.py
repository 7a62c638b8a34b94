"""What editing adds to a model's own time on the same number of images.

python benchmarks/intervene_speed.py MODEL BENCHMARK MASKS
"""

import sys
import time

from ddicoco_bench import intervene, predict
from ddicoco_bench.scoring.intervention import VERSIONS


def seconds(call, **options):
    start = time.perf_counter()
    call(sys.argv[1], benchmark=sys.argv[2], **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    seconds(predict)
    # `predict` also loads the model, which the edits need only once.
    once, again = seconds(predict), seconds(intervene, masks=sys.argv[3])
    print(
        f"predict {once:.1f} s; intervene {again:.1f} s, or {again / once / len(VERSIONS):.2f} times as long "
        "an image"
    )
