"""Several models as tables of text. The leaderboard shows the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from ddicoco_bench.errors import some
from ddicoco_bench.reporting.tables import errors_cell
from ddicoco_bench.reporting.text_table import Cell, TextTable
from ddicoco_bench.reporting.wording import adjective, p_text, sentence, thresholds_text, value_text
from ddicoco_bench.scoring.columns import Picked
from ddicoco_bench.scoring.comparison import TwoModels
from ddicoco_bench.scoring.metrics import AUC, CONCERNS, PRIMARY_CONCERNS, SENSITIVITY, SPECIFICITY, Metric
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.ranking import RankedModels
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Difference, Interval

TIE = "≈"
_PAIR_HEADER = ["A", "B", "A - B (95% interval)", "p"]


@dataclass(frozen=True)
class ForestColumn:
    title: str
    axis: str
    reference: float
    intervals: list[Interval]  # One a model.
    hollow: list[str]  # The models that a test of this very figure sets below the best.


def forest_columns(ranking: RankedModels) -> list[ForestColumn]:
    results, first = ranking.models.values(), ranking.first
    below = [name for name, standing in ranking.standings.items() if not standing.ties_best]
    overall = ForestColumn("All images", "AUC", 0.5, [result.groups[ALL].auc for result in results], below)
    return [overall] + [
        ForestColumn(title, first.factors[key].difference, 0, [r.gaps_in(metric)[key] for r in results], [])
        for title, (metric, key) in _gap_columns(first, PRIMARY_CONCERNS).items()
    ]


def summary_table(models: Mapping[str, Grades]) -> TextTable:
    rows = []
    for name, result in models.items():
        everyone = result.groups[ALL]
        errors = (errors_cell(result, metric, everyone) for metric in (SENSITIVITY, SPECIFICITY))
        rows.append([name, str(result.runs), *errors, everyone.auc])
    return TextTable(
        "Model", ["Runs", "Missed", "False alarms", "AUC (95% interval)"], rows, thresholds_text(models)
    )


def picked_table(
    ranking: RankedModels, picked: Mapping[str, Mapping[str, Picked]], *, deviation: bool
) -> TextTable:
    def cell(own: Picked) -> Cell:
        if not deviation:
            return Cell.of(own.estimate)
        if own.mean is None:
            return Cell("n/a", reason=own.estimate.reason or "a run has too few images")
        mean = format(own.mean, own.estimate.number_format)
        return Cell(mean if own.deviation is None else f"{mean} ± {own.deviation:.3f}")

    header = [sentence(own.title) for own in next(iter(picked.values())).values()]
    rows = [[name, *map(cell, row.values())] for name, row in picked.items()]
    spread = "The mean and standard deviation over runs, which leaves out the choice of images."
    return TextTable(
        "Model",
        header,
        rows,
        f"{spread if deviation else 'Brackets hold 95% intervals.'} {thresholds_text(ranking.models)}",
    )


def comparison_tables(comparison: TwoModels) -> dict[str, TextTable]:
    a, b = comparison.results
    tables = {}
    for metric in CONCERNS:
        rows = [
            _pair_row(a.groups[key].name, metric.of(a.groups[key]), metric.of(b.groups[key]), change)
            for key, change in comparison.changes[metric.key].items()
        ]
        name = "groups" if metric is AUC else f"{metric.key}_groups"
        tables[name] = TextTable(sentence(metric.name), _PAIR_HEADER, rows)
        rows = [
            _pair_row(change.name, a.gaps_in(metric)[key], b.gaps_in(metric)[key], change)
            for key, change in comparison.gaps_in(metric).items()
            if metric is AUC or change.p_holm is not None
        ]
        note = "These p-values are not adjusted; the answers adjust each pair of primary gaps."
        tables[f"{metric.key}_gaps"] = TextTable(f"Gap in {metric.name}", _PAIR_HEADER, rows, note)
    return {name: table for name, table in tables.items() if table.rows}


def _pair_row(name: str, a: Interval, b: Interval, change: Difference) -> list[str | Interval]:
    return [name, value_text(a), value_text(b), change, p_text(change.p)]


def ranking_tables(ranking: RankedModels) -> dict[str, TextTable]:
    tables = {
        "models": _models_table(ranking),
        "specificity_gaps": _specificity_table(ranking),
        "error_differences": _overall_differences(ranking),
        "differences": _gap_differences(ranking, PRIMARY_CONCERNS, AUC),
        "specificity_differences": _gap_differences(ranking, [SPECIFICITY]),
    }
    for number, (key, factor) in enumerate(ranking.first.factors.items()):
        if factor.any_difference:
            tables[f"by_{number}"] = _factor_table(ranking, key)
    return {name: table for name, table in tables.items() if table.rows and table.header}


def _models_table(ranking: RankedModels) -> TextTable:
    first, rows = ranking.first, []
    gaps = _gap_columns(first, PRIMARY_CONCERNS)
    for name, result in ranking.models.items():
        everyone, worst = result.groups[ALL], result.worst_group
        rows.append(
            [
                f"{name} {TIE}" if ranking.standings[name].ties_best and len(ranking.models) > 1 else name,
                str(result.runs),
                everyone.auc,
                errors_cell(result, SENSITIVITY, everyone),
                *([Cell.of(worst.auc, result.groups[worst.group].name)] if worst else []),
                *(result.gaps_in(metric)[key] for metric, key in gaps.values()),
            ]
        )
    header = ["Runs", "AUC", "Missed cancers", *(["Worst group's AUC"] if first.worst_group else []), *gaps]
    notes = ["Brackets hold 95% intervals.", thresholds_text(ranking.models)]
    if len(ranking.models) > 1:
        notes.append(f"{TIE} marks the highest AUC, and those that a paired test cannot tell from it.")
    if first.worst_group:
        notes.append("The worst group is the lowest of the groups by contrast and by skin tone.")
    if first.worst_group and (unscored := first.worst_group.unscored):
        notes.append(
            f"Too small to score, and perhaps worse: {some(first.groups[k].name for k in unscored)}."
        )
    notes += [f"{first.gaps[key].name}." for key in first.primary_gaps]
    return TextTable("Model", header, rows, " ".join(notes))


def _specificity_table(ranking: RankedModels) -> TextTable:
    gaps = _gap_columns(ranking.first, [SPECIFICITY])
    rows = [
        [
            name,
            errors_cell(result, SPECIFICITY, result.groups[ALL]),
            result.groups[ALL].specificity,
            *(result.specificity_gaps[key] for _, key in gaps.values()),
        ]
        for name, result in ranking.models.items()
    ]
    return TextTable(
        "Model", ["False alarms", "Specificity", *gaps], rows, "Lower specificity is more false alarms."
    )


def _factor_table(ranking: RankedModels, factor: str) -> TextTable:
    """A row for each level and model, so that many levels make it longer and not wider."""
    levels = {
        key: gap for key, gap in ranking.first.gaps.items() if gap.factor == factor and gap.kind == "level"
    }
    rows = []
    for (key, level), (name, result) in product(levels.items(), ranking.models.items()):
        gaps = [result.gaps_in(metric)[key] for metric in CONCERNS]
        if any(gap.p is not None for gap in gaps):
            rows.append([f"{level.name}: {name}", *gaps])
    note = f"Exploratory: each level of {factor} minus the largest. Levels that are too small are left out."
    return TextTable(f"By {factor}", [f"Gap in {metric.name}" for metric in CONCERNS], rows, note)


def _overall_differences(ranking: RankedModels) -> TextTable:
    metrics = [metric for metric in CONCERNS if metric.words.errors]
    changes = {name: [paired.change_in(m) for m in metrics] for name, paired in ranking.differences.items()}
    return _differences_table(ranking, [sentence(metric.name) for metric in metrics], changes)


def _gap_differences(ranking: RankedModels, metrics: Sequence[Metric], *overall: Metric) -> TextTable:
    gaps = _gap_columns(ranking.first, metrics)
    changes = {
        name: [
            *map(paired.change_in, overall),
            *(paired.gaps_in(metric)[key] for metric, key in gaps.values()),
        ]
        for name, paired in ranking.differences.items()
    }
    return _differences_table(ranking, [*(metric.name for metric in overall), *gaps], changes)


def _differences_table(
    ranking: RankedModels, header: list[str], changes: Mapping[str, Sequence[Difference]]
) -> TextTable:
    rows = [
        [name, *(Cell.of(each, "" if each.p_holm is None else f"p {p_text(each.p_holm)}") for each in own)]
        for name, own in changes.items()
    ]
    note = (
        f"Each model minus {ranking.reference}, paired on the same images. Each p is Holm-adjusted over the "
        "models; the intervals are not."
    )
    return TextTable("Difference", header, rows, note)


def _gap_columns(result: Grades, metrics: Sequence[Metric]) -> dict[str, tuple[Metric, str]]:
    return {
        sentence(f"{adjective(result.factors[key])} gap in {metric.name}"): (metric, key)
        for metric in metrics
        for key in result.primary_gaps
    }
