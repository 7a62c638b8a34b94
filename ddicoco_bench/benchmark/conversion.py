"""A data set's own tables, as a manifest."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ddicoco_bench.benchmark.columns import (
    DIAGNOSIS_COLUMNS,
    LABEL_COLUMNS,
    find_tone_column,
    read_own_tones,
    read_skin_tones,
)
from ddicoco_bench.benchmark.images import match_files
from ddicoco_bench.benchmark.manifest import PATH_COLUMNS, SCHEMA, read_manifest
from ddicoco_bench.benchmark.patients import find_patient_column, patient_names
from ddicoco_bench.benchmark.source_labels import one_hot_columns, read_diagnoses, read_source_labels
from ddicoco_bench.benchmark.vocabulary import Chosen
from ddicoco_bench.errors import InputError, count, some
from ddicoco_bench.files.ids import ID_COLUMNS, match_ids, stems
from ddicoco_bench.files.outputs import Kind
from ddicoco_bench.files.reading import TableSource, read_table
from ddicoco_bench.files.records import Record, read_record
from ddicoco_bench.files.table import UNNAMED, Table, column_key

MANIFEST = Kind.with_header("manifest", r"image_id,.*,schema")
_OUR_COLUMNS = ("image_id", "path", "label", "diagnosis", "skin_tone", "patient_id", "schema")
_MILK10K_TONES = "skin_tone_class"  # Its values look like Fitzpatrick's, and run the other way.


class TableLayout(Record):
    """See `layouts.toml`."""

    name: str = ""
    recognised_by: list[str] = []  # noqa: RUF012
    columns: dict[str, str] = {}  # noqa: RUF012
    advice: str = ""  # For when its labels cannot be read.


class TableLayouts(Record):
    layouts: list[TableLayout]


@dataclass(frozen=True)
class Conversion:
    manifest: pd.DataFrame
    account: list[str]  # What was mapped, in sentences.


def convert(
    sources: Sequence[TableSource],
    chosen: Mapping[str, str | None],
    malignant: Chosen = None,
    tone_ends: tuple[Sequence[str], Sequence[str]] = ((), ()),
) -> Conversion:
    """`chosen` names a column for some of the roles id, path, label, diagnosis, skin_tone and patient.

    `tone_ends` are the lighter and the darker values of a scale that is not Fitzpatrick's.
    """
    layouts = read_record(Path(__file__).with_name("layouts.toml"), TableLayouts, 1).layouts
    named = {role: column for role, column in chosen.items() if column}
    expected = [*ID_COLUMNS, *named.values(), *(name for each in layouts for name in each.recognised_by)]
    tables = [read_table(source, expected) for source in sources]
    layout = next((each for each in layouts if any(_has_layout(t, each) for t in tables)), TableLayout())
    id_names = [named["id"]] if "id" in named else [layout.columns.get("id", "image_id"), *ID_COLUMNS]

    def precedence(table: Table) -> tuple[bool, ...]:
        """The rows are those of a table of images, and of a known one if there are several."""
        is_known = any(_has_layout(table, each) for each in layouts)
        return bool(table.find(*id_names)), is_known, _has_layout(table, layout)

    tables.sort(key=precedence, reverse=True)
    table = _joined(tables, id_names)
    roles = _roles(table, layout, named, id_names)

    manifest = pd.DataFrame({"image_id": stems(table.text(roles["id"]))})
    if "path" in roles:
        manifest["path"] = table.text(roles["path"])
    classes = one_hot_columns(table, roles, malignant)
    diagnoses = read_diagnoses(table, roles, classes)
    try:
        manifest["label"], label_account = read_source_labels(table, roles.get("label"), diagnoses, malignant)
    except InputError as error:
        raise InputError(f"{error}\n{layout.advice}".rstrip()) from error
    if diagnoses is not None:
        manifest["diagnosis"] = diagnoses
    if "skin_tone" in roles or any(tone_ends):
        manifest["skin_tone"] = _skin_tones(table, roles.get("skin_tone"), tone_ends)
    if "patient" in roles:
        is_known = patient_names(table, roles["patient"]) != ""
        manifest["patient_id"] = table.text(roles["patient"]).where(is_known, "")
    table.raise_faults()

    others = _other_columns(table, [*classes, *(roles[role] for role in roles if role != "subtype")])
    manifest = pd.concat([manifest, others], axis=1).dropna(subset="label").astype({"label": int})
    manifest = manifest.assign(schema=SCHEMA)
    read_manifest(Table(table.name, manifest, table.unit))  # What is written must open.
    account = [
        f"Read {table.name}{f' as {layout.name}' if layout.name else ''}: {count(len(table), 'image')}.",
        f"Mapped {', '.join(f'{column!r} to {role}' for role, column in roles.items())}.",
        *label_account,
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
    if "path" in conversion.manifest:  # The files may be named otherwise than the ids, as SCIN's are.
        by_path = match_files(conversion.manifest["path"], images)
        files = by_path if by_path.count(None) <= files.count(None) else files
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
    """The first table's rows, with the further columns of the others, by image or else by a shared column."""
    joined, *others = tables
    advice = "Name it with --id-column."
    own_ids = joined.require(*id_names, advice=advice)
    for other in others:
        shared = [] if other.find(*id_names) else other.find_all(*joined.cells.columns)[:1]
        key = other.require(*id_names, *shared, advice=advice)
        ours = joined.require(key) if shared else own_ids
        other.flag(other.text(key).duplicated(keep=False), f"a repeated {key}", key)
        rows = match_ids(joined.text(ours), other.text(key))
        joined.flag(rows < 0, f"an id that {other.name} lacks", ours)
        other.raise_faults()
        joined.raise_faults()
        new = other.cells.drop(columns=[key, *other.find_all(*joined.cells.columns)])
        cells = pd.concat([joined.cells, new.iloc[rows].set_axis(joined.cells.index)], axis=1)
        joined = Table(joined.name, cells, joined.unit)
    return joined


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


def _skin_tones(table: Table, column: str | None, ends: tuple[Sequence[str], Sequence[str]]) -> pd.Series:
    if column is None:
        raise InputError("--lighter and --darker are values of a column. Name it with --skin-tone-column.")
    if any(ends):
        return read_own_tones(table, column, *ends)
    if column == table.find(_MILK10K_TONES):
        raise InputError(
            f"{column} is MILK10k's own scale, on which 0 is the darkest. Pass --lighter 4,5 --darker 0,1,2"
        )
    return read_skin_tones(table, column)


def _other_columns(table: Table, used: list[str]) -> pd.DataFrame:
    others = table.cells.drop(columns=[*used, *table.find_all(UNNAMED, "schema")])
    others = pd.DataFrame(
        {name: table.text(name) for name in map(table.require, others.columns)}, others.index
    )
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
