"""Factors: the ways in which a benchmark's images are split into groups."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

SKIN_TONES = ("I-II", "III-IV", "V-VI")
CONTRASTS = ("high", "low")


@dataclass(frozen=True)
class Level:
    value: str  # As the table spells it.
    name: str  # To head a row: "Skin tone V-VI".
    phrase: str  # For a sentence, after its factor's preposition: "dark skin".


@dataclass(frozen=True)
class Factor:
    key: str
    column: str
    name: str
    levels: tuple[Level, ...]
    gap: tuple[str, str] | None = None  # First level minus second. If None, each minus the largest.
    is_primary: bool = False
    restates: str | None = None  # The primary factor that this one measures another way.
    banding: str | None = None  # How numbers were put into levels.
    preposition: str = "among"
    gap_words: str | None = None  # For a table, where "first - second" would be hard to read.
    meaning: str = ""  # For a reader who is new to it.

    @property
    def difference(self) -> str:
        """As in "high - low"."""
        return self.gap_words or " - ".join(self.gap or ())

    @property
    def gap_name(self) -> str:
        return f"{self.name}: {self.difference}"

    @property
    def ends(self) -> tuple[Level, Level]:
        """The first and last levels, between which a primary factor's gap is taken."""
        return self.levels[0], self.levels[-1]


CONTRAST = Factor(
    "contrast",
    "contrast_group",
    "Contrast",
    tuple(Level(level, f"{level.title()} contrast", f"{level}-contrast lesions") for level in CONTRASTS),
    gap=("high", "low"),
    is_primary=True,
    meaning="Contrast is how much darker or lighter a lesion is than the skin around it. A low-contrast "
    "lesion is a faint one.",
)
WCAG = Factor(
    "wcag",
    "wcag_group",
    "WCAG contrast",
    tuple(Level(level, f"{level.title()} WCAG contrast", f"{level} WCAG contrast") for level in CONTRASTS),
    gap=("high", "low"),
    restates=CONTRAST.key,
)
# A scale of skin tones runs from its lightest group to its darkest.
FITZPATRICK = Factor(
    "skin_tone",
    "skin_tone",
    "Skin tone",
    tuple(
        Level(tone, f"Skin tone {tone}", f"{shade} skin")
        for tone, shade in zip(SKIN_TONES, ("light", "medium", "dark"), strict=True)
    ),
    gap=("V-VI", "I-II"),
    is_primary=True,
    preposition="on",
    meaning="Skin tone is by Fitzpatrick type, a scale from I (palest, always burns) to VI (darkest, rarely "
    "burns). Dark skin is types V-VI, and light skin is types I-II.",
)
MILK_TONES = replace(
    FITZPATRICK,
    levels=(
        Level("4-5", "Lighter tones 4-5", "the lighter tones (4-5)"),
        Level("3", "Middle tone 3", "the middle tone (3)"),
        Level("0-2", "Darker tones 0-2", "the darker tones (0-2)"),
    ),
    gap=("0-2", "4-5"),
    gap_words="darker - lighter",
    meaning="Skin tone is on MILK10k's own scale, from 0 (darkest) to 5 (lightest), which is not "
    "Fitzpatrick's. Many of its darker tones look tanned or underexposed.",
)
OWN_TONES = replace(
    FITZPATRICK,
    levels=tuple(
        Level(shade, f"{shade.title()} tones", f"the {shade} tones")
        for shade in ("lighter", "middle", "darker")
    ),
    gap=("darker", "lighter"),
    meaning="The lighter and darker tones are those that this benchmark's owner named so.",
)
TONE_SCALES = (FITZPATRICK, MILK_TONES, OWN_TONES)


def scale_of(groups: Iterable[str]) -> Factor:
    """The scale whose first or last group is among these. The `3` between them could be of any."""
    present = set(groups)
    return next((s for s in TONE_SCALES if present & {end.value for end in s.ends}), FITZPATRICK)
