"""A model's answers so far, kept in the cache so that a stopped run goes on where it stopped."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ddicoco_bench.errors import InputError, count
from ddicoco_bench.files.cache import cache_folder
from ddicoco_bench.models.outputs import Answer, checked_answers
from ddicoco_bench.progress import tell

SCORED_AGAIN = 4  # To see that the model is still the same: its weights may change while its code does not.


class AnswerJournal:
    """`about` is all that the answers depend on. `resume` is None unless the user has said.

    `check` gets the first answers, so that a class that is in doubt does not wait for the last image.
    """

    def __init__(
        self,
        score: Callable[[list[Any]], Any],
        check: Callable[[list[Answer]], object],
        about: Sequence[object],
        resume: bool | None,
    ) -> None:
        self._score, self._checks, self._must_compare = score, [check], resume is None
        self.path = (
            cache_folder() / "answers" / f"{hashlib.sha256(repr(about).encode()).hexdigest()[:24]}.jsonl"
        )
        self._earlier: dict[str, Answer] = {}
        if resume is False:
            self.path.unlink(missing_ok=True)
        for line in self.path.read_text().splitlines() if self.path.is_file() else ():
            with suppress(ValueError):  # A kill can cut a line short.
                self._earlier |= json.loads(line)
        if self._earlier:
            tell(f"Going on after the {count(len(self._earlier), 'answer')} of a run that was stopped.")

    def answers(self, ids: Sequence[str], images: Sequence[Any]) -> list[Answer]:
        by_id = dict(zip(ids, images, strict=True))
        known = {name: self._earlier[name] for name in ids if name in self._earlier}
        if known and self._must_compare:
            self._compare(self._scored({name: by_id[name] for name in list(known)[:SCORED_AGAIN]}))
        if new := {name: image for name, image in by_id.items() if name not in known}:
            known |= (scored := self._scored(new))
            if self._checks:
                self._checks.pop()(list(scored.values()))
            with suppress(OSError):  # A cache that cannot be written should not stop the run.
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with self.path.open("a") as file:
                    file.write(f"\n{json.dumps(scored)}")
        return [known[name] for name in ids]

    def _scored(self, images: dict[str, Any]) -> dict[str, Answer]:
        return dict(
            zip(images, checked_answers(self._score(list(images.values())), list(images)), strict=True)
        )

    def _compare(self, again: dict[str, Answer]) -> None:
        self._must_compare = False
        for name, answer in again.items():
            now, before = (pd.Series(each, dtype=float) for each in (answer, self._earlier[name]))
            if len(now) != len(before) or not np.allclose(now, before, rtol=0.01, atol=0.001):
                raise InputError(
                    f"The model answers otherwise for {name} than in the run that was stopped. If it has "
                    "changed, pass --no-resume. If its answers just vary, pass --resume (resume= in "
                    "Python)."
                )


def forget(journals: Iterable[Path]) -> None:
    """Once the whole run is over, so that the next one starts afresh."""
    for path in journals:
        with suppress(OSError):
            path.unlink()
