"""From what a model returns to one score an image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from ddicoco_bench.benchmark.vocabulary import Chosen, listed_names, side_of, split_classes
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.predictions.columns import class_name
from ddicoco_bench.predictions.readings import whole_of
from ddicoco_bench.progress import tell
from ddicoco_bench.stats.sample import Floats

Answer = list[float] | dict[str, float] | None  # For one image. A dict names its classes.


@dataclass(frozen=True)
class Classes:
    """What a model's outputs stand for. Outputs that sum to one are always taken as chances."""

    names: Sequence[str] = ()
    malignant: Chosen = None
    # With "separate logits", each class has its own sigmoid. "either" is chances if all lie from 0 to 1.
    kind: Literal["logits", "separate logits", "chances", "either"] = "either"
    _told: set[str] = field(default_factory=set, init=False)

    def scores(self, answers: Sequence[Answer], subject: str, labelled: Mapping[str, bool]) -> Floats:
        """NaN for an image without an answer. Give it all the images: a few logits may look like chances."""
        scores, given = np.full(len(answers), np.nan), [answer for answer in answers if answer is not None]
        if not given:
            return scores
        table = pd.DataFrame(given)
        if table.isna().any(axis=None):
            raise InputError(f"{subject} gives other classes for some images than for others.")
        names = list(table.columns) if isinstance(given[0], dict) else self.names
        outputs = table.to_numpy(float)
        scores[[answer is not None for answer in answers]] = self._combined(outputs, names, subject, labelled)
        return scores

    def _combined(
        self, outputs: Floats, names: Sequence[str], subject: str, labelled: Mapping[str, bool]
    ) -> Floats:
        width = outputs.shape[1]
        # A head that was replaced keeps the names of the old one's classes.
        names = list(names) if len(names) == width else list(map(str, range(width)))
        if width == 1:
            if side_of(class_name(names[0])) == "benign":
                raise InputError(
                    f"{subject}'s one output is for {names[0]!r}. It must rise with the risk of cancer."
                )
            return outputs[:, 0]
        malignant = self._malignant_places(names, subject, labelled)
        return self._as_chances(outputs)[:, malignant].sum(axis=1)

    def _as_chances(self, outputs: Floats) -> Floats:
        if self.kind == "separate logits":
            return expit(outputs)
        look_like_chances = self.kind == "either" and ((outputs >= 0) & (outputs <= 1)).all()
        are_chances = self.kind == "chances" or look_like_chances or whole_of(outputs.T) == 1
        return outputs if are_chances else softmax(outputs, axis=1)

    def _malignant_places(self, names: list[str], subject: str, labelled: Mapping[str, bool]) -> list[int]:
        # `LABEL_0` is no name, but a number.
        classes = [class_name(name) if class_name(name).isdigit() else name for name in names]
        by_name = {str(place): own for place, own in enumerate(classes)}
        by_name |= zip(names, classes, strict=True)
        chosen = [by_name.get(name, name) for name in listed_names(self.malignant, names)]
        split = split_classes(f"{subject}, with {len(names)} outputs", classes, chosen, labelled)
        if not split.malignant:
            raise InputError(
                f"{subject} has no malignant class among {some(names)}. Name one with --malignant."
            )
        if str(split) not in self._told:
            self._told.add(str(split))
            tell(str(split))
        return [place for place, name in enumerate(classes) if name in split.malignant]


def checked_answers(returned: Any, ids: Sequence[str]) -> list[Answer]:
    """What a model returned for a batch of images."""
    try:
        if isinstance(returned, pd.DataFrame):
            returned = returned.to_dict("records")
        each = returned.detach().double().cpu().numpy() if hasattr(returned, "detach") else returned
        answers = list(map(_as_answer, [each] if len(ids) == 1 and np.isscalar(each) else each))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The model must return a number, one for each class, or None, for each image: {error}"
        ) from error
    if len(answers) != len(ids):
        raise InputError(f"The model gave {count(len(answers), 'answer')} for {count(len(ids), 'image')}.")
    for name, answer in zip(ids, answers, strict=True):
        if not np.isfinite(list(answer.values()) if isinstance(answer, dict) else answer or []).all():
            raise InputError(f"The model's score for {name} is not finite. For no answer, return None.")
    return answers


def _as_answer(output: Any) -> Answer:
    if isinstance(output, Mapping):
        return {str(name): float(value) for name, value in output.items()}
    return None if output is None else np.asarray(output, float).ravel().tolist()
