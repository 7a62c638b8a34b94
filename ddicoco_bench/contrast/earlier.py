"""What a `contrast.csv` holds already, when `contrast` is about to write it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.contrast_file import COLOURS, MEDIAN, read_contrast
from ddicoco_bench.colour import FORMULAS
from ddicoco_bench.contrast.sources import FINDER, Measurement
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import match_ids
from ddicoco_bench.files.reading import read_table
from ddicoco_bench.files.table import Table
from ddicoco_bench.files.text import TEXT
from ddicoco_bench.progress import tell

AFRESH = "Give another --out, or start the file afresh with --force."
CHANGED = Measurement(reason="the photograph has changed since it was measured")
ROUNDING = 0.01  # A spreadsheet may keep only two decimals of a contrast.


@dataclass(frozen=True)
class Earlier:
    formula: str = "wcag"
    cut: float | None = None  # None if the file is split at its median, which moves as rows are added.
    rows: dict[str, Measurement] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)


def read_earlier(out: Path, checksums: Mapping[str, str]) -> Earlier:
    """`checksums` are those of the images now. It refuses a file that writing again would damage."""
    if not (out.is_file() and out.stat().st_size):
        return Earlier()
    values, measure = read_contrast(file := read_table(out, ["image_id", "contrast"]))
    file.raise_faults()
    has_value = values["contrast"].notna().to_numpy()
    if measure.formula not in FORMULAS or _is_edited(values[has_value], measure.formula, measure.cut):
        raise InputError(f"{out} has contrasts or groups that were edited, and would lose them. {AFRESH}")

    names = list(checksums)
    places = match_ids(values["image_id"], pd.Series(names, dtype=TEXT))
    if absent := values["image_id"][has_value & (places < 0)].tolist():
        raise InputError(
            f"{out} has values for {count(len(absent), 'image')} that would be lost, as this folder lacks "
            f"them: {some(absent)}. If they are gone for good, delete their rows. {AFRESH}"
        )
    stored = zip(places, _measurements(file, values), _text(file, "image_checksum"), strict=True)
    rows, then = {}, {}
    for place, measurement, checksum in stored:
        if place >= 0:
            rows[names[place]], then[names[place]] = measurement, checksum

    changed = [name for name in rows if then[name] and checksums[name] and then[name] != checksums[name]]
    if len(changed) == len(rows) > 1:
        raise InputError(f"{out} is of other photographs, which have the same names. {AFRESH}")
    if changed:
        tell(f"Changed since {out} was written, so their earlier rows go: {some(changed)}.")
    if not any(then.values()) and has_value.any():
        tell(f"{out} has no checksums, so its rows are taken to be of the photographs as they are now.")
    cut = _fixed_cut(file, values, measure.cut)
    return Earlier(measure.formula, cut, rows | dict.fromkeys(changed, CHANGED), then)


def _is_edited(measured: pd.DataFrame, formula: str, cut: float | None) -> bool:
    """Whether a contrast does not follow from its colours, or the groups from any cut."""
    if measured.empty:
        return False
    colours = measured[COLOURS].to_numpy()
    expected = FORMULAS[formula](colours[:, :3], colours[:, 3:])
    return cut is None or not np.allclose(measured["contrast"], expected, rtol=0, atol=ROUNDING)


def _fixed_cut(file: Table, values: pd.DataFrame, cut: float | None) -> float | None:
    """One that was given, or typed into the file."""
    was_given = any(rule not in ("", MEDIAN) for rule in _text(file, "cut_rule"))
    if cut is None or was_given:
        return cut
    return None if np.isclose(cut, values["contrast"].dropna().median(), rtol=1e-8) else cut


def _measurements(file: Table, values: pd.DataFrame) -> list[Measurement]:
    """A row whose contrast was emptied has no value, whatever else it holds."""
    column = file.find("confidence")
    confidences = file.numbers(column) if column else np.full(len(file), np.nan)
    texts = (_text(file, name) for name in ("method", "reason", "source"))
    measurements = []
    for contrast, colours, confidence, method, reason, source in zip(
        values["contrast"], values[COLOURS].to_numpy(), confidences, *texts, strict=True
    ):
        # Only the finder gives a confidence, and files did not always name their sources.
        source = source or ("" if np.isnan(confidence) else FINDER)
        if np.isnan(contrast):
            measurements.append(
                Measurement(np.nan, "", reason or "its value was removed", confidence, source)
            )
        else:
            measurements.append(Measurement(colours.reshape(2, 3), method.lower(), "", confidence, source))
    return measurements


def _text(file: Table, name: str) -> list[str]:
    column = file.find(name)
    return file.optional_text(column).tolist() if column else [""] * len(file)
