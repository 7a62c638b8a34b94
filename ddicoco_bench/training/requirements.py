"""What training needs, checked before anything waits for torch to import."""

import os
from pathlib import Path

from ddicoco_bench.benchmark.ddicoco import WHERE_TO_GET_DDI
from ddicoco_bench.benchmark.isic import WHERE_TO_GET_ISIC
from ddicoco_bench.errors import InputError

_TRY_THE_DEMO = """MILK10k's images need no registration:
  ddicoco-bench baseline --benchmark milk10k --model convnext_tiny.fb_in22k --probe
To try the trainer at once, on drawn images:
  ddicoco-bench demo
  ddicoco-bench baseline --benchmark ddicoco-demo --model resnet18 --init imagenet --epochs 2 \\
    --image-size 48 --out runs/demo"""


def require_sources(*, has_benchmark: bool, images: Path | None, isic: Path | None, needs_isic: bool) -> None:
    lacking = [] if has_benchmark or images or os.environ.get("DDICOCO_IMAGES") else [WHERE_TO_GET_DDI]
    lacking += [WHERE_TO_GET_ISIC] if needs_isic and isic is None else []
    if lacking:
        raise InputError("\n\n".join([*lacking, _TRY_THE_DEMO]))
