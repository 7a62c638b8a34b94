"""The edits of `intervene`, each declared once. Every result, table and figure takes them from here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.editing import Lesion
from ddicoco_bench.scoring.intervention import EditPlan
from ddicoco_bench.stats.sample import Floats

DARKER = 0.6  # Of each level, which is about a third of the light.
DARKER_LEVELS = [round(level * DARKER) for level in range(256)] * 3
SHAM_SHARE = 0.5
Colours = tuple[Floats, Floats]  # The lesion's and the skin's.


@dataclass(frozen=True)
class Edit:
    plan: EditPlan
    apply: Callable[[Lesion], Image.Image]
    aim: Callable[[Lesion], Colours]


@dataclass(frozen=True, eq=False)
class Versions:
    """A photograph and then each of its edits, with the contrast that each aimed for and reached."""

    images: list[Image.Image]
    intended: Floats
    reached: Floats


def _colours_after(lesion: Lesion, share: float) -> Colours:
    return lesion.colour_after(share), lesion.skin


def _with_control(key: str, share: float, told: str) -> list[Edit]:
    """Editing the lesion leaves seams where its mask is wrong. Editing the whole picture leaves none."""
    aim, control = partial(_colours_after, share=share), f"wash={share}"
    return [
        Edit(EditPlan(key, "test", told, control), partial(Lesion.faded, share=share), aim),
        Edit(EditPlan(control, "control", "Its control"), partial(Lesion.washed, share=share), aim),
    ]


def _faded_and_restored(lesion: Lesion) -> Image.Image:
    return lesion.seen_in(lesion.faded(SHAM_SHARE)).faded(-SHAM_SHARE / (1 - SHAM_SHARE))


EDITS = (
    *_with_control("fade=0.25", 0.25, "Fading lesions by a quarter"),
    *_with_control("fade=0.5", 0.5, "Fading lesions by half"),
    *_with_control("fade=0.75", 0.75, "Fading lesions by three quarters"),
    *_with_control("boost", -0.5, "Raising their contrast"),
    Edit(
        EditPlan("darken", "test", "Darkening the whole photograph"),
        lambda lesion: lesion.image.point(DARKER_LEVELS),
        lambda lesion: (DARKER * lesion.colour, DARKER * lesion.skin),
    ),
    Edit(EditPlan("sham", "sham", "The sham"), _faded_and_restored, partial(_colours_after, share=0)),
)
VERSION_NAMES = ("original", *(edit.plan.key for edit in EDITS))


def edited_versions(lesion: Lesion) -> Versions:
    images = [lesion.image, *(edit.apply(lesion) for edit in EDITS)]
    intended = [_colours_after(lesion, 0), *(edit.aim(lesion) for edit in EDITS)]
    reached = [lesion.regions.of(image).colours() for image in images]
    return Versions(images, _contrasts(intended), _contrasts(reached))


def _contrasts(colours: list[Colours]) -> Floats:
    lesions, skins = np.swapaxes(colours, 0, 1)
    return wcag_contrast(lesions, skins)
