"""Answers and caveats, as values. The terminal, the page and the JSON all show these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

NOT_SHOWN = "These images do not show that."
NO_ANSWER = "No answer can be given."


@dataclass(frozen=True)
class Answer:
    question: str
    lead: str
    evidence: Sequence[str]  # That which supports the lead comes first.
    # Why there is no answer. A caveat that is shared stands once, above them all.
    caveats: Sequence[str] = ()
    meaning: str = field(default="", repr=False)  # For a reader who is new to the subject.
    is_list: bool = field(default=False, repr=False)  # Whether each piece of evidence gets its own line.

    @property
    def headline(self) -> str:
        return f"{self.question} {self.lead}"

    @property
    def body(self) -> str:
        return " ".join([*self.caveats, *self.evidence])

    @property
    def paragraphs(self) -> Sequence[str]:
        return self.evidence if self.is_list else [self.body]

    def __str__(self) -> str:
        return f"{self.headline} {self.body}".strip()


class Gravity(IntEnum):
    NOTE = 0  # It follows the answers. All others come before them.
    WARNING = 1
    NO_COMFORT = 2  # A harm that is shown still stands, but finding none means nothing.
    VOID = 3  # The scores are not what they are taken for.


@dataclass(frozen=True)
class Caveat:
    text: str
    gravity: Gravity
    models: Sequence[str] = field(default=(), repr=False)  # Those that it undoes.


def sentences(texts: Iterable[str]) -> list[str]:
    return list(filter(None, texts))


def undone(caveats: Iterable[Caveat], gravity: Gravity) -> set[str]:
    """The models with a caveat of this gravity or more."""
    return {name for caveat in caveats if caveat.gravity >= gravity for name in caveat.models}
