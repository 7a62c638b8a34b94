"""Words that the verdicts, the tables, the report and the leaderboard share."""

from collections.abc import Mapping, Sequence

from ddicoco_bench.benchmark.table import ContrastMeasure
from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.errors import count, some
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.scoring.factors import FactorResult
from ddicoco_bench.scoring.model import Metric, Threshold
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.values import Difference, Interval

SYNTHETIC = "SYNTHETIC: this benchmark is drawn, and says nothing about DDI or any patient."
TRACK_NAMES = {"ood": "out of distribution", "finetune": "fine-tuned, mean of the folds"}
METRIC_NAMES: dict[Metric, str] = {"auc": "AUC", "sensitivity": "sensitivity", "specificity": "specificity"}
TOPICS: dict[Metric, str] = {"auc": "AUC", "sensitivity": "missed cancers", "specificity": "false alarms"}
_FORMULAS = {"released": "the released DDI-CoCo formula", "wcag": "the WCAG ratio"}


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def value_text(interval: Interval) -> str:
    if interval.value is None:
        return "n/a"
    return format(interval.value, "+.3f" if isinstance(interval, Difference) else ".3f")


def gap_text(gap: Difference, metric: Metric, with_limits: bool = True) -> str:
    """A gap in a sentence about errors says that its sign is that of the metric."""
    text = str(gap) if with_limits else value_text(gap)
    return f"{text} in {metric}" if with_limits and metric != "auc" else text


def size_text(size: float, metric: Metric) -> str:
    return f"{size:.2f}" if metric == "auc" else f"{100 * size:.0f} points"


def amount(mean_count: float) -> str:
    """A count, which may be a mean over runs."""
    return f"{mean_count:,.1f}".removesuffix(".0")


def either(words: Sequence[str], conjunction: str = "or") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def adjective(factor: FactorResult) -> str:
    """As in "a skin-tone gap"."""
    return factor.name.lower().replace(" ", "-")


def heading(result: Grades) -> str:
    sizes = f"{count(result.runs, 'run')}, {count(result.groups[ALL].n, 'image')}"
    return f"{result.benchmark}: track {result.track} ({TRACK_NAMES[result.track]}), {sizes}"


def training_noise_text(runs: int, is_covered: bool) -> str:
    if is_covered:
        return f"Intervals cover both the choice of images and the training noise that {runs} runs show."
    if runs == 1:
        return "One run: training noise is not included."
    return "Two runs are too few to measure training noise: they are taken as fixed, and it is not included."


def measure_text(measure: ContrastMeasure | None) -> str:
    if measure is None:
        return "This benchmark has no contrast labels."
    formula = _FORMULAS.get(measure.formula, f"formula {measure.formula!r}")
    cut = "grouped as given" if measure.cut is None else f"high above {measure.cut:.4f}"
    wcag = f" True WCAG contrast is high above {measure.wcag_cut:.4f}." if measure.wcag_cut else ""
    return f"Contrast is by {formula}, {cut}.{wcag}"


def left_out_text(result: Grades, factor: FactorResult) -> str:
    if not factor.left_out:
        return f"{factor.name} leaves out no image."
    parts = [
        f"{factor.left_out_malignant:,} malignant, {factor.left_out - factor.left_out_malignant:,} benign"
    ]
    groups = ((result.groups[key], images) for key, images in factor.left_out_of.items())
    shares = ", ".join(
        f"{images:,} of {group.n:,} in {' '.join(group.levels.values())}" for group, images in groups
    )
    return (
        f"{factor.name} leaves out {count(factor.left_out, 'image')} "
        f"({'; '.join(parts + [shares] * bool(shares))})."
    )


def found_text(methods: Mapping[str, int]) -> str:
    if "found" not in methods:
        return ""
    return (
        f"The lesions of {count(methods['found'], 'image')} were found automatically to measure contrast. "
        f"{FINDER_TESTED}"
    )


def sources_text(sources: Sequence[Source], notes: Sequence[str]) -> str:
    readings = dict.fromkeys(f"ids from {s.id_column!r} and scores from {s.score_column!r}" for s in sources)
    return " ".join([f"Read {some(readings)}.", *notes])


def threshold_text(threshold: Threshold) -> str:
    if threshold.rule == "answers":
        return "An answer of yes counts as malignant."
    if threshold.rule == "given":
        return f"Malignant at a score of {threshold.values[0]:g} or more, as given."
    values = [value for value in threshold.values if value is not None]
    which = f"The threshold, {values[0]:.4g}," if len(values) == 1 else "Each model's threshold"
    return f"{which} is fitted on the test set, for 90% sensitivity overall. Intervals take it as fixed."
