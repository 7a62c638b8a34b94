"""A labeller's points file, kept in step with the disk."""

from pathlib import Path

from ddicoco_bench.contrast.points import COLUMNS, Label, open_points, person, points_table, read_labels
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.images import StoredFile
from ddicoco_bench.files.writing import csv_text


class PointsStore:
    def __init__(self, path: Path, labeller: str) -> None:
        self.path, self.labeller = path, labeller
        self.labels: dict[str, Label] = {}
        self._stamp: str | None = None
        # The last image changed, and the others as text, so that a click does not format the whole file.
        self._latest: str | None = None
        self._other_rows = ""
        self.refresh()

    def refresh(self) -> None:
        """Take in any edit that was made to the file, so that the next save keeps it."""
        if (stamp := StoredFile(self.path).stamp) == self._stamp:
            return
        self.labels = self._read() if self.path.exists() else {}
        self._stamp, self._latest = stamp, None

    def save(self, name: str, label: Label) -> None:
        if name == self._latest:
            others = self._other_rows
        elif name in self.labels or self._latest is None:
            others = self._rows({key: value for key, value in self.labels.items() if key != name})
        else:
            others = self._other_rows + self._rows({self._latest: self.labels[self._latest]})
        # The disk comes first, so that the page never shows a point that was not saved.
        if rows := others + self._rows({name: label}):
            write_file(self.path, f"{','.join(COLUMNS)}\n{rows}")
        else:
            self.path.unlink(missing_ok=True)
        self.labels[name], self._latest, self._other_rows = label, name, others
        self._stamp = StoredFile(self.path).stamp

    def _read(self) -> dict[str, Label]:
        file = open_points(self.path)
        # The file is rewritten at each click, which would drop anything else in it.
        if list(file.cells.columns) != COLUMNS:
            raise InputError(
                f"{self.path} has other columns than `label` writes. Mend it, or give another --out."
            )
        labels, theirs = read_labels(file)
        if theirs and person(theirs) != person(self.labeller):
            raise InputError(
                f"{self.path} is the work of {theirs!r}, not {self.labeller!r}. Give another --out."
            )
        self.labeller = theirs or self.labeller  # The file keeps one spelling.
        return labels

    def _rows(self, labels: dict[str, Label]) -> str:
        return csv_text(points_table(labels, self.labeller)).partition("\n")[2]
