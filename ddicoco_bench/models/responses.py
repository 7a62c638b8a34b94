"""A model's scores on each image and on edited copies of it. The copies exist only in memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.editing import Lesion
from ddicoco_bench.contrast.finder.finding import DECODED_SIDE
from ddicoco_bench.contrast.lesion_masks import LesionMasks
from ddicoco_bench.errors import InputError
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.prediction import Task, batches
from ddicoco_bench.models.scorer import checked_scores
from ddicoco_bench.progress import cores, map_on_cores
from ddicoco_bench.scoring.intervention import DARKEN, FADES, ORIGINAL, SHAM, VERSIONS, Responses
from ddicoco_bench.stats.sample import Floats

DARKER = 0.6  # Of each level, which is about a third of the light.
DARKER_LEVELS = [round(level * DARKER) for level in range(256)] * 3
SHAM_FROM = "fade=0.5"


@dataclass(frozen=True, eq=False)
class Versions:
    """One photograph in each of `VERSIONS`, with the contrast that each aimed for and reached."""

    images: list[Image.Image]
    intended: Floats
    reached: Floats


def edit(lesion: Lesion) -> Versions:
    images = {ORIGINAL: lesion.image} | {name: lesion.faded(share) for name, share in FADES.items()}
    intended = {name: (lesion.colour_after(FADES.get(name, 0)), lesion.skin) for name in VERSIONS}
    images[DARKEN] = lesion.image.point(DARKER_LEVELS)
    intended[DARKEN] = (DARKER * lesion.colour, DARKER * lesion.skin)
    # The way back is worked out afresh. The same step reversed would take its own seams away again.
    share = FADES[SHAM_FROM]
    images[SHAM] = lesion.seen_in(images[SHAM_FROM]).faded(-share / (1 - share))
    reached = {name: lesion.regions.of(image).colours() for name, image in images.items()}
    return Versions([images[name] for name in VERSIONS], _contrasts(intended), _contrasts(reached))


def _contrasts(colours: Mapping[str, tuple[Floats, Floats]]) -> Floats:
    lesions, skins = zip(*(colours[name] for name in VERSIONS), strict=True)
    return wcag_contrast(lesions, skins)


def versions_of(row: int, pictures: Pictures, masks: LesionMasks, least_side: int | None) -> Versions | str:
    """The reason, if the image has no lesion that can be edited. An unreadable image is an error."""
    photograph = pictures.photograph(row, least_side and max(least_side, DECODED_SIDE))
    try:
        return edit(masks.lesion(row, photograph))
    except InputError as error:
        return str(error)


def respond(tasks: Sequence[Task], pictures: Pictures, masks: LesionMasks, batch_size: int) -> Responses:
    runs = sorted({task.run for task in tasks})
    images = len(tasks[0].benchmark)
    responses = Responses(
        scores=np.full((len(VERSIONS), len(runs), images), np.nan),
        intended=np.full((len(VERSIONS), images), np.nan),
        reached=np.full((len(VERSIONS), images), np.nan),
        reasons={},
    )
    # The runs of one fold score the same images, which are then edited only once.
    by_images = groupby(sorted(tasks, key=lambda task: task.rows[0]), lambda task: task.rows[0])
    for sharing in (list(group) for _, group in by_images):
        scorers = {runs.index(task.run): task.scorer.load() for task in sharing}
        for batch in batches(_edited(sharing[0], pictures, masks, responses), batch_size):
            versions, rows, shown = map(list, zip(*batch, strict=True))
            for run, score in scorers.items():
                responses.scores[versions, run, rows] = checked_scores(score(shown), len(shown))
    return responses


def _edited(
    task: Task, pictures: Pictures, masks: LesionMasks, responses: Responses
) -> Iterator[tuple[int, int, Any]]:
    """Each version's number, row and model input. Its contrasts, or its reason, go into `responses`."""

    def inputs_of(row: int) -> list[Any]:
        versions = versions_of(row, pictures, masks, task.scorer.least_side)
        if isinstance(versions, str):
            responses.reasons[row] = versions
            return []
        responses.intended[:, row], responses.reached[:, row] = versions.intended, versions.reached
        return [task.scorer.shrink(image) for image in versions.images]

    rows = task.rows.tolist()
    # For a callable, each row waits as seven whole photographs.
    for row, inputs in zip(rows, map_on_cores(inputs_of, rows, "Editing", ahead=cores()), strict=True):
        yield from ((number, row, each) for number, each in enumerate(inputs))
