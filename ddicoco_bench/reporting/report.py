"""The HTML report: one file, with nothing loaded from outside and no patient's image."""

import os
from base64 import b64encode
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.reporting.exports import write_exports
from ddicoco_bench.reporting.figures import result_figures
from ddicoco_bench.reporting.results import Result
from ddicoco_bench.reporting.style import figure_bytes
from ddicoco_bench.reporting.tables import result_tables
from ddicoco_bench.reporting.templating import render
from ddicoco_bench.reporting.wording import heading, sources_text


def write_report(
    result: Result, path: str | os.PathLike[str] | None, *, export: str | os.PathLike[str] | None = None
) -> None:
    """Write the report to `path`, and its figures and tables as separate files into the folder `export`."""
    figures, tables = result_figures(result), result_tables(result)
    if path is not None:
        page = render(
            __package__,
            "report.html",
            result=result,
            heading=heading(result),
            sources=sources_text(result.sources, result.notes),
            files=[Path(source.name).name for source in result.sources],
            tables=tables,
            figures={
                name: b64encode(figure_bytes(figure, "svg")).decode() for name, figure in figures.items()
            },
            version=version("ddicoco-bench"),
        )
        write_file(Path(path), page)
    if export is not None:
        context = (
            f"{heading(result)}.{' Synthetic.' * result.synthetic}{' Incomplete.' * (not result.complete)}"
        )
        captioned = {name: replace(table, note=f"{context} {table.note}") for name, table in tables.items()}
        write_exports(Path(export), figures, captioned, _numbers(result))


def _numbers(result: Result) -> dict[str, pd.DataFrame]:
    rows = {
        "groups": [{"group": key, **asdict(group)} for key, group in result.groups.items()],
        "gaps": [{"gap": key, **asdict(gap)} for key, gap in result.gaps.items()],
        "diagnoses": [asdict(diagnosis) for diagnosis in result.details.diagnoses],
    }
    context = {key: getattr(result, key) for key in ("benchmark", "track", "runs", "complete", "synthetic")}
    return {name: pd.json_normalize(rows[name], sep="_").assign(**context) for name in rows if rows[name]}
