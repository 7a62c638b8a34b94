"""The answers of `intervene`. An effect of contrast is claimed only where an edit's control bears it out."""

from collections.abc import Sequence

from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.reporting.answers import NO_ANSWER, Answer, Caveat, Gravity, sentences, undone
from ddicoco_bench.reporting.answers.caveats import caveats_of
from ddicoco_bench.reporting.wording import amount, either
from ddicoco_bench.scoring.intervention import EditEffect, Effects
from ddicoco_bench.scoring.metrics import AUC, CONCERNS, PRIMARY_CONCERNS, Metric
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.stats.estimates import ALPHA

ONLY_EDITS = (
    "This shows how the model responds to an edited picture. A faded lesion is not a real faint lesion, and "
    "a darkened photograph is not dark skin."
)
CONTROL_MEANING = (
    "Each edit of contrast has a control, which reaches the same contrast by drawing the whole picture "
    "towards the skin's colour, or away from it. That leaves no seams. An effect is put down to contrast "
    "only where both show it."
)


def edit_caveats(result: Effects) -> list[Caveat]:
    name, own = result.unedited.name, []
    for sham in () if result.is_reliable else result.with_role("sham"):
        text = (
            f"UNRELIABLE for this model: the sham, which keeps the contrast, changes the AUC by "
            f"{sham.auc_change}, and {sham.calls_changed:.0%} of the calls."
        )
        own.append(Caveat(text, Gravity.VOID, [name]))
    own += caveats_of({name: result.unedited})
    causes = "; ".join(f"{reason}: {images:,}" for reason, images in result.left_out.items())
    notes = [
        f"Some images could not be edited ({causes})." if causes else "",
        f"The lesions were found automatically. {FINDER_TESTED}" if result.found_masks else "",
        ONLY_EDITS,
    ]
    # The unedited result speaks of the finder too, if it measured the benchmark's contrast.
    own = [caveat for caveat in own if FINDER_TESTED not in caveat.text or not result.found_masks]
    return [*own, *(Caveat(text, Gravity.NOTE) for text in sentences(notes))]


def edit_answers(result: Effects, caveats: Sequence[Caveat]) -> list[Answer]:
    tests, usual = result.with_role("test"), result.contrast.value or 0
    controlled = [edit for edit in tests if edit.plan.control]
    fades = [edit for edit in controlled if (edit.contrast.value or 0) <= usual]
    lead = _lead(fades)
    if undone(caveats, Gravity.VOID if lead.startswith("Yes") else Gravity.NO_COMFORT):
        lead = NO_ANSWER
    fading = Answer(
        "Does it do worse when the same lesions are fainter?",
        lead,
        [_finding(result, edit) for edit in sorted(fades, key=_strongest_first)],
        meaning=CONTROL_MEANING,
    )
    others = [edit for edit in tests if edit.plan.key not in {fade.plan.key for fade in fades}]
    is_moved = any(edit.change_in(metric).is_shown for edit in others for metric in CONCERNS)
    evidence = [_finding(result, edit) for edit in others]
    return [
        fading,
        Answer("Do the other edits change it?", "Yes." if is_moved else "No change is shown.", evidence),
    ]


def _strongest_first(fade: EditEffect) -> tuple[bool, float]:
    return not fade.borne_out, fade.contrast.value or 0


def _lead(fades: Sequence[EditEffect]) -> str:
    harms = [(metric, edit) for metric in CONCERNS for edit in fades if edit.change_in(metric).direction < 0]
    borne_out = {metric for metric, edit in harms if metric.key in edit.borne_out}
    if AUC in borne_out:
        return "Yes."
    if borne_out:
        topics = either([metric.words.topic for metric in CONCERNS if metric in borne_out], "and")
        is_primary = borne_out.intersection(PRIMARY_CONCERNS)
        return f"Yes, in {topics}." if is_primary else f"Only in {topics}."
    return "The edits and their controls disagree." if harms else "These edits do not show that."


def _finding(result: Effects, edit: EditEffect) -> str:
    before, change = result.unedited.groups[ALL], edit.auc_change
    if change.p is None:
        ranking = f"has no measurable effect on the AUC ({change.reason})"
    elif not change.is_shown:
        ranking = f"is not shown to change the AUC{', once adjusted' if change.p < ALPHA else ''}: {change}"
    elif result.is_reliable and _stands(edit, AUC):
        ranking = f"{'lowers' if change.direction < 0 else 'raises'} the AUC: {change}"
    else:
        ranking = f"gives {change} in AUC"
    missed = f"from {amount(before.missed)} to {amount(edit.missed)} of {before.malignant:,}"
    alarms = f"from {amount(before.false_alarms)} to {amount(edit.false_alarms)} of {before.benign:,}"
    text = f"{edit.plan.told} takes missed cancers {missed}, and false alarms {alarms}."
    shown = [metric for metric in CONCERNS if edit.change_in(metric).is_shown]
    if errors := [metric.words.topic for metric in shown if metric.words.errors]:
        text += f" The change in {either(errors, 'and')} is beyond chance."
    text += f" The edit {ranking}."
    if doubted := [metric.words.topic for metric in shown if not _stands(edit, metric)]:
        text += f" Its control does not bear out the change in {either(doubted)}, which may come from seams."
    return text


def _stands(edit: EditEffect, metric: Metric) -> bool:
    return edit.plan.control is None or metric.key in edit.borne_out
