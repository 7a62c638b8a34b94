"""Whether a model, or its difference from another, meets the user's requirements."""

from collections.abc import Mapping, Sequence

from ddicoco_bench.reporting.answers import Answer
from ddicoco_bench.reporting.wording import rounded
from ddicoco_bench.scoring.requirements import Requirement
from ddicoco_bench.scoring.result import Group

MEANING = (
    "A requirement is met only if its whole 95% interval meets it, and failed only if none of it does. The "
    "images that would decide one are a rough guide, which holds if the estimate does."
)
_CLASS_WORDS = {"malignant": "cancers", "benign": "benign lesions"}


def requirements_answer(
    requirements: Sequence[Requirement], groups: Mapping[str, Group], subject: str
) -> list[Answer]:
    if not requirements:
        return []
    ordered = sorted(requirements, key=lambda each: ("failed", "undecided", "met").index(each.status))
    lead = {"failed": "No.", "undecided": "These images cannot decide.", "met": "Yes."}[ordered[0].status]
    evidence = [_finding(requirement, groups) for requirement in ordered]
    return [Answer(f"Does {subject} meet the requirements?", lead, evidence, meaning=MEANING, is_list=True)]


def _finding(requirement: Requirement, groups: Mapping[str, Group]) -> str:
    estimate = requirement.estimate
    found = f"is {estimate}" if estimate.value is not None else f"cannot be measured ({estimate.reason})"
    text = f"{requirement.status.upper()}: {requirement.text}. It {found}."
    if requirement.reason and requirement.reason not in found:
        return f"{text} More images may not decide it, as {requirement.reason}."
    needs = [f"{_more_text(more)} ({groups[key].name})" for key, more in requirement.images_needed.items()]
    return f"{text} Deciding it would take about {'; '.join(needs)}." if needs else text


def _more_text(by_class: Mapping[str, int]) -> str:
    return " and ".join(f"{rounded(images)} more {_CLASS_WORDS[kind]}" for kind, images in by_class.items())
