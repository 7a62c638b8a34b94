"""Which points file and which contrast file belong to a folder of images.

A points file knows images only by name, and two folders can use one name for different photographs. So a
hidden note beside the file lists the folders that it serves, and a folder joins them only if no name clashes.
"""

import glob
import os
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

import pandas as pd
import tomli_w

from ddicoco_bench.contrast.point_colour import fits
from ddicoco_bench.contrast.points import open_points, read_labels
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.ids import ID_COLUMNS, id_keys, match_ids
from ddicoco_bench.files.images import StoredFile, list_files
from ddicoco_bench.files.reading import read_table
from ddicoco_bench.files.records import Record, read_record
from ddicoco_bench.files.text import TEXT

SCHEMA = 1
SAMPLE = 10  # Photographs that are decoded to recognise a points file.


class Note(Record):
    folders: dict[
        str, str
    ]  # Each folder's contrast file. Paths start from the note, so all can move together.


@dataclass(frozen=True)
class Claim:
    """A folder's use of a points file."""

    folder: Path
    images: dict[str, StoredFile]
    points: Path
    number: int = 1  # Lower numbers are other folders', among contrast files too.

    @property
    def is_noted(self) -> bool:
        return self.folder.resolve() in self._noted

    def is_safe(self) -> bool:
        """Whether no name in the file can mean a photograph of another folder."""
        if self.is_noted or not self.points.exists():
            return True
        return not self._has_clashing_name() and self._has_our_colours()

    def record(self, contrast: Path | None) -> Path:
        """Note the claim, and give the folder's contrast file: this one, or else one of its own."""
        contrast = contrast or self._own_contrast_file()
        home = self.points.parent.resolve()
        paths = self._noted | {self.folder.resolve(): contrast.resolve()}
        folders = {_relative(folder, home): _relative(file, home) for folder, file in paths.items()}
        write_file(_note_of(self.points), tomli_w.dumps({"schema": SCHEMA, "folders": folders}))
        return contrast

    @cached_property
    def namesakes(self) -> dict[str, list[StoredFile]]:
        """For each of our images, the files of that name in the other folders that the file serves."""
        others = [folder for folder in self._noted if folder != self.folder.resolve() and folder.exists()]
        theirs = [file for folder in others for file in list_files(folder)]
        our_names = dict(zip(_keys(list(self.images)), self.images, strict=True))
        namesakes: dict[str, list[StoredFile]] = {}
        for key, file in zip(_keys([file.name for file in theirs]), theirs, strict=True):
            if key in our_names:
                namesakes.setdefault(our_names[key], []).append(file)
        return namesakes

    @cached_property
    def _noted(self) -> dict[Path, Path]:
        """A points file that is gone serves no folder."""
        note = _note_of(self.points)
        return _read_note(note) if note.exists() and self.points.exists() else {}

    def _has_clashing_name(self) -> bool:
        """A copy of the same photograph is no clash."""
        return any(
            self.images[name].digest() not in map(StoredFile.digest, files)
            for name, files in self.namesakes.items()
        )

    def _has_our_colours(self) -> bool:
        """The file may be from a folder that is not noted. A few replaced photographs are no sign of it."""
        labels, _ = read_labels(open_points(self.points))
        sample = [name for name in self.images if name in labels and labels[name].points][:SAMPLE]
        fitting = sum(fits(labels[name], self.images[name]) for name in sample)
        return fitting >= len(sample) / 2

    def _own_contrast_file(self) -> Path:
        """The one that any labeller's note gives this folder, or else the first that no other folder has."""
        home = self.points.parent
        notes = [
            _read_note(note) for note in sorted(home.glob(".*.folders")) if note != _note_of(self.points)
        ]
        notes.insert(0, self._noted)
        for note in notes:
            if own := note.get(self.folder.resolve()):
                return Path(_relative(own, Path.cwd()))
        taken = {file for note in notes for file in note.values()}
        files = (_numbered(home / "contrast.csv", number) for number in count(self.number))
        return next(file for file in files if not (file.resolve() in taken or self._lists_other_images(file)))

    def _lists_other_images(self, contrast: Path) -> bool:
        if not contrast.exists():
            return False
        try:
            table = read_table(contrast, ID_COLUMNS)
            names = table.text(table.require(*ID_COLUMNS))
        except InputError:
            return True
        return bool((match_ids(names, pd.Series(list(self.images), dtype=TEXT)) < 0).any())


def claim_file(folder: Path, images: dict[str, StoredFile], points: Path) -> Claim:
    if not (claim := Claim(folder, images, points)).is_safe():
        raise InputError(
            f"{points} is for other photographs, which have the same names as those in {folder}. "
            "Give another --out, or none."
        )
    return claim


def claim_first_safe(folder: Path, images: dict[str, StoredFile], usual: Path) -> Claim:
    """The file that this folder has used, or else the first safe one of `usual` and its numbered names."""
    existing = [usual, *sorted(usual.parent.glob(f"{glob.escape(usual.stem)}.[0-9]*{usual.suffix}"))]
    for file in existing:
        if (claim := Claim(folder, images, file)).is_noted:
            return claim
    claims = (Claim(folder, images, _numbered(usual, number), number) for number in count(1))
    return next(filter(Claim.is_safe, claims))


def _numbered(first: Path, number: int) -> Path:
    """`a.csv`, `a.2.csv` and so on. No labeller's name in a file's name has a dot."""
    return first if number == 1 else first.with_stem(f"{first.stem}.{number}")


def _note_of(points: Path) -> Path:
    return points.with_name(f".{points.name}.folders")


def _read_note(note: Path) -> dict[Path, Path]:
    folders = read_record(note, Note, SCHEMA).folders
    return {(note.parent / key).resolve(): (note.parent / file).resolve() for key, file in folders.items()}


def _relative(path: Path, start: Path) -> str:
    """Windows has no way from one drive to another."""
    return os.path.relpath(path, start) if path.drive == start.drive else str(path)


def _keys(names: list[str]) -> pd.Series:
    return id_keys(pd.Series(names, dtype=TEXT))
