"""A track's tables, in Markdown. Each has few enough columns to fit GitHub's page."""

from ddicoco_bench.errors import count
from ddicoco_bench.leaderboard.entry import SUBMISSIONS, Metadata
from ddicoco_bench.reporting.model_tables import TIE
from ddicoco_bench.reporting.results import ModelTable, Result
from ddicoco_bench.reporting.text_table import Cell, TextTable, markdown_table, markdown_text
from ddicoco_bench.reporting.wording import amount
from ddicoco_bench.scoring.metrics import AUC, SENSITIVITY, SPECIFICITY
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Group

METRICS = (AUC, SENSITIVITY, SPECIFICITY)


def track_tables(table: ModelTable, about: dict[str, Metadata]) -> str:
    ranked = [_ranked_link(table, folder, about[folder]) for folder in table.models]
    names = [markdown_text(about[folder].name) for folder in table.models]
    gaps = (markdown_table(_gap_table(table, key), names, stacked=True) for key in table.first.primary_gaps)
    return "\n\n".join([markdown_table(_overall_table(table), ranked, stacked=True), *gaps])


def _ranked_link(table: ModelTable, folder: str, metadata: Metadata) -> str:
    standing, result = table.standings[folder], table.models[folder]
    everyone, benchmark = result.groups[ALL], result.model.layout.benchmark
    mark = f"&nbsp;{TIE}" if standing.ties_best and len(table.models) > 1 else ""
    remarks = [count(result.runs, "run")]
    if metadata.ddi_seen == "unknown":
        remarks.append(f"may have seen {benchmark.built_in.source if benchmark.built_in else 'these images'}")
    if share := everyone.unanswered.value:
        remarks.append(f"{share:.1%} unanswered, taken as {metadata.unanswered}")
    if result.hard_answers:
        remarks.append(
            f"yes/no answers, which miss {amount(everyone.missed)} of {everyone.malignant:,} cancers"
        )
    link = f"[{markdown_text(metadata.name)}]({SUBMISSIONS}/{folder})"
    return f"{standing.rank}{mark} {link}<br><sub>{'; '.join(remarks)}</sub>"


def _overall_table(table: ModelTable) -> TextTable:
    cells = {folder: _overall_cells(result) for folder, result in table.models.items()}
    header = list(next(iter(cells.values())))
    return TextTable("Entry", header, [[folder, *own.values()] for folder, own in cells.items()])


def _overall_cells(result: Result) -> dict[str, object]:
    everyone = result.groups[ALL]
    cells: dict[str, object] = {"AUC": everyone.auc, "False alarms": _false_alarms(everyone)}
    if built_in := result.model.layout.benchmark.built_in:
        missed, melanomas = result.model.missed_among(built_in.melanomas)
        cells["Melanomas missed"] = f"{amount(missed)} of {melanomas:,}"
    if worst := result.worst_group:
        cells["Worst group's AUC"] = Cell.of(worst.auc, result.groups[worst.group].name)
    return cells


def _false_alarms(group: Group) -> Cell:
    counted, cleared = f"{amount(group.false_alarms)} of {group.benign:,}", group.specificity
    if cleared.low is None or cleared.high is None:
        return Cell(counted)
    return Cell(counted, (f"{1 - cleared.high:.0%}", f"{1 - cleared.low:.0%}"))


def _gap_table(table: ModelTable, key: str) -> TextTable:
    rows = [
        [folder, *(result.gaps_in(metric)[key] for metric in METRICS)]
        for folder, result in table.models.items()
    ]
    header = [f"Gap in {metric.name}" for metric in METRICS]
    return TextTable(table.first.gaps[key].name, header, rows)
