"""Words that the verdicts, the tables, the report and the leaderboard share."""

from collections.abc import Mapping, Sequence

from ddicoco_bench.benchmark.table import ContrastMeasure
from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.errors import count, some
from ddicoco_bench.predictions.file import Source
from ddicoco_bench.scoring.factors import FactorResult
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.scoring.thresholds import Threshold
from ddicoco_bench.stats.values import Interval

SYNTHETIC = "SYNTHETIC: this benchmark is drawn, and says nothing about DDI or any patient."
TRACK_NAMES = {
    "ood": "out of distribution",
    "finetune": "fine-tuned, mean of the folds",
    "splits": "its owner's, their mean",
}
NAMES_SHOWN = 4
_FORMULAS = {"released": "the released DDI-CoCo formula", "wcag": "the WCAG ratio"}


def p_text(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def value_text(interval: Interval) -> str:
    return "n/a" if interval.value is None else interval.texts[0]


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def names_text(names: Sequence[str], total: int | None = None) -> str:
    """Some of `total` models."""
    if len(names) == total != 2:
        return "it" if total == 1 else f"all {total} models"
    return either(names, "and") if len(names) <= NAMES_SHOWN else some(names, shown=NAMES_SHOWN - 1)


def subject_text(names: Sequence[str], total: int) -> str:
    """As `names_text`, to start a sentence. A name keeps its own case."""
    text = names_text(names, total)
    return sentence(text) if len(names) == total != 2 else text


def diagnosis_text(name: str) -> str:
    return name.replace("-", " ").replace("_", " ")


def provisional_text(context: Mapping[str, object]) -> str:
    """For a table or a figure that travels without its result."""
    warnings = {
        "Synthetic, not DDI.": context.get("synthetic"),
        "Incomplete.": context.get("complete") is False,
    }
    return " ".join(warning for warning, applies in warnings.items() if applies)


def amount(mean_count: float) -> str:
    """A count, which may be a mean over runs."""
    return f"{mean_count:,.1f}".removesuffix(".0")


def rounded(number: int) -> str:
    """To two figures, for a rough count."""
    return f"{float(f'{number:.2g}'):,.0f}"


def checksums_text(models: Mapping[str, Grades]) -> list[str]:
    lines = [f"SHA-256 of the benchmark's table: {next(iter(models.values())).checksums['benchmark']}."]
    for name, result in models.items():
        files = ", ".join(source.sha256 for source in result.sources if source.sha256)
        lines.append(f"Of the scores of {name}: {result.checksums['predictions']}.")
        lines += [f"Of its files: {files}."] if files else []
    return lines


def either(words: Sequence[str], conjunction: str = "or") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def adjective(factor: FactorResult) -> str:
    """As in "a skin-tone gap"."""
    return factor.name.lower().replace(" ", "-")


def heading(result: Grades) -> str:
    sizes = f"{count(result.runs, 'run')}, {count(result.groups[ALL].n, 'image')}"
    if result.splits:
        sizes = f"{count(result.splits, 'split')}, {count(result.groups[ALL].n, 'score')}"
    return f"{result.benchmark}: track {result.track} ({TRACK_NAMES[result.track]}), {sizes}"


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
        f"({'; '.join(filter(None, [*parts, shares]))})."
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


def readings_text(models: Mapping[str, Grades]) -> list[str]:
    """How each model was read, and what was not used. What holds for all of them names none."""
    by_text: dict[str, list[str]] = {}
    for name, result in models.items():
        for text in (sources_text(result.sources, ()), *result.notes):
            by_text.setdefault(text, []).append(name)
    texts = (
        text if len(names) == len(models) else f"{names_text(names)}: {text}"
        for text, names in by_text.items()
    )
    return [" ".join(texts)]


def thresholds_text(models: Mapping[str, Grades]) -> str:
    by_rule: dict[str, list[str]] = {}
    for name, result in models.items():
        by_rule.setdefault(_threshold_text(result.threshold, is_alone=len(models) == 1), []).append(name)
    if len(by_rule) == 1:
        return sentence(next(iter(by_rule)))
    return " ".join(f"For {either(names, 'and')}, {rule}" for rule, names in by_rule.items())


def _threshold_text(threshold: Threshold, *, is_alone: bool) -> str:
    if threshold.rule == "answers":
        return "an answer of yes counts as malignant."
    if threshold.rule == "given":
        return f"a score of {threshold.values[0]:g} or more counts as malignant, as given."
    values = [value for value in threshold.values if value is not None]
    which = f"the threshold, {values[0]:.4g}," if is_alone and len(values) == 1 else "each threshold"
    images = "test" if threshold.is_fitted else "validation"
    if threshold.rule == "column":
        return f"{which} is the file's own."
    return f"{which} is fitted on the {images} set for {threshold.target}."
