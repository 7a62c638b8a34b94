"""An intervention in words and tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.errors import count
from ddicoco_bench.reporting.frames import keyed_frame
from ddicoco_bench.reporting.results import Result
from ddicoco_bench.reporting.text_table import TextTable, with_reasons
from ddicoco_bench.reporting.views import Viewable
from ddicoco_bench.reporting.wording import SYNTHETIC, amount, heading, p_text, training_noise_text
from ddicoco_bench.scoring.intervention import BOOST, DARKEN, SHAM, Effect, Effects
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.stats.estimates import ALPHA

CAVEAT = (
    "This shows how the model responds to an edited picture. A faded lesion is not a real faint lesion, and "
    "a darkened photograph is not dark skin."
)
EDITS_MEANING = (
    "fade=F removes that share of the colour difference between lesion and skin, and boost adds half of it. "
    "darken dims the whole photograph. sham fades and then restores, so it should change nothing."
)
_TOLD = {
    "fade=0.25": "Fading lesions by a quarter",
    "fade=0.5": "Fading them by half",
    "fade=0.75": "Fading them by three quarters",
    BOOST: "Raising their contrast",
    DARKEN: "Darkening the whole photograph",
}


class Intervention(Viewable, Effects):
    """What `intervene` returns. `edits` is keyed by the edits' names, and `unedited` is a `Result`."""

    unedited: Result

    @property
    def verdict(self) -> list[str]:
        unedited, sham = self.unedited, self.edits[SHAM]
        sham_effect = f"the AUC by {sham.auc_change}, and {sham.calls_changed:.0%} of the calls"
        sentences = [
            SYNTHETIC if unedited.synthetic else "",
            ""
            if self.is_reliable
            else f"UNRELIABLE for this model: the sham, which keeps the contrast, changes {sham_effect}.",
            f"Unedited, the AUC is {unedited.groups[ALL].auc}.",
            *(self._finding(name, told) for name, told in _TOLD.items()),
            f"The sham changes {sham_effect}." if self.is_reliable else "",
            self._left_out_text(),
            f"The lesions were found automatically. {FINDER_TESTED}" if self.found_masks else "",
            CAVEAT,
            training_noise_text(unedited.runs, unedited.covers_training_noise),
        ]
        return list(filter(None, sentences))

    def _finding(self, name: str, told: str) -> str:
        edit, everyone = self.edits[name], self.unedited.groups[ALL]
        change = edit.auc_change
        if change.value is None or change.p is None:
            ranking = f"has no measurable effect on the AUC ({change.reason})"
        elif change.is_shown:
            ranking = f"{'lowers' if change.value < 0 else 'raises'} the AUC: {change}"
        else:
            why = ", once adjusted over the edits" if change.p < ALPHA else ""
            ranking = f"is not shown to change the AUC{why}: {change}"
        missed = f"{amount(edit.newly_missed_count)} of {everyone.malignant:,}"
        alarms = f"{amount(edit.new_false_alarm_count)} of {everyone.benign:,}"
        return f"{told} {ranking}. Cancers newly missed: {missed}. New false alarms: {alarms}."

    def _left_out_text(self) -> str:
        if not (missing := self.unedited.missing):
            return ""
        reasons = {**self.left_out, "not scored by this model": missing - sum(self.left_out.values())}
        causes = "; ".join(f"{reason}: {images:,}" for reason, images in reasons.items() if images)
        return f"INCOMPLETE: {count(missing, 'image')} could not be used ({causes})."

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self.context() | {"unedited": self.unedited.to_dict()}

    def to_frame(self) -> pd.DataFrame:
        """One row for each edit in each group."""
        parts = (keyed_frame("group", edit.groups).assign(edit=name) for name, edit in self.edits.items())
        return pd.concat(parts, ignore_index=True).set_index("edit").reset_index()

    def opening(self) -> list[str]:
        return [heading(self.unedited), *self.unedited.model.layout.benchmark.notes]

    def tables(self, *, whole: bool = False) -> dict[str, TextTable]:
        tables = {"edits": self._edits_table(), "edit_errors": _errors_table("Edit", dict(self.edits))}
        keys = [key for key, group in self.unedited.groups.items() if len(group.levels) == 1]
        for name in self.edits if whole else ["fade=0.5"]:
            effects = {self.unedited.groups[key].name: self.edits[name].groups[key] for key in keys}
            tables[f"groups_{name.replace('=', '_')}"] = _errors_table(
                f"{name}, by group", effects, with_auc=True
            )
        shown = {name: table for name, table in tables.items() if table.rows}
        return shown | self.unedited.tables(whole=True) if whole else shown

    def _edits_table(self) -> TextTable:
        rows = [
            [
                name,
                "n/a" if edit.contrast.value is None else f"{edit.contrast.value:.2f}",
                f"{edit.on_target:.0%}",
                str(change := edit.auc_change),
                p_text(change.p if change.p_holm is None else change.p_holm),
                "" if change.detectable is None else f"{change.detectable:.3f}",
            ]
            for name, edit in self.edits.items()
        ]
        note = (
            f"{EDITS_MEANING} Contrast is the mean WCAG ratio, measured again; unedited, it is "
            f"{self.contrast}. On target: images within 5% of the intended contrast. p is Holm-adjusted over "
            "the edits, but for the sham's."
        )
        header = ["Contrast", "On target", "Change in AUC", "p", "Detect."]
        return TextTable(
            "Edit", header, rows, with_reasons(note, (e.auc_change for e in self.edits.values()))
        )

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"edits": self.to_frame()}

    def inputs(self) -> list[Path]:
        return [*self.unedited.inputs(), *self.files]

    def context(self) -> dict[str, object]:
        return self.unedited.context()


def _errors_table(title: str, effects: dict[str, Effect], *, with_auc: bool = False) -> TextTable:
    cells = {
        name: [*[effect.auc_change] * with_auc, effect.newly_missed, effect.new_false_alarms]
        for name, effect in effects.items()
    }
    note = "Shares of the cancers and of the benign lesions, at the unedited threshold. Not adjusted."
    header = [*["Change in AUC"] * with_auc, "Newly missed", "New false alarms"]
    rows = [[name, *map(str, own)] for name, own in cells.items()]
    return TextTable(
        title, header, rows, with_reasons(note, (cell for own in cells.values() for cell in own))
    )
