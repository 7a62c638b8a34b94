"""Which of a manifest's images belong to one patient."""

import pandas as pd

from ddicoco_bench.files.table import UNKNOWNS, Table, column_key, header_words

PATIENT_COLUMNS = ("patient_id", "patient")
_PERSON_WORDS = {
    "patient",
    "subject",
    "participant",
    "person",
    "individual",
    "pat",
    "pt",
    "subj",
    "pid",
    "mrn",
}
_ID_WORDS = {"id", "uid", "uuid", "identifier", "number", "no", "nr", "num", "code", "key", "hash", "name"}
MOST_IMAGES_A_GROUP = 20  # On average. Larger groups are sites or devices.
PLACEHOLDER_IMAGES, PLACEHOLDER_SHARE, PLACEHOLDER_LEAD = 50, 0.25, 5


def find_patient_column(manifest: Table, taken: set[str]) -> str | None:
    """One named for a person; or else the coarsest id that a few images share, such as `lesion_id`."""
    if column := manifest.find(*PATIENT_COLUMNS):
        return column
    shared_ids: dict[str, int] = {}
    for header in manifest.cells.columns.drop_duplicates(keep=False).difference(list(taken), sort=False):
        words = set(header_words(header.lower().removesuffix("id")))
        if words & _PERSON_WORDS and words <= _PERSON_WORDS | _ID_WORDS:
            return header
        if _ID_WORDS.intersection(header_words(header)[-1:]) or column_key(header) in (
            "pid",
            "case",
            "lesion",
        ):
            names = patient_names(manifest, header)
            images, groups = int((names != "").sum()), names[names != ""].nunique()
            # Diagnoses have codes and names too, but far fewer of them.
            is_id = header_words(header)[-1].endswith("id")
            if groups < images <= groups * (MOST_IMAGES_A_GROUP if is_id else 3):
                shared_ids[header] = groups - images
    return min(shared_ids, key=shared_ids.__getitem__, default=None)


def patient_names(manifest: Table, column: str) -> pd.Series:
    """Empty where the patient is unknown."""
    names = manifest.optional_text(column).str.lower()
    return names.mask(names.isin((*UNKNOWNS, "-1")), "")


def check_placeholder(manifest: Table, column: str, names: pd.Series) -> None:
    """A stand-in such as `0` or `anonymous` would make one patient of many."""
    sizes = names[names != ""].value_counts()
    if len(sizes) < 2:
        return
    largest, runner_up = sizes.iloc[:2]
    if largest >= max(PLACEHOLDER_IMAGES, PLACEHOLDER_SHARE * len(names), PLACEHOLDER_LEAD * runner_up):
        manifest.faults.append(
            f"{column} is {sizes.index[0]!r} for {largest:,} of {len(names):,} images, which looks like a "
            "stand-in and not one patient. Leave it empty where the patient is unknown"
        )
