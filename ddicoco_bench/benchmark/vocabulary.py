"""The one place that says which classes are malignant. Predictions, models and manifests all ask it."""

import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.table import column_key, header_words

type Side = Literal["malignant", "benign", "disputed", "undecided"]
type Chosen = str | Sequence[str | int] | None  # What `--malignant` was given.
SIDES: tuple[Side, ...] = ("malignant", "benign", "disputed", "undecided")
NOT = "not "  # In `--malignant 'mel,not bcc'`, it makes a cancer count as benign.
NAMELESS_PAIR = {"0", "1"}
NAMES_SHOWN = 40


@dataclass(frozen=True)
class Split:
    """Each class is in one of the three lists."""

    malignant: list[str]
    benign: list[str]
    undecided: list[str]
    is_by_position: bool = False

    def __str__(self) -> str:
        reason = ", as the second of two classes without names" if self.is_by_position else ""
        return f"Taken as malignant: {some(self.malignant, shown=NAMES_SHOWN) or 'none'}{reason}."


@cache
def _vocabulary() -> list[tuple[str, str, Side]]:
    """Each name, with the first name of its class, and its side."""
    listed = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))
    return [(name, names[0], side) for side in SIDES for names in listed[side] for name in names]


@cache
def _by_key() -> dict[str, tuple[str, Side]]:
    return {column_key(name): (column_key(first), side) for name, first, side in _vocabulary()}


def side_of(name: str) -> Side | None:
    return _by_key().get(column_key(name), ("", None))[1]


def class_key(name: str) -> str:
    """The same for every name of one class: `BCC` and `Basal cell carcinoma`."""
    return _by_key().get(column_key(name), (column_key(name), None))[0]


def hints_at(name: str, side: Side, others: Sequence[str] = ()) -> bool:
    """Whether a part of the name is on that side, or is one of `others`. That is only ever a cause to ask."""
    words = f" {' '.join(header_words(name))} "
    parts = [*others, *(known for known, _, own in _vocabulary() if own == side)]
    return any(f" {' '.join(header_words(part))} " in words for part in parts)


def split_classes(
    subject: object, classes: Sequence[str], chosen: Chosen = None, labelled: Mapping[str, bool] | None = None
) -> Split:
    """All of a source's classes, split or refused. `labelled` is a benchmark's label of each diagnosis."""
    sides = _sides(classes, labelled or {})
    listed, spared = _named_in(subject, chosen, classes)
    if not listed and set(classes) == NAMELESS_PAIR:
        return Split(["1"], ["0"], [], is_by_position=True)
    if listed:
        doubtful = [name for name in _may_be_cancers(sides, listed) if name not in spared]
        cause = f"--malignant leaves out {some(doubtful)}, which may be malignant too"
    else:
        listed = [name for name in classes if sides[name] == "malignant"]
        doubtful = [name for name in classes if sides[name] in (None, "disputed")]
        cause = f"it is not clear whether these classes are malignant: {some(doubtful, shown=NAMES_SHOWN)}"
    if doubtful:
        advice = _offers(sides, listed, doubtful, spared) or "Name those that are with --malignant."
        raise InputError(f"{subject}: {cause}. {advice}")
    undecided = [name for name in classes if sides[name] == "undecided" and name not in listed]
    return Split(listed, [name for name in classes if name not in {*listed, *undecided}], undecided)


def malignant_option(malignant: Sequence[str], spared: Sequence[str] = ()) -> str:
    return f"--malignant {shlex.quote(','.join([*malignant, *(NOT + name for name in spared)]))}"


def _sides(classes: Sequence[str], labelled: Mapping[str, bool]) -> dict[str, Side | None]:
    theirs: dict[str, Side] = {
        class_key(name): "malignant" if is_malignant else "benign"
        for name, is_malignant in labelled.items()
        if side_of(name) not in ("disputed", "undecided") and not name.isdigit()
    }
    sides = {name: theirs.get(class_key(name), side_of(name)) for name in classes}
    if any(side_of(name) == "malignant" and not is_malignant for name, is_malignant in labelled.items()):
        # It counts only some cancers, such as melanoma, so it may not count those that it lacks.
        lacking = [name for name in classes if sides[name] == "malignant" and class_key(name) not in theirs]
        sides |= {name: "disputed" for name in lacking if class_key(name) != "malignant"}
    return sides


def _named_in(subject: object, chosen: Chosen, classes: Sequence[str]) -> tuple[list[str], list[str]]:
    """The classes that are listed as malignant, and those that are listed as not."""
    present = set(map(class_key, classes))
    listed, spared = set[str](), set[str]()
    for name in listed_names(chosen, classes):
        is_spared = name.lower().startswith(NOT) and column_key(name) not in map(column_key, classes)
        bare = name[len(NOT) :] if is_spared else name
        if class_key(bare) not in present and not side_of(bare):
            raise InputError(f"{subject} has no class {bare!r}, only {some(classes, shown=NAMES_SHOWN)}.")
        (spared if is_spared else listed).add(class_key(bare))
    if (listed or spared) and not listed & present:
        raise InputError(f"{subject} has none of those classes, only {some(classes, shown=NAMES_SHOWN)}.")
    return [n for n in classes if class_key(n) in listed], [n for n in classes if class_key(n) in spared]


def listed_names(chosen: Chosen, classes: Sequence[str] = ()) -> list[str]:
    """A comma parts two names, unless it is inside one of the classes, as in `BCC, nodular`."""
    if not isinstance(chosen, str):
        items = chosen if isinstance(chosen, Sequence | set) else [] if chosen is None else [chosen]
        return [str(item).strip() for item in items]
    whole = {column_key(prefix + name) for name in classes if "," in name for prefix in ("", NOT)}
    pieces, names = [piece for piece in chosen.split(",") if piece.strip()], []
    while pieces:
        lengths = range(len(pieces), 1, -1)
        length = next((n for n in lengths if column_key("".join(pieces[:n])) in whole), 1)
        names.append(",".join(pieces[:length]).strip())
        pieces = pieces[length:]
    return names


def _may_be_cancers(sides: Mapping[str, Side | None], listed: Sequence[str]) -> list[str]:
    """Of the classes that are not listed: known cancers, and unknown names that look like subtypes."""
    named = [name for name in listed if not name.isdigit()]
    return [
        name
        for name, side in sides.items()
        if name not in listed and (side == "malignant" or (not side and hints_at(name, "malignant", named)))
    ]


def _offers(
    sides: Mapping[str, Side | None], listed: list[str], doubtful: list[str], spared: list[str]
) -> str:
    """With the likely cancers, with all that is in doubt, and with none of it. Each works when pasted."""
    options = []
    for malignant in ([*listed, *_may_be_cancers(sides, listed)], [*listed, *doubtful], listed):
        malignant = sorted(set(malignant) - set(spared), key=str.lower)
        if 0 < len(malignant) < len(sides) and len(malignant) <= NAMES_SHOWN:
            options.append(malignant_option(malignant, _may_be_cancers(sides, malignant)))
    return "\n  ".join(["Choose one of these, or edit it:", *dict.fromkeys(options)]) if options else ""
