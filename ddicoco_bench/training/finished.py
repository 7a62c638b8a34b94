"""The trainer's folders, read back and scored. No torch is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.models.folders import RECORD_FILE
from ddicoco_bench.predictions.runs import read_predictions
from ddicoco_bench.predictions.tracks import TRACKS
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.training.record import read_run


@dataclass(frozen=True)
class FinishedRun:
    folder: Path
    timm_name: str
    departures: list[str]  # From the paper's chain.
    results: dict[str, Grades]  # Only of the tracks that are finished.


def read_runs(places: Sequence[Path], benchmark: Benchmark) -> tuple[list[FinishedRun], list[Path]]:
    """The runs on this benchmark in or just below the folders, and the folders of runs on others."""
    records = {
        path.resolve(): path
        for place in places
        for depth in ("", "*/")
        for path in place.glob(depth + RECORD_FILE)
    }
    if not records:
        raise InputError(f"There is no run of `ddicoco-bench baseline` (no {RECORD_FILE}) in {some(places)}.")
    runs, others = [], []
    fingerprints = {benchmark.fingerprint, benchmark.as_formerly_split().fingerprint}
    for folder in sorted(path.parent for path in records.values()):
        settings = read_run(folder).settings
        if settings.benchmark.table_sha256 not in fingerprints:
            others.append(folder)
            continue
        files = {track: folder / track / "predictions.csv" for track in TRACKS}
        scored = {
            t: Grades.of(read_predictions(file, benchmark, track=t, allow_missing=True))
            for t, file in files.items()
            if file.exists()
        }
        departures = {
            "random weights": settings.weights == "random",
            "no ISIC training": settings.init != "isic",
            "lesions faded in training": settings.fades_sha256,
            "classes balanced by group": settings.groups_sha256,
            "a linear probe": settings.probe,
            "not the paper's optimiser": settings.recipe.optimizer != "sgd" and not settings.probe,
            "a subset of ISIC": settings.isic and settings.isic.subset,
            "folds not finished": not all(result.complete for result in scored.values()),
        }
        finished = {track: result for track, result in scored.items() if result.complete}
        runs.append(
            FinishedRun(
                folder,
                settings.recipe.timm_name,
                [key for key in departures if departures[key]],
                finished,
            )
        )
    if not runs:
        raise InputError(
            f"{some(others)}: trained on another benchmark than {benchmark.name}. Name it with --benchmark."
        )
    return runs, others
