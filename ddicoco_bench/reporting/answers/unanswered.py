"""Whether a model gives no answer more often for some groups."""

from collections.abc import Mapping

from ddicoco_bench.reporting.answers import NOT_SHOWN, Answer
from ddicoco_bench.reporting.wording import amount, p_text, subject_text
from ddicoco_bench.scoring.metrics import UNANSWERED
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.result import Grades


def unanswered_answer(models: Mapping[str, Grades]) -> list[Answer]:
    """None if every image was answered."""
    gaps, totals = [], []
    for name, result in models.items():
        if not result.model.outcomes.unanswered.any():
            continue
        who = subject_text([name], len(models))
        totals.append(
            f"{who} gives no answer for {_share(result, ALL)} images, which are taken as "
            f"{result.unanswered_as}."
        )
        for key in result.primary_gaps:
            if (gap := result.gaps_in(UNANSWERED)[key]).is_shown:
                factor = result.factors[key]
                more, fewer = (factor.gap or ())[:: gap.direction]
                counts = f"{_share(result, more)}, against {_share(result, fewer)} (p {p_text(gap.p_holm)})"
                gaps.append(
                    f"{who} declines more often {factor.preposition} {factor.groups[more]}: {counts}."
                )
    question = "Are some groups left without an answer more often?"
    return [Answer(question, "Yes." if gaps else NOT_SHOWN, [*gaps, *totals])] if totals else []


def _share(result: Grades, group: str) -> str:
    rows = result.layout.plan.groups[group].members.rows
    return f"{amount(result.model.outcomes.unanswered[:, rows].sum(axis=1).mean())} of {len(rows):,}"
