"""The one exception for a user's mistakes, and the wording of lists of them."""

from collections.abc import Iterable, Sequence
from itertools import islice

SHOWN = 10


class InputError(ValueError):
    """Something is wrong with what the user gave. Commands print it without a traceback."""


def some(items: Iterable[object], total: int | None = None, *, shown: int = SHOWN) -> str:
    """The first few items, and how many more there are. Give `total` to leave the rest unread."""
    if total is None:
        items = list(items)
        total = len(items)
    first = ", ".join(str(item) for item in islice(items, shown))
    return first if total <= shown else f"{first} and {total - shown:,} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def kind(value: object) -> str:
    """What a Python call was given, for a message that it takes something else."""
    return f"a value of type {type(value).__name__}"


def raise_faults(subject: object, faults: Sequence[str]) -> None:
    """Report all of an input's faults at once; do nothing if there are none."""
    if faults:
        raise InputError("\n".join([f"{subject} cannot be used:", *(f"  - {fault}" for fault in faults)]))


def refuse_later_release(subject: object, found: float, newest: int) -> None:
    """A stored format that is newer than this release's could be misread."""
    if found > newest:
        raise InputError(f"{subject} was written by a later release. Upgrade ddicoco-bench.")


def printable(text: object) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text))
