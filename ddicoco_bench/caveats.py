"""Limits that several commands and results must state, each worded once."""

# docs/labelling.md quotes this, and a test keeps the two alike.
FINDER_TESTED = (
    "The lesion finder has been tested on close-ups of single lesions in PAD-UFES-20, ISIC 2017 and MILK10k, "
    "but not on DDI, and on almost no real dark skin."
)
