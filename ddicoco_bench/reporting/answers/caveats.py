"""The caveats of any kind of result, worked out once from its models."""

from collections.abc import Callable, Mapping

from ddicoco_bench.benchmark.factors import CONTRAST
from ddicoco_bench.errors import count
from ddicoco_bench.reporting.answers import Caveat, Gravity
from ddicoco_bench.reporting.wording import SYNTHETIC, adjective, either, found_text, names_text, sentence
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades

NEARLY_ALL = 0.97  # Of each class.
CHANCE = 0.5


def caveats_of(models: Mapping[str, Grades]) -> list[Caveat]:
    """The models share their images. The gravest come first."""
    first = next(iter(models.values()))
    shared = [
        Caveat(SYNTHETIC if first.synthetic else "", Gravity.WARNING),
        Caveat(_splits_text(first), Gravity.WARNING),
        Caveat(_losses_text(first, len(models)), Gravity.WARNING),
    ]
    own = []
    for check, gravity in _CHECKS:
        by_text: dict[str, list[str]] = {}
        for name, result in models.items():
            by_text.setdefault(check(result), []).append(name)
        for text, names in by_text.items():
            is_everyones = len(names) == len(models) and (len(models) == 1 or gravity is Gravity.NOTE)
            whose = "" if is_everyones else f"for {names_text(names, len(models))}, "
            own += [Caveat(sentence(whose + text), gravity, names)] if text else []
    notes = [_found_text(first)]
    if len(models) > 1 and not all(result.covers_training_noise for result in models.values()):
        notes.insert(0, "These tests often tell apart two runs of one recipe.")
    if len({result.track for result in models.values()}) > 1:
        notes.append("Not all of the models were fine-tuned, but all are scored fold by fold.")
    every = [*shared, *own, *(Caveat(text, Gravity.NOTE) for text in notes)]
    return [caveat for caveat in every if caveat.text]


def _equals_labels(result: Grades) -> str:
    return (
        "the scores equal the true labels: check that the column is a prediction."
        if result.equals_labels
        else ""
    )


def _reversed(result: Grades) -> str:
    auc = result.groups[ALL].auc
    if auc.high is None or auc.high >= CHANCE:
        return ""
    return "the AUC is worse than chance, so the scores may be reversed. Do higher scores mean malignant?"


def _at_chance(result: Grades) -> str:
    auc = result.groups[ALL].auc
    if auc.low is None or auc.high is None or not auc.low <= CHANCE <= auc.high:
        return ""
    return "the AUC is no better than chance, as far as these images can tell."


def _one_way(result: Grades) -> str:
    everyone = result.groups[ALL]
    if not (everyone.malignant and everyone.benign):
        return ""
    called = (1 - everyone.missed / everyone.malignant, everyone.false_alarms / everyone.benign)
    for call, least in (("malignant", min(called)), ("benign", 1 - max(called))):
        if least >= NEARLY_ALL:
            share = "every" if least == 1 else "nearly every"
            return f"{share} image is called {call}, so the errors can hardly differ between groups."
    return ""


def _fitted_on_too_few(result: Grades) -> str:
    if not (result.model.is_fitted_on_too_few and (target := result.model.fitted_for)):
        return ""
    return (
        f"a threshold would be fitted on {target.too_few} {target.images} or fewer, and would get far more "
        f"of new ones wrong. So no {target.metric} is given. Give a threshold with --threshold."
    )


def _hard_answers(result: Grades) -> str:
    return "these are yes/no answers, so each AUC is a balanced accuracy." if result.hard_answers else ""


def _training_noise(result: Grades) -> str:
    if result.covers_training_noise:
        return "the intervals cover both the choice of images and the training noise that the runs show."
    if result.splits:
        return "the splits' models are taken as fixed, so training noise is not included."
    if result.runs == 1:
        return "with one run, training noise is not included."
    return "with two runs, which are taken as fixed, training noise is not included."


_CHECKS: tuple[tuple[Callable[[Grades], str], Gravity], ...] = (
    (_equals_labels, Gravity.VOID),
    (_reversed, Gravity.VOID),
    (_one_way, Gravity.NO_COMFORT),
    (_at_chance, Gravity.NO_COMFORT),
    (_fitted_on_too_few, Gravity.WARNING),
    (_hard_answers, Gravity.NOTE),
    (_training_noise, Gravity.NOTE),
)


def _splits_text(result: Grades) -> str:
    if not (whole := result.layout.benchmark.whole):
        return ""
    tested = result.layout.table["image_id"].nunique()
    return (
        f"OWN SPLITS: they test {tested:,} of the {len(whole):,} images, and counts are summed over them. "
        "This result cannot be set beside the leaderboard's."
    )


def _losses_text(result: Grades, models: int) -> str:
    if not (losses := result.losses):
        return ""
    everyone, where = (
        losses.groups[ALL],
        " in some model" if models > 1 else " in some run" if result.runs > 1 else "",
    )
    parts = [
        f"INCOMPLETE: {everyone.missing:,} of {count(everyone.n, 'image')} had no score{where}, with "
        f"{everyone.missing_malignant:,} of the {everyone.malignant:,} cancers."
    ]
    if uneven := [adjective(result.factors[key]) for key in losses.uneven]:
        parts.append(f"The loss is uneven between the {either(uneven, 'and')} groups.")
    whose = [
        f"{loss.name}: {loss.missing:,} of {loss.n:,} "
        f"(cancers: {loss.missing_malignant:,} of {loss.malignant:,})"
        for key, loss in losses.groups.items()
        if key != ALL and loss.missing
    ]
    return " ".join([*parts, f"{'. '.join(whose)}."] if whose else parts)


def _found_text(result: Grades) -> str:
    """The finder gives up on some lesions more than on others, so those without a value matter."""
    if not (text := found_text(result.contrast_methods)):
        return ""
    factor = result.factors[CONTRAST.key]
    without = f"{count(factor.left_out, 'image')} ({factor.left_out_malignant:,} malignant)"
    return f"{text} Contrast is unknown for {without}."
