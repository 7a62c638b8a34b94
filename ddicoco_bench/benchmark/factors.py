"""Factors: the ways in which a benchmark's images are split into groups."""

from dataclasses import dataclass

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


CONTRAST = Factor(
    "contrast",
    "contrast_group",
    "Contrast",
    tuple(Level(level, f"{level.title()} contrast", f"{level}-contrast lesions") for level in CONTRASTS),
    gap=("high", "low"),
    is_primary=True,
)
WCAG = Factor(
    "wcag",
    "wcag_group",
    "WCAG contrast",
    tuple(Level(level, f"{level.title()} WCAG contrast", f"{level} WCAG contrast") for level in CONTRASTS),
    gap=("high", "low"),
    restates=CONTRAST.key,
)
SKIN_TONE = Factor(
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
)
# A benchmark has those of these whose columns it has.
STANDARD_FACTORS = (CONTRAST, WCAG, SKIN_TONE)
