"""The answers of `compare` and `table`: whose errors are fewer, who is harmed, and whether a gap closed."""

from collections.abc import Sequence
from dataclasses import replace

from ddicoco_bench.reporting.answers import Answer, Caveat, Gravity, sentences
from ddicoco_bench.reporting.answers.caveats import caveats_of
from ddicoco_bench.reporting.answers.closing import Pair, closing_answer
from ddicoco_bench.reporting.answers.gaps import gap_answers
from ddicoco_bench.reporting.answers.numbers import against_text, allows_text, certainty_text, does, size_text
from ddicoco_bench.reporting.answers.one_model import AUC_MEANING, result_answers
from ddicoco_bench.reporting.answers.unanswered import unanswered_answer
from ddicoco_bench.reporting.wording import names_text, sentence
from ddicoco_bench.scoring.comparison import TwoModels
from ddicoco_bench.scoring.metrics import CONCERNS, Metric
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.scoring.ranking import RankedModels


def comparison_caveats(comparison: TwoModels) -> list[Caveat]:
    same = Caveat("A and B are the same predictions, so they cannot differ.", Gravity.WARNING)
    return [
        *([same] if comparison.same_scores else []),
        *caveats_of(dict(zip("AB", comparison.results, strict=True))),
    ]


def comparison_answers(comparison: TwoModels, caveats: Sequence[Caveat]) -> list[Answer]:
    a, b = comparison.results
    pair = Pair("A", a, "B", b, comparison)
    if a.track == b.track:
        closing = closing_answer([pair], caveats, "Does either close a gap of the other's?", either_way=True)
    else:
        tuned = pair if a.track == "finetune" else pair.turned_round()
        closing = closing_answer([tuned], caveats, f"Does fine-tuning ({tuned.name}) close a gap?")
    return [
        _overall([pair]),
        *gap_answers({"A": a, "B": b}, caveats),
        *unanswered_answer({"A": a, "B": b}),
        *closing,
    ]


def table_answers(table: RankedModels, caveats: Sequence[Caveat]) -> list[Answer]:
    if not table.differences:
        return result_answers(table.first, caveats)
    reference = table.reference
    pairs = [
        Pair(name, table.models[name], reference, table.models[reference], paired)
        for name, paired in table.differences.items()
    ]
    overall = _overall(pairs)
    return [
        replace(overall, evidence=[*overall.evidence, _best_text(table)]),
        *gap_answers(table.models, caveats),
        *unanswered_answer(table.models),
        *closing_answer(pairs, caveats, f"Does any close a gap of {reference}?"),
    ]


def _overall(pairs: Sequence[Pair]) -> Answer:
    """The pairs share their reference."""
    shown = [
        _difference(metric, own, worse=direction < 0)
        for metric in CONCERNS
        for direction in (-1, 1)
        if (own := [pair for pair in pairs if pair.direction(metric) == direction])
    ]
    unshown = sentences(_no_difference(metric, pairs) for metric in CONCERNS)
    lead = "Yes." if shown else "These images cannot tell them apart."
    question = (
        f"Do they differ from {pairs[0].reference_name} overall?"
        if len(pairs) > 1
        else "Do they differ overall?"
    )
    return Answer(question, lead, [*shown, *unshown], meaning=AUC_MEANING)


def _levels(metric: Metric, pairs: Sequence[Pair]) -> str:
    return against_text(metric, (pair.result.groups[ALL] for pair in pairs), [pairs[0].reference.groups[ALL]])


def _difference(metric: Metric, pairs: Sequence[Pair], *, worse: bool) -> str:
    who, verb = names_text([pair.name for pair in pairs]), does(metric, len(pairs), worse=worse)
    certainty = certainty_text(metric, [pair.change(metric) for pair in pairs])
    return f"{who} {verb} than {pairs[0].reference_name}: {_levels(metric, pairs)} ({certainty})."


def _no_difference(metric: Metric, pairs: Sequence[Pair]) -> str:
    topic, changes = metric.words.topic, [pair.change(metric) for pair in pairs]
    if all(change.p is None for change in changes):
        return sentence(f"{topic} cannot be compared ({changes[0].reason}).")
    own = [pair for pair in pairs if pair.change(metric).p is not None and not pair.direction(metric)]
    if not own:
        return ""
    whose = "" if len(own) == len(pairs) else f" for {names_text([pair.name for pair in own])}"
    targets = {model.model.fitted_for for pair in own for model in (pair.result, pair.reference)}
    if len(targets) == 1 and own[0].result.model.is_flattered(metric):
        return sentence(f"{topic} are alike by design{whose}: {_levels(metric, own)}.")
    widest = max(
        abs(limit or 0) for pair in own for limit in (pair.change(metric).low, pair.change(metric).high)
    )
    return (
        f"No difference in {topic} is shown{whose} ({_levels(metric, own)}), but {allows_text(len(own))} "
        f"{size_text(metric, widest)}."
    )


def _best_text(table: RankedModels) -> str:
    standings = table.standings
    best = min(standings, key=lambda name: standings[name].rank)
    tied = [name for name, standing in standings.items() if standing.ties_best and name != best]
    ties = (
        f"but these images cannot tell {names_text(tied)} from it"
        if tied
        else "and every other is shown to be lower"
    )
    return f"{best} has the highest AUC, {ties}."
