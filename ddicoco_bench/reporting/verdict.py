"""A result in plain words: how good the model is, and who has cancers missed, false alarms or worse ranks."""

from ddicoco_bench.benchmark.factors import CONTRAST
from ddicoco_bench.errors import count
from ddicoco_bench.reporting.wording import (
    SYNTHETIC,
    TOPICS,
    adjective,
    amount,
    either,
    found_text,
    gap_text,
    left_out_text,
    p_text,
    size_text,
    training_noise_text,
    value_text,
)
from ddicoco_bench.scoring.factors import FactorResult
from ddicoco_bench.scoring.model import Metric
from ddicoco_bench.scoring.plan import ALL, equal_mix_key, shift_key
from ddicoco_bench.scoring.result import Grades, Group
from ddicoco_bench.stats.estimates import ALPHA
from ddicoco_bench.stats.values import Gap

ORDER: tuple[Metric, ...] = ("sensitivity", "specificity", "auc")


def write_verdict(result: Grades) -> list[str]:
    primary = {key: factor for key, factor in result.factors.items() if factor.is_primary}
    measured = [key for key in primary if any(_is_tested(result, metric, key) for metric in ORDER)]
    sentences = [
        *warnings(result),
        overall_text(result),
        *(finding(result, metric, key) for metric in ORDER for key in _shown_first(result, metric, measured)),
        *(_unmeasured(result, key) for key in primary if key not in measured),
        _worst_group(result),
        _found(result),
        *(_exploratory(factor) for factor in result.factors.values() if factor.any_difference),
        training_noise_text(result.runs, result.covers_training_noise),
    ]
    if not primary:
        sentences.insert(-1, "Contrast and skin tone are not measured: this benchmark has neither.")
    return list(filter(None, sentences))


def warnings(result: Grades) -> list[str]:
    sentences = [SYNTHETIC] if result.synthetic else []
    if not result.complete:
        lacking = count(result.missing, "image")
        sentences.append(f"INCOMPLETE: {lacking} had no score{' in some run' if result.runs > 1 else ''}.")
    if result.equals_labels:
        sentences.append("The scores equal the true labels: check that the column is a prediction.")
    return sentences


def overall_text(result: Grades) -> str:
    everyone = result.groups[ALL]
    auc = everyone.auc
    if auc.low is None or auc.high is None:
        return f"There is no overall AUC: {auc.reason}."
    if auc.high < 0.5:
        quality = f"AUC {auc}: no better than chance, indeed worse. Do higher scores mean malignant?"
    elif auc.low <= 0.5:
        quality = f"AUC {auc}: no better than chance, as far as these images can tell."
    else:
        quality = f"AUC {auc} overall."
    errors = f"{_errors('sensitivity', everyone, result)} and {_errors('specificity', everyone, result)}"
    if result.threshold.rule == "fitted":
        # Tied scores, or few cancers, may allow no threshold near 90%.
        is_near = everyone.missed >= 0.075 * everyone.malignant
        return f"{quality} At 90% sensitivity{'' if is_near else ' or more'}, it {errors}."
    if not result.hard_answers:
        return f"{quality} At the given threshold, it {errors}."
    return (
        f"{quality} It {errors}. These are yes/no answers, so each AUC is a balanced accuracy. "
        f"Accuracy: {everyone.accuracy}; always answering benign gives {result.always_benign_accuracy:.3f}."
    )


def finding(result: Grades, metric: Metric, key: str) -> str:
    """What the test of one primary factor's gap in one metric supports."""
    factor, gap = result.factors[key], result.gaps_in(metric)[key]
    subject = f"{adjective(factor)} gap in {TOPICS[metric]}"
    if gap.p is None or gap.detectable is None:
        return f"The {subject} cannot be measured ({gap.reason})."
    if gap.is_shown:
        found = [_gap_found(result, metric, key)]
    elif gap.p < ALPHA:
        found = [
            f"A {subject} ({_evidence(result, metric, key)}) does not survive the adjustment for two tests."
        ]
    elif metric == "specificity":
        found = [f"No {subject} is shown."]
    else:
        unseen = f"one under {size_text(gap.detectable, metric)} could go unseen"
        evidence = value_text(gap) if metric == "auc" else _evidence(result, metric, key)
        found = [f"No {subject} is shown ({evidence}); {unseen}."]
    return " ".join(found if metric == "specificity" else [*found, *_other_measures(result, metric, key)])


def _is_tested(result: Grades, metric: Metric, key: str) -> bool:
    return key in result.gaps and result.gaps_in(metric)[key].p is not None


def _shown_first(result: Grades, metric: Metric, keys: list[str]) -> list[str]:
    return sorted(keys, key=lambda key: not result.gaps_in(metric)[key].is_shown)


def _unmeasured(result: Grades, key: str) -> str:
    cause = result.gaps[key].reason if key in result.gaps else "one of its groups has no image"
    return f"The {adjective(result.factors[key])} gaps cannot be measured ({cause})."


def _errors(metric: Metric, group: Group, result: Grades) -> str:
    mean = " on average" if result.runs > 1 else ""
    if metric == "sensitivity":
        return f"misses{mean} {_out_of(metric, group)} cancers"
    return f"raises false alarms for {_out_of(metric, group)} benign lesions"


def _out_of(metric: Metric, group: Group) -> str:
    if metric == "sensitivity":
        return f"{amount(group.missed)} of {group.malignant:,}"
    return f"{amount(group.false_alarms)} of {group.benign:,}"


def worse_and_better(factor: FactorResult, gap: Gap) -> tuple[str, str]:
    assert factor.gap and gap.value is not None
    first, second = factor.gap
    return (first, second) if gap.value < 0 else (second, first)


def _gap_found(result: Grades, metric: Metric, key: str) -> str:
    if metric != "auc":
        return errors_text(result, metric, key)
    factor, gap = result.factors[key], result.gaps[key]
    worse = factor.groups[worse_and_better(factor, gap)[0]]
    return f"It ranks worse on {worse}: {adjective(factor)} gap in AUC {gap}."


def errors_text(result: Grades, metric: Metric, key: str) -> str:
    """A gap in missed cancers or false alarms, in counts."""
    factor = result.factors[key]
    worse, better = worse_and_better(factor, result.gaps_in(metric)[key])
    where_worse, where_better = (f"{factor.preposition} {factor.groups[group]}" for group in (worse, better))
    theirs, others = result.groups[worse], result.groups[better]
    if metric == "specificity":
        counts = f"{_out_of(metric, theirs)}, against {_out_of(metric, others)} {where_better}"
        return f"It raises more false alarms {where_worse}: {counts}."
    misses = _errors(metric, theirs, result)
    sentence = f"It {misses} {where_worse}, against {_out_of(metric, others)} {where_better}."
    if leader := factor.leading_diagnosis:
        name = leader.name.replace("-", " ").replace("_", " ")
        share = f"{amount(leader.missed)} of the {amount(theirs.missed)}"
        sentence += f" Most of the extra misses are {name} ({share})."
    return sentence


def _evidence(result: Grades, metric: Metric, key: str) -> str:
    factor, gap = result.factors[key], result.gaps_in(metric)[key]
    if metric == "auc":
        return f"{gap.value:+.3f}, from {gap.low:+.3f} to {gap.high:+.3f}"
    groups = (result.groups[group] for group in worse_and_better(factor, gap))
    return ", ".join(f"{group.levels[key]}: {_out_of(metric, group)}" for group in groups)


def _other_measures(result: Grades, metric: Metric, key: str) -> list[str]:
    """What equal diagnoses, or another grouping, does to a gap. Only the shift's own test shows a change."""
    gaps = result.gaps_in(metric)
    plain, others = gaps[key], [("At equal diagnosis mix", equal_mix_key(key), shift_key(key, "mix"))]
    for other_key, factor in result.factors.items():
        if factor.restates == key:
            others.append((f"By {factor.name}", other_key, shift_key(key, other_key)))
    sentences = []
    for setting, other_key, own_shift in others:
        other, shift = gaps.get(other_key), gaps.get(own_shift)
        if not (other and shift and shift.value is not None and plain.value is not None):
            continue
        now = gap_text(other, metric)
        if shift.is_shown and (plain.is_shown or other.is_shown):
            sentences.append(f"{setting} the gap changes, from {gap_text(plain, metric, False)} to {now}.")
        elif plain.is_shown and not other.is_shown and abs(shift.value) <= abs(plain.value) / 2:
            sentences.append(f"{setting} the estimate is similar, but less certain.")
        elif plain.is_shown and not other.is_shown:
            sentences.append(f"{setting} it is {now}, a shift that may be chance.")
        elif other.is_shown and not plain.is_shown and plain.p is not None and plain.p >= ALPHA:
            sentences.append(f"{setting} it is {now}, but that test is exploratory, and not adjusted.")
    return sentences


def _worst_group(result: Grades) -> str:
    if not (worst := result.worst_group):
        return ""
    sentence = f"Worst group: {result.groups[worst.group].name}, AUC {worst.auc}."
    if worst.unscored:
        names = ", ".join(result.groups[key].name for key in worst.unscored)
        sentence += f" {names} could not be scored, and may be worse."
    return sentence


def _found(result: Grades) -> str:
    """The finder gives up on some lesions more than on others, so those without a value matter."""
    if not (sentence := found_text(result.contrast_methods)):
        return ""
    return f"{sentence} {left_out_text(result, result.factors[CONTRAST.key])}"


def _exploratory(factor: FactorResult) -> str:
    tested = {metric: p for metric in ORDER if (p := factor.any_difference[metric]) is not None}
    found = [f"{TOPICS[metric]} (p {p_text(p)})" for metric, p in tested.items() if p < ALPHA]
    not_found = [TOPICS[metric] for metric, p in tested.items() if p >= ALPHA]
    parts = [f"its groups differ in {either(found, 'and')}"] if found else []
    parts += [f"no difference is shown in {either(not_found)}"] if not_found else []
    outcome = "; ".join(parts) or "fewer than two groups are large enough to compare"
    left_out = f" It is unknown for {count(factor.left_out, 'image')}." if factor.left_out else ""
    return f"By {factor.name} (exploratory): {outcome}.{left_out}"
