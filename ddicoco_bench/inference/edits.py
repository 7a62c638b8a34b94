"""A model's scores on each image and on edited copies of it. The copies exist only in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from PIL import Image

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.errors import InputError
from ddicoco_bench.inference.pictures import Pictures
from ddicoco_bench.inference.prediction import Task, batches
from ddicoco_bench.inference.scorers import checked_scores
from ddicoco_bench.labelling.editing import prepare_lesion
from ddicoco_bench.labelling.finding import DECODED_SIDE
from ddicoco_bench.labelling.lesion_masks import LesionMasks
from ddicoco_bench.labelling.regions import Flags, Photograph
from ddicoco_bench.progress import map_on_cores
from ddicoco_bench.scoring.intervention import DARKEN, FADES, ORIGINAL, SHAM, VERSIONS, Responses

DARKER = 0.6  # Of each level, which is about a third of the light.
SHAM_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Versions:
    """One photograph in each of `VERSIONS`, with the contrast that each aimed for and reached."""

    images: list[Image.Image]
    intended: list[float]
    reached: list[float]


def edit(photograph: Photograph, mask: Flags) -> Versions:
    image, lesion = photograph.image, prepare_lesion(photograph, mask)
    images = {ORIGINAL: image} | {name: lesion.faded(image, share) for name, share in FADES.items()}
    colours = {name: (lesion.colour_after(FADES.get(name, 0)), lesion.skin) for name in VERSIONS}
    images[DARKEN] = image.point([round(level * DARKER) for level in range(256)] * 3)
    colours[DARKEN] = (DARKER * lesion.colour, DARKER * lesion.skin)
    # The way back is worked out afresh. The same step reversed would take its own seams away again.
    halfway = replace(photograph, image=lesion.faded(image, SHAM_SHARE))
    images[SHAM] = prepare_lesion(halfway, mask).faded(halfway.image, -SHAM_SHARE / (1 - SHAM_SHARE))
    reached = [lesion.regions.of(images[name]).colours() for name in VERSIONS]
    return Versions(
        [images[name] for name in VERSIONS],
        [float(wcag_contrast(*colours[name])) for name in VERSIONS],
        [float(wcag_contrast(*pair)) for pair in reached],
    )


def versions_of(row: int, pictures: Pictures, masks: LesionMasks, least_side: int | None) -> Versions | str:
    """The reason, if the image has no lesion that can be edited. An unreadable image is an error."""
    photograph = pictures.photograph(row, least_side and max(least_side, DECODED_SIDE))
    try:
        return edit(photograph, masks.mask(row, photograph))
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
) -> Iterator[tuple[int, int, Image.Image]]:
    """Each version's number, row and image. Its contrasts, or its reason, go into `responses`."""
    rows = task.rows.tolist()
    each = map_on_cores(
        lambda row: versions_of(row, pictures, masks, task.scorer.least_side), rows, "Editing"
    )
    for row, versions in zip(rows, each, strict=True):
        if isinstance(versions, str):
            responses.reasons[row] = versions
            continue
        responses.intended[:, row], responses.reached[:, row] = versions.intended, versions.reached
        yield from ((number, row, image) for number, image in enumerate(versions.images))
