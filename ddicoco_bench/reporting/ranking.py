"""Many models in words and tables. The leaderboard shows the same."""

from dataclasses import dataclass

from ddicoco_bench.errors import count, some
from ddicoco_bench.reporting.text_table import TextTable, with_reasons
from ddicoco_bench.reporting.verdict import ORDER
from ddicoco_bench.reporting.wording import (
    METRIC_NAMES,
    SYNTHETIC,
    TOPICS,
    adjective,
    amount,
    either,
    found_text,
    p_text,
    size_text,
    sources_text,
)
from ddicoco_bench.scoring.model import Metric
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.ranking import Ranking
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Difference, Interval

TIE = "≈"
PRIMARY_METRICS: tuple[Metric, ...] = ("sensitivity", "auc")


@dataclass(frozen=True)
class ForestColumn:
    title: str
    axis: str
    reference: float
    intervals: list[Interval]  # One a model.
    hollow: list[str]  # The models that a test of this very figure sets below the best.


def forest_columns(ranking: Ranking) -> list[ForestColumn]:
    results, first = ranking.models.values(), ranking.first
    below = [name for name, standing in ranking.standings.items() if not standing.ties_best]
    overall = ForestColumn("All images", "AUC", 0.5, [result.groups[ALL].auc for result in results], below)
    return [overall] + [
        ForestColumn(
            title, first.gaps[key].name.partition(": ")[2], 0, [r.gaps_in(metric)[key] for r in results], []
        )
        for title, (metric, key) in _gap_columns(first, PRIMARY_METRICS).items()
    ]


def ranking_opening(ranking: Ranking) -> list[str]:
    first, results = ranking.first, ranking.models.values()
    tracks = either(sorted({result.track for result in results}), "and")
    sizes = f"{count(len(ranking.models), 'model')}, {count(first.groups[ALL].n, 'image')}"
    shared = first.model.layout.benchmark.notes
    notes = [
        f"{name}: {note}" for name, r in ranking.models.items() for note in r.notes if note not in shared
    ]
    by_reading: dict[str, list[str]] = {}
    for name, result in ranking.models.items():
        by_reading.setdefault(sources_text(result.sources, ()), []).append(name)
    readings = [
        f"{some(names)}: {text}" if len(by_reading) > 1 else text for text, names in by_reading.items()
    ]
    return [f"{first.benchmark}: track {tracks}, {sizes}", *readings, *notes, *shared]


def ranking_verdict(ranking: Ranking) -> list[str]:
    first, models = ranking.first, ranking.models
    sentences = [SYNTHETIC] if first.synthetic else []
    if not first.complete:
        sentences.append(
            f"INCOMPLETE: only the {count(first.groups[ALL].n, 'image')} that all score are used."
        )
    if copies := [name for name, result in models.items() if result.equals_labels]:
        sentences.append(
            f"The scores of {some(copies)} equal the true labels: check that they are predictions."
        )
    sentences.append(_best_text(ranking))
    if ranking.differences:
        sentences += [
            gap_change_text(ranking, metric, key) for metric in PRIMARY_METRICS for key in primary_gaps(first)
        ]
    sentences += filter(None, [found_text(first.contrast_methods)])
    if len({result.track for result in models.values()}) > 1:
        sentences.append("Some models were fine-tuned, so all are scored fold by fold.")
    if answers := [name for name, result in models.items() if result.hard_answers]:
        sentences.append(f"For yes/no answers ({some(answers)}), each AUC is a balanced accuracy.")
    if fixed := [name for name, result in models.items() if not result.covers_training_noise]:
        whose = "each model" if len(fixed) == len(models) else some(fixed)
        sentences.append(
            f"With fewer than three runs of {whose}, training noise is not included: two runs of one recipe "
            "often differ by these tests."
        )
    return sentences


def primary_gaps(result: Grades) -> list[str]:
    return [key for key, gap in result.gaps.items() if gap.kind == "primary"]


def gap_change_text(ranking: Ranking, metric: Metric, key: str) -> str:
    """Whether any model's gap is shown to differ from the reference's."""
    reference = ranking.models[ranking.reference]
    subject, theirs = (
        f"{adjective(reference.factors[key])} gap in {TOPICS[metric]}",
        reference.gaps_in(metric)[key],
    )
    if theirs.value is None:
        return f"The {subject} cannot be measured ({theirs.reason})."
    changes = {name: change.gaps_in(metric)[key] for name, change in ranking.differences.items()}
    outcomes: dict[str, list[str]] = {}
    for name in (name for name, change in changes.items() if change.is_shown):
        own = ranking.models[name].gaps_in(metric)[key].value or 0
        outcome = "narrower" if abs(own) < abs(theirs.value) else "wider"
        outcomes.setdefault(outcome + " and of the opposite sign" * (own * theirs.value < 0), []).append(name)
    if not outcomes:
        unseen = size_text(min(change.detectable or 0 for change in changes.values()), metric)
        return (
            f"No model's {subject} is shown to differ from that of {ranking.reference}, after adjusting over "
            f"the models; a change under {unseen} could go unseen."
        )
    found = "; ".join(f"{outcome} for {some(names)}" for outcome, names in outcomes.items())
    rest = " No other model's is shown to differ." * (sum(map(len, outcomes.values())) < len(changes))
    return f"Against {ranking.reference}, the {subject} is {found}.{rest}"


def _best_text(ranking: Ranking) -> str:
    standings = ranking.standings
    best = min(standings, key=lambda name: standings[name].rank)
    auc = ranking.models[best].groups[ALL].auc
    if len(standings) == 1:
        return f"{best} has an AUC of {auc}."
    tied = [name for name, standing in standings.items() if standing.ties_best and name != best]
    ties = f"These images cannot tell {some(tied)} from it." if tied else "Every other model's is lower."
    return f"{best} has the highest AUC, {auc}. {ties}"


def ranking_tables(ranking: Ranking, *, whole: bool) -> dict[str, TextTable]:
    tables = {"models": models_table(ranking), "specificity_gaps": specificity_table(ranking)}
    for number, (key, factor) in enumerate(ranking.first.factors.items()):
        if factor.any_difference:
            tables |= {f"by_{number}_{metric}": _factor_table(ranking, key, metric) for metric in ORDER}
    tables["differences"] = _differences_table(ranking, PRIMARY_METRICS, with_auc=True)
    if whole:
        tables["specificity_differences"] = _differences_table(ranking, ("specificity",), with_auc=False)
    return {name: table for name, table in tables.items() if table.rows and table.header}


def models_table(ranking: Ranking) -> TextTable:
    first, rows = ranking.first, []
    gaps = _gap_columns(first, PRIMARY_METRICS)
    for name, result in ranking.models.items():
        everyone, worst = result.groups[ALL], result.worst_group
        rows.append(
            [
                f"{name} {TIE}" if ranking.standings[name].ties_best and len(ranking.models) > 1 else name,
                str(result.runs),
                str(everyone.auc),
                f"{amount(everyone.missed)} of {everyone.malignant:,}",
                *([f"{worst.auc} {short_name(result, worst.group)}"] if worst else []),
                *(str(result.gaps_in(metric)[key]) for metric, key in gaps.values()),
            ]
        )
    header = ["Runs", "AUC", "Missed cancers", *["Worst group's AUC"] * bool(first.worst_group), *gaps]
    notes = ["Brackets hold 95% intervals."]
    if len(ranking.models) > 1:
        notes.append(f"{TIE} marks the highest AUC, and those that a paired test cannot tell from it.")
    if any(result.threshold.rule == "fitted" for result in ranking.models.values()):
        notes.append(
            "Thresholds are fitted on the test set for 90% sensitivity, so misses are alike by design."
        )
    if first.worst_group and (unscored := first.worst_group.unscored):
        notes.append(
            f"Too small to score, and perhaps worse: {some(first.groups[k].name for k in unscored)}."
        )
    notes += [f"{first.gaps[key].name}." for key in primary_gaps(first)]
    note = with_reasons(" ".join(notes), (first.gaps_in(metric)[key] for metric, key in gaps.values()))
    return TextTable("Model", header, rows, note)


def specificity_table(ranking: Ranking) -> TextTable:
    gaps = _gap_columns(ranking.first, ("specificity",))
    cells: dict[str, list[Interval]] = {
        name: [result.groups[ALL].specificity, *(result.specificity_gaps[key] for _, key in gaps.values())]
        for name, result in ranking.models.items()
    }
    return _interval_table(
        "False alarms", ["Specificity", *gaps], cells, "Lower specificity is more false alarms."
    )


def _factor_table(ranking: Ranking, factor: str, metric: Metric) -> TextTable:
    first = ranking.first
    keys = [key for key, gap in first.gaps_in(metric).items() if gap.factor == factor and gap.kind == "level"]
    cells: dict[str, list[Interval]] = {
        name: [result.gaps_in(metric)[key] for key in keys] for name, result in ranking.models.items()
    }
    note = f"Exploratory gaps in {METRIC_NAMES[metric]}: each level of {factor} minus the largest."
    return _interval_table(
        f"{METRIC_NAMES[metric]} by {factor}", [first.gaps[k].name for k in keys], cells, note
    )


def _interval_table(title: str, header: list[str], cells: dict[str, list[Interval]], note: str) -> TextTable:
    rows = [[name, *map(str, intervals)] for name, intervals in cells.items()]
    return TextTable(title, header, rows, with_reasons(note, next(iter(cells.values()))))


def _differences_table(ranking: Ranking, metrics: tuple[Metric, ...], *, with_auc: bool) -> TextTable:
    gaps, rows = _gap_columns(ranking.first, metrics), []
    cells: list[Difference] = []
    for name, change in ranking.differences.items():
        cells = [*[change.auc] * with_auc, *(change.gaps_in(metric)[key] for metric, key in gaps.values())]
        rows.append([name, *(str(c) if c.p_holm is None else f"{c} p {p_text(c.p_holm)}" for c in cells)])
    note = (
        f"Each model minus {ranking.reference}, paired on the same images. Each p is Holm-adjusted over the "
        "models; the intervals are not."
    )
    return TextTable("Difference", [*["AUC"] * with_auc, *gaps], rows, with_reasons(note, cells))


def _gap_columns(result: Grades, metrics: tuple[Metric, ...]) -> dict[str, tuple[Metric, str]]:
    return {
        f"{adjective(result.factors[key]).capitalize()} gap in {METRIC_NAMES[metric]}": (metric, key)
        for metric in metrics
        for key in primary_gaps(result)
    }


def short_name(result: Grades, key: str) -> str:
    return result.groups[key].name.removeprefix("Skin tone ")
