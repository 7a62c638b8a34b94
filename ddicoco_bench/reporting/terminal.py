"""Results as plain text, 80 columns wide, the same in a terminal and in a file."""

import textwrap
from collections.abc import Iterable

from ddicoco_bench.errors import printable

WIDTH = 80


def wrap(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def bullets(sentences: Iterable[str], mark: str = "*") -> str:
    return "\n".join(wrap(sentence, f"{mark} ", "  ") for sentence in sentences)
