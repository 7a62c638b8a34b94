"""The report's two questions, answered for a reader who knows no statistics."""

from dataclasses import dataclass

from ddicoco_bench.benchmark.factors import CONTRAST
from ddicoco_bench.reporting.verdict import ORDER, errors_text, worse_and_better
from ddicoco_bench.reporting.wording import either
from ddicoco_bench.scoring.model import Metric
from ddicoco_bench.scoring.plan import group_key, shift_key
from ddicoco_bench.scoring.result import Grades

_TOPICS: dict[Metric, str] = {
    "sensitivity": "missed cancers",
    "specificity": "false alarms",
    "auc": "how well it tells cancers from benign lesions",
}


@dataclass(frozen=True)
class Answer:
    question: str
    meaning: str
    lead: str
    evidence: str


def write_answers(result: Grades) -> list[Answer]:
    answers = []
    for factor in (result.model.layout.benchmark.skin_tone, CONTRAST):
        at_risk = factor.levels[-1]
        lead, evidence = _answer(result, factor.key, group_key({factor.key: at_risk.value}))
        answers.append(Answer(f"Does it do worse on {at_risk.phrase}?", factor.meaning, lead, evidence))
    return answers


def _answer(result: Grades, key: str, asked_about: str) -> tuple[str, str]:
    if key not in result.gaps:
        return "This test cannot tell.", "Its images are not marked as being in both groups."
    factor, gaps = result.factors[key], {metric: result.gaps_in(metric)[key] for metric in ORDER}
    tested = [metric for metric in ORDER if gaps[metric].p is not None]
    if not tested:
        return "This test cannot tell.", f"It has too few such images ({gaps['auc'].reason})."
    worse = {metric: worse_and_better(factor, gaps[metric])[0] for metric in tested if gaps[metric].is_shown}
    against = [metric for metric, group in worse.items() if group == asked_about]
    if "sensitivity" in against or "auc" in against:
        lead = "Yes."
    elif against:
        lead = "It raises more false alarms there."
    elif "sensitivity" in worse or "auc" in worse:
        lead = "These images show the opposite."
    elif "sensitivity" not in tested:
        lead = "This test cannot tell."
    else:
        lead = "These images do not show that."

    evidence = [_difference(result, metric, key) for metric in worse]
    shifts = (result.gaps_in(metric).get(shift_key(key, "mix")) for metric in worse)
    if any(shift and shift.is_shown for shift in shifts):
        evidence.append("The two groups hold different diagnoses, and allowing for that changes the picture.")
    if unshown := [_TOPICS[metric] for metric in tested if metric not in worse]:
        evidence.append(f"No difference is shown in {either(unshown)}, though one could have gone unseen.")
    if untested := [_TOPICS[metric] for metric in ORDER if metric not in tested]:
        evidence.append(f"There are too few images to test {either(untested)}.")
    return lead, " ".join(evidence)


def _difference(result: Grades, metric: Metric, key: str) -> str:
    if metric != "auc":
        return errors_text(result, metric, key)
    factor = result.factors[key]
    worse, better = (factor.groups[group] for group in worse_and_better(factor, result.gaps[key]))
    where = factor.preposition
    return f"It tells cancers from benign lesions less well {where} {worse} than {where} {better}."
