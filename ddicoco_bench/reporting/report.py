"""The HTML report: one file, with nothing loaded from outside and no patient's image."""

from base64 import b64encode
from pathlib import Path

from ddicoco_bench.errors import InputError, kind
from ddicoco_bench.files.atomic import write_file
from ddicoco_bench.files.outputs import Kind, check_outputs, signature
from ddicoco_bench.files.paths import PathLike, optional_path
from ddicoco_bench.reporting import pages
from ddicoco_bench.reporting.agreement import Agreement
from ddicoco_bench.reporting.charts import Panel, draw, mark_provisional
from ddicoco_bench.reporting.exports import Export, export_files, write_exports
from ddicoco_bench.reporting.intervention import Intervention
from ddicoco_bench.reporting.results import Comparison, ModelTable, Result
from ddicoco_bench.reporting.style import figure_bytes
from ddicoco_bench.reporting.templating import render
from ddicoco_bench.reporting.views import Viewable
from ddicoco_bench.version import __version__

REPORT = Kind("report", f"{signature('report')}|<title>Contrast and skin-tone audit: ")


def write_report(
    result: Viewable,
    path: PathLike | None,
    *,
    export: PathLike | None = None,
    force: bool = False,
) -> None:
    """Write any result's report to `path`, and its figures and tables as files into the folder `export`.

    An earlier report is replaced, and so is the whole of an earlier export. Any other file is replaced only
    with `force`.

    >>> result = score("ddicoco-demo/predictions.csv", benchmark="ddicoco-demo", name="Drawn model")
    >>> write_report(result, "report.html", export="figures")
    """
    page = _page_of(result)
    file, folder = optional_path(path, "path"), optional_path(export, "export")
    exports = [] if folder is None else _exports(result, page, folder)
    check_outputs(
        [(file, REPORT), *((each.path, each.kind) for each in exports)], result.inputs(), force=force
    )
    if file is not None:
        tables = result.tables()
        present = {*tables, *page.charts}
        html = render(
            __package__,
            "report.html",
            result=result,
            page=page,
            tables=tables,
            sections=[
                section for section in page.sections if section.answers or present & set(section.parts)
            ],
            image=_image_address,
            generator=signature(REPORT.name),
            version=__version__,
        )
        write_file(file, html)
    if folder is not None:
        write_exports(folder, exports)


def _page_of(result: object) -> pages.Page:
    match result:
        case Result():
            return pages.result_page(result)
        case Comparison():
            return pages.comparison_page(result)
        case ModelTable():
            return pages.models_page(result)
        case Intervention():
            return pages.intervention_page(result)
        case Agreement():
            return pages.agreement_page(result)
    raise InputError(
        f"A report is of what score, compare, table, intervene or agreement returns, not {kind(result)}."
    )


def _image_address(panel: Panel) -> str:
    return "data:image/svg+xml;base64," + b64encode(figure_bytes(draw([panel]), "svg")).decode()


def _exports(result: Viewable, page: pages.Page, folder: Path) -> list[Export]:
    context, figures = result.context(), {name: draw(chart.panels) for name, chart in page.charts.items()}
    for figure in figures.values():
        mark_provisional(figure, context)
    tables = {name: result.captioned(table) for name, table in result.tables().items()}
    frames = {name: f.assign(**context) for name, f in result.frames().items() if len(f)}  # type: ignore[arg-type]
    return export_files(folder, figures, tables, frames)
