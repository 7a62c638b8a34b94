"""A data set's own tables, as a manifest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ddicoco_bench.benchmark.columns import (
    DIAGNOSIS_COLUMNS,
    LABEL_COLUMNS,
    find_tone_column,
    read_skin_tones,
)
from ddicoco_bench.benchmark.images import match_files
from ddicoco_bench.benchmark.manifest import PATH_COLUMNS, SCHEMA, read_manifest
from ddicoco_bench.benchmark.patients import find_patient_column, patient_names
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS, match_ids, stems
from ddicoco_bench.files.outputs import Kind
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.records import Record, read_record
from ddicoco_bench.files.table import UNKNOWNS, UNNAMED, Table, column_key
from ddicoco_bench.files.text import TEXT

MANIFEST = Kind.with_header("manifest", r"image_id,.*,schema")
_OUR_COLUMNS = ("image_id", "path", "label", "diagnosis", "skin_tone", "patient_id", "schema")


class TableLayout(Record):
    """See `layouts.toml`."""

    name: str = ""
    recognised_by: list[str] = []  # noqa: RUF012
    columns: dict[str, str] = {}  # noqa: RUF012
    class_columns: bool = False  # One 0/1 column for each diagnosis.
    malignant: list[str] = []  # noqa: RUF012
    benign: list[str] = []  # noqa: RUF012
    advice: str = "Name the labels with --label-column, or with --diagnosis-column and --malignant A,B,C"


class TableLayouts(Record):
    layouts: list[TableLayout]


@dataclass(frozen=True)
class Conversion:
    manifest: pd.DataFrame
    account: list[str]  # What was mapped, in sentences.


def convert(
    sources: Sequence[TableSource], chosen: Mapping[str, str | None], malignant: Sequence[str] = ()
) -> Conversion:
    """`chosen` names a column for some of the roles id, path, label, diagnosis, skin_tone and patient."""
    layouts = read_record(Path(__file__).with_name("layouts.toml"), TableLayouts, 1).layouts
    named = {role: column for role, column in chosen.items() if column}
    expected = [*ID_COLUMNS, *named.values(), *(name for each in layouts for name in each.recognised_by)]
    tables = [read_table(source, expected) for source in sources]
    layout = next((each for each in layouts if any(_has_layout(t, each) for t in tables)), TableLayout())
    tables.sort(key=lambda table: not _has_layout(table, layout))
    id_names = [named["id"]] if "id" in named else [layout.columns.get("id", "image_id"), *ID_COLUMNS]
    table = _joined(tables, id_names)
    roles = _roles(table, layout, named, id_names)

    manifest = pd.DataFrame({"image_id": stems(table.text(roles["id"]))})
    if "path" in roles:
        manifest["path"] = table.text(roles["path"])
    diagnoses = _diagnoses(table, layout, roles)
    manifest["label"], label_account = _labels(table, layout, roles, diagnoses, malignant)
    if diagnoses is not None:
        manifest["diagnosis"] = diagnoses
    if "skin_tone" in roles:
        manifest["skin_tone"] = read_skin_tones(table, roles["skin_tone"])
    if "patient" in roles:
        is_known = patient_names(table, roles["patient"]) != ""
        manifest["patient_id"] = table.text(roles["patient"]).where(is_known, "")
    table.raise_faults()

    others = _other_columns(table, layout, roles)
    manifest = pd.concat([manifest, others], axis=1).assign(schema=SCHEMA)
    read_manifest(Table(table.name, manifest, table.unit))  # What is written must open.
    account = [
        f"Read {table.name}{f' as {layout.name}' if layout.name else ''}: {count(len(table), 'image')}.",
        f"Mapped {', '.join(f'{column!r} to {role}' for role, column in roles.items())}.",
        label_account,
        *_lacking(manifest),
        *([f"Kept for --by: {', '.join(others.columns)}."] if len(others.columns) else []),
    ]
    return Conversion(manifest.reset_index(drop=True), account)


def with_images(conversion: Conversion, images: Path, folder: Path) -> Conversion:
    """Only the rows whose image is below `images`, each with its path from the manifest's `folder`."""
    if not images.is_dir():
        raise InputError(f"{images} is not a folder.")
    manifest = conversion.manifest.drop(columns="path", errors="ignore")
    files = match_files(manifest["image_id"], images)
    if not any(files):
        raise InputError(f"{images} holds none of the table's images, such as {manifest['image_id'][0]!r}.")
    manifest.insert(
        1, "path", [file and Path(os.path.relpath(file.path, folder)).as_posix() for file in files]
    )
    absent = manifest["image_id"][manifest["path"].isna()]
    note = f"Left out {count(len(absent), 'row')} with no image in {images}: {some(absent)}."
    return Conversion(
        manifest.dropna(subset="path"), [*conversion.account, note] if len(absent) else conversion.account
    )


def _has_layout(table: Table, layout: TableLayout) -> bool:
    return all(map(table.find, layout.recognised_by))


def _joined(tables: Sequence[Table], id_names: list[str]) -> Table:
    """The first table's rows, with the further columns of the others."""
    first, *others = tables
    advice = "Name it with --id-column."
    ids, cells = first.text(first.require(*id_names, advice=advice)), first.cells
    for other in others:
        id_column = other.require(*id_names, advice=advice)
        other.flag(other.text(id_column).duplicated(keep=False), "a repeated id", id_column)
        rows = match_ids(ids, other.text(id_column))
        first.flag(rows < 0, f"an id that {other.name} lacks", first.require(*id_names))
        other.raise_faults()
        first.raise_faults()
        new = other.cells.drop(columns=[id_column, *other.find_all(*cells.columns)])
        cells = pd.concat([cells, new.iloc[rows].set_axis(cells.index)], axis=1)
    return Table(first.name, cells, first.unit)


def _roles(
    table: Table, layout: TableLayout, named: Mapping[str, str], id_names: list[str]
) -> dict[str, str]:
    """Each role's column: the user's choice, or else the layout's, or else one of the usual name."""
    roles = {role: found for role, name in layout.columns.items() if (found := table.find(name))}
    roles |= {role: table.require(name) for role, name in named.items()} | {"id": table.require(*id_names)}
    usual = {
        "path": table.find(*PATH_COLUMNS),
        "label": table.find(*LABEL_COLUMNS),
        "diagnosis": table.find(*DIAGNOSIS_COLUMNS),
        "skin_tone": find_tone_column(table),
        "patient": find_patient_column(table, set(roles.values())),
    }
    for role, column in usual.items():
        if column and (role == "path" or column not in roles.values()):
            roles.setdefault(role, column)
    return roles


def _diagnoses(table: Table, layout: TableLayout, roles: Mapping[str, str]) -> pd.Series | None:
    if "diagnosis" in roles:
        names = table.optional_text(roles["diagnosis"])
        return names.mask(names.str.lower().isin(UNKNOWNS), "")
    if not layout.class_columns:
        return None
    classes = np.array([*layout.malignant, *layout.benign])
    marks = np.array([table.answers(table.require(name)) for name in classes])
    table.flag(marks.sum(axis=0) != 1, "not exactly one class marked 1", roles["id"])
    return pd.Series(classes[marks.argmax(axis=0)], table.cells.index, TEXT)


def _labels(
    table: Table,
    layout: TableLayout,
    roles: Mapping[str, str],
    diagnoses: pd.Series | None,
    chosen: Sequence[str],
) -> tuple[np.ndarray, str]:
    """1 and 0, and a sentence on which values became which."""
    own = table.optional_text(roles["label"]) if "label" in roles else None
    if not (options := [cells for cells in (own, diagnoses) if cells is not None]):
        raise InputError(f"{table.name} has no labels; it has {some(table.cells.columns)}. {layout.advice}.")
    sides = {name.lower(): 1 for name in layout.malignant} | {name.lower(): 0 for name in layout.benign}
    if chosen:
        wanted = {name.lower() for name in chosen}
        cells = max(reversed(options), key=lambda cells: len(wanted & set(cells.str.lower())))
        if absent := sorted(wanted - set(cells.str.lower()) - set(sides)):
            raise InputError(f"{table.name} has no {some(absent)}, only {some(sorted(set(cells) - {''}))}.")
        labels = cells.str.lower().isin(wanted).to_numpy(float)
    else:
        cells = options[0]
        plain = Table(table.name, cells.to_frame("label")).answers("label")
        labels = np.where(np.isnan(plain), cells.str.lower().map(sides).to_numpy(float), plain)
        if len(unsure := cells[np.isnan(labels) & (cells != "")].unique()):
            advice = layout.advice if layout.name else "List those that are with --malignant A,B,C"
            raise InputError(
                f"{table.name}: it is not clear which are malignant of {some(unsure)}. {advice}."
            )
    table.flag(cells == "", "no label or diagnosis", roles["id"])
    ones, zeros = (some(sorted(cells[labels == side].unique())) or "none" for side in (1, 0))
    malignant = int(np.sum(labels == 1))
    account = f"Malignant ({malignant:,}): {ones}. Benign ({len(labels) - malignant:,}): {zeros}."
    return (labels == 1).astype(np.int64), account


def _other_columns(table: Table, layout: TableLayout, roles: Mapping[str, str]) -> pd.DataFrame:
    classes = [*layout.malignant, *layout.benign, "UNK"] if layout.class_columns else []
    others = table.cells.drop(columns=[*roles.values(), *table.find_all(UNNAMED, "schema", *classes)])
    ours = set(map(column_key, _OUR_COLUMNS))
    return others.rename(columns=lambda name: f"source_{name}" if column_key(name) in ours else name)


def _lacking(manifest: pd.DataFrame) -> list[str]:
    sentences = []
    for column, name, option in (
        ("skin_tone", "skin tone", "skin-tone"),
        ("patient_id", "patient", "patient"),
    ):
        if column not in manifest:
            sentences.append(f"No column gives the {name}. If there is one, name it with --{option}-column.")
        elif unknown := int((manifest[column] == "").sum()):
            sentences.append(f"The {name} is unknown for {count(unknown, 'image')}.")
    return sentences
