"""A model's scores on each image and on edited copies of it. The copies exist only in memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np

from ddicoco_bench.contrast.edits import EDITS, VERSION_NAMES, Versions, edited_versions
from ddicoco_bench.contrast.finder.finding import DECODED_SIDE
from ddicoco_bench.contrast.lesion_masks import LesionMasks
from ddicoco_bench.errors import InputError
from ddicoco_bench.models.journal import AnswerJournal, forget
from ddicoco_bench.models.memory import freed_memory_kept
from ddicoco_bench.models.outputs import Answer
from ddicoco_bench.models.pictures import Pictures
from ddicoco_bench.models.prediction import Task
from ddicoco_bench.models.scorer import ModelOptions
from ddicoco_bench.progress import cores, map_on_cores
from ddicoco_bench.scoring.intervention import Responses


def versions_of(row: int, pictures: Pictures, masks: LesionMasks, least_side: int | None) -> Versions | str:
    """The reason, if the image has no lesion that can be edited. An unreadable image is an error."""
    photograph = pictures.photograph(row, least_side and max(least_side, DECODED_SIDE))
    try:
        return edited_versions(masks.lesion(row, photograph))
    except InputError as error:
        return str(error).partition(":")[0]  # What follows the colon may name a patient's file.


@freed_memory_kept()
def respond(
    tasks: Sequence[Task], pictures: Pictures, masks: LesionMasks, options: ModelOptions
) -> Responses:
    runs = sorted({task.run for task in tasks})
    images = len(tasks[0].benchmark)
    responses = Responses(
        edits=[edit.plan for edit in EDITS],
        scores=np.full((len(VERSION_NAMES), len(runs), images), np.nan),
        intended=np.full((len(VERSION_NAMES), images), np.nan),
        reached=np.full((len(VERSION_NAMES), images), np.nan),
        reasons={},
    )
    mask_stamps = [file.stamp for own in masks.given for file in own]
    finished: list[Path] = []
    # The runs of one fold score the same images, which are then edited only once.
    by_images = groupby(sorted(tasks, key=lambda task: task.rows[0]), lambda task: task.rows[0])
    for sharing in (list(group) for _, group in by_images):
        journals = [task.journal(pictures, options, VERSION_NAMES, mask_stamps) for task in sharing]
        batches = batched(_edited(sharing[0], pictures, masks, responses), options.batch_size, strict=False)
        versions, rows, answers = _answered(
            batches, journals, sharing[0].benchmark.table["image_id"].tolist()
        )
        for task, own in zip(sharing, answers, strict=True):
            responses.scores[versions, runs.index(task.run), rows] = task.scores(own)
        declined = (row for row in rows if np.isnan(responses.scores[:, :, row]).any())
        responses.reasons.update(dict.fromkeys(declined, "the model gave no answer"))
        finished += [journal.path for journal in journals]
    forget(finished)
    return responses


def _answered(
    batches: Iterable[Sequence[tuple[int, int, Any]]], journals: Sequence[AnswerJournal], ids: Sequence[str]
) -> tuple[list[int], list[int], list[list[Answer]]]:
    """The version and row of each picture, and each model's answers for them."""
    versions: list[int] = []
    rows: list[int] = []
    answers: list[list[Answer]] = [[] for _ in journals]
    for batch in batches:
        versions += [version for version, _, _ in batch]
        rows += [row for _, row, _ in batch]
        names = [f"{ids[row]} ({VERSION_NAMES[version]})" for version, row, _ in batch]
        for journal, so_far in zip(journals, answers, strict=True):
            so_far += journal.answers(names, [picture for _, _, picture in batch])
    return versions, rows, answers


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
    # For a callable, each row waits as a whole photograph for each edit.
    for row, inputs in zip(rows, map_on_cores(inputs_of, rows, "Editing", ahead=cores()), strict=True):
        yield from ((number, row, each) for number, each in enumerate(inputs))
