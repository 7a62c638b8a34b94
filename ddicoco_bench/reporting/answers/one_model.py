"""The answers for one model: how good it is, who is harmed, and whether other groups differ."""

from collections.abc import Sequence

from ddicoco_bench.errors import count
from ddicoco_bench.reporting.answers import NO_ANSWER, NOT_SHOWN, Answer, Caveat, Gravity, sentences, undone
from ddicoco_bench.reporting.answers.gaps import CANNOT_TELL, UNEVEN_LOSS, gap_answers, is_uneven
from ddicoco_bench.reporting.answers.numbers import certainty_text, level_text
from ddicoco_bench.reporting.answers.unanswered import unanswered_answer
from ddicoco_bench.reporting.wording import amount, diagnosis_text, either, p_text
from ddicoco_bench.scoring.metrics import CONCERNS, SENSITIVITY, SPECIFICITY
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades
from ddicoco_bench.stats.estimates import ALPHA

AUC_MEANING = (
    "AUC is the chance that the model gives a cancer a higher score than a benign lesion: 1 is perfect, and "
    "0.5 is a coin toss. Brackets hold a 95% interval: the range of true values that fits these images."
)
NEAR_TARGET = 0.025
_AT_THRESHOLD = {
    "answers": "It",
    "given": "At the given threshold, it",
    "column": "At its own threshold, it",
    "validation": "At the validation set's threshold, it",
    "fitted": "At that threshold, it",
}


def result_answers(result: Grades, caveats: Sequence[Caveat]) -> list[Answer]:
    further = [key for key, factor in result.factors.items() if factor.any_difference]
    return [
        _overall(result),
        *gap_answers({result.name: result}, caveats),
        *unanswered_answer({result.name: result}),
        *(_exploratory(result, key, caveats) for key in further),
    ]


def errors_text(result: Grades) -> str:
    everyone, mean, target = (
        result.groups[ALL],
        " on average" if result.runs > 1 else "",
        result.model.fitted_for,
    )
    parts = {
        SENSITIVITY: f"misses{mean} {level_text(SENSITIVITY, [everyone])} cancers",
        SPECIFICITY: f"raises false alarms for {level_text(SPECIFICITY, [everyone])} benign lesions",
    }
    errors = " and ".join(text for metric, text in parts.items() if not result.model.withholds(metric))
    if target is None or result.model.is_fitted_on_too_few:
        return f"{_AT_THRESHOLD[result.threshold.rule]} {errors}."
    wrong, total = (
        (everyone.missed, everyone.malignant)
        if target.is_of_cancers
        else (everyone.false_alarms, everyone.benign)
    )
    # Tied scores, few images or unanswered ones may allow no threshold near the target.
    beyond = 1 - wrong / max(total, 1) - target.share
    reach = (
        f"Short of {target}" if beyond < -1e-6 else f"At {target}{' or more' if beyond > NEAR_TARGET else ''}"
    )
    return f"{reach}, it {errors}."


def _overall(result: Grades) -> Answer:
    everyone = result.groups[ALL]
    lead = (
        f"There is no overall AUC: {everyone.auc.reason}."
        if everyone.auc.reason
        else f"AUC {everyone.auc} overall."
    )
    evidence = [errors_text(result), _missed_diagnosis(result), _worst_group(result)]
    if result.hard_answers:
        idle = f"always answering benign gives {result.always_benign_accuracy:.3f}"
        evidence.append(f"Accuracy: {everyone.accuracy}; {idle}.")
    return Answer("How good is it?", lead, sentences(evidence), meaning=AUC_MEANING)


def _missed_diagnosis(result: Grades) -> str:
    if not (found := result.missed_diagnosis):
        return ""
    own = f"{amount(found.missed)} of {found.malignant:,}"
    others = f"{amount(found.others_missed)} of {found.others:,} other cancers"
    certainty = certainty_text(SENSITIVITY, [found.gap])
    return f"It misses {diagnosis_text(found.name)} far more: {own}, against {others} ({certainty})."


def _worst_group(result: Grades) -> str:
    if not (worst := result.worst_group):
        return ""
    among = either([factor.name.lower() for factor in result.factors.values() if factor.is_primary], "or")
    text = f"Worst group by {among}: {result.groups[worst.group].name}, AUC {worst.auc}."
    if worst.unscored:
        names = either([result.groups[key].name for key in worst.unscored], "and")
        text += f" {names} could not be scored, and may be worse."
    return text


def _exploratory(result: Grades, key: str, caveats: Sequence[Caveat]) -> Answer:
    factor = result.factors[key]
    question = f"Do the groups by {factor.name} differ (exploratory)?"
    if is_uneven(result, key):
        return Answer(question, NO_ANSWER, (), [UNEVEN_LOSS])
    tested = {m.words.topic: p for m in CONCERNS if (p := factor.any_difference[m.key]) is not None}
    found = [f"{topic} (p {p_text(p)})" for topic, p in tested.items() if p < ALPHA]
    not_found = [topic for topic, p in tested.items() if p >= ALPHA]
    evidence = [
        f"They differ in {either(found, 'and')}." if found else "",
        f"No difference is shown in {either(not_found)}." if not_found else "",
        "" if tested else "Fewer than two groups are large enough to compare.",
        f"It is unknown for {count(factor.left_out, 'image')}." if factor.left_out else "",
    ]
    if undone(caveats, Gravity.VOID if found else Gravity.NO_COMFORT):
        return Answer(question, NO_ANSWER, sentences(evidence), ["See the caveat above."])
    return Answer(question, "Yes." if found else NOT_SHOWN if tested else CANNOT_TELL, sentences(evidence))
