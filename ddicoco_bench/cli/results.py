"""The options and the output that the commands with a result share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ddicoco_bench.cli.options import PATH, Command, force_option, json_option
from ddicoco_bench.errors import InputError, some

if TYPE_CHECKING:
    from ddicoco_bench.reporting.views import Viewable


def output_options(command: Command) -> Command:
    form = click.option(
        "--format",
        "form",
        type=click.Choice(["text", "json", "markdown", "csv", "latex"], case_sensitive=False),
        help="What to print [default: text].",
    )
    details = click.option("--details", is_flag=True, help="Print every table, not only the main one.")
    report = click.option("--report", type=PATH, help="Also write a self-contained HTML report.")
    export = click.option(
        "--export",
        type=PATH,
        help="Also write figures (SVG, PDF) and tables (CSV, Markdown, LaTeX) to a folder.",
    )
    return details(json_option(form(report(export(force_option(command))))))


class Output:
    """Takes `output_options` out of a command's options, and then shows a result as they say."""

    def __init__(self, options: dict[str, Any]) -> None:
        as_json, form = options.pop("as_json"), options.pop("form")
        if as_json and form not in (None, "json"):
            raise click.UsageError("Give --json or --format, not both.")
        self.form = "json" if as_json else form or "text"
        self.details: bool = options.pop("details")
        self.report: Path | None = options.pop("report")
        self.export: Path | None = options.pop("export")
        self.force: bool = options.pop("force")

    def check_early(self) -> None:
        """For a command whose work is long: refuse a report's name before it, as well as after."""
        from ddicoco_bench.files.outputs import check_outputs
        from ddicoco_bench.reporting.report import REPORT

        check_outputs([(self.report, REPORT)], [], force=self.force)

    def show(self, result: Viewable) -> None:
        from ddicoco_bench.progress import tell

        if self.report or self.export:
            from ddicoco_bench.reporting.report import write_report

            write_report(result, self.report, export=self.export, force=self.force)
            tell(f"Wrote {' and '.join(str(path) for path in (self.report, self.export) if path)}.")
        if self.form in ("csv", "latex"):
            tell("\n".join(result.opening()))  # These have no place for it.
        text = (
            result.to_text(details=self.details)
            if self.form == "text"
            else getattr(result, f"to_{self.form}")()
        )
        click.echo(text.rstrip("\n"))
        if unmet := [each.text for each in getattr(result, "requirements", ()) if each.status != "met"]:
            raise InputError(f"These requirements are not met: {some(unmet)}.")
