"""An intervention's views and tables."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from ddicoco_bench.reporting.answers import Answer, Caveat
from ddicoco_bench.reporting.answers.edits import edit_answers, edit_caveats
from ddicoco_bench.reporting.frames import keyed_frame
from ddicoco_bench.reporting.results import Result
from ddicoco_bench.reporting.text_table import TextTable
from ddicoco_bench.reporting.views import Viewable
from ddicoco_bench.reporting.wording import amount, heading, p_text, thresholds_text
from ddicoco_bench.scoring.intervention import Effect, Effects
from ddicoco_bench.scoring.plan import ALL
from ddicoco_bench.stats.values import Interval

EDITS_MEANING = (
    "fade=F removes that share of the colour difference between lesion and skin, and boost adds half of it. "
    "wash=F does the same to the whole picture, as a control. darken dims the whole photograph. sham fades "
    "and then restores, which shows what rounding does."
)


class Intervention(Viewable, Effects):
    """What `intervene` returns. `edits` is keyed by the edits' names, and `unedited` is a `Result`."""

    unedited: Result

    @cached_property
    def caveats(self) -> list[Caveat]:
        return edit_caveats(self)

    @cached_property
    def answers(self) -> list[Answer]:
        return edit_answers(self, self.caveats)

    def to_frame(self) -> pd.DataFrame:
        """One row for each edit in each group."""
        parts = (keyed_frame("group", edit.groups).assign(edit=name) for name, edit in self.edits.items())
        return pd.concat(parts, ignore_index=True).set_index("edit").reset_index()

    def opening(self) -> list[str]:
        return [heading(self.unedited), *self.unedited.model.layout.benchmark.notes]

    def summary(self) -> TextTable:
        controls = {key: self.edits.get(edit.plan.control or "") for key, edit in self.edits.items()}
        rows = [
            [
                key,
                _mean_text(edit.contrast),
                edit.auc_change,
                control.auc_change if (control := controls[key]) else "",
            ]
            for key, edit in self.edits.items()
            if edit.plan.role != "control"
        ]
        auc = self.unedited.groups[ALL].auc
        note = f"Unedited, the AUC is {auc}, and the mean contrast {_mean_text(self.contrast)}."
        return TextTable("Edit", ["Contrast", "Change in AUC", "Under its control"], rows, note)

    def edit_tables(self) -> dict[str, TextTable]:
        tables = {"edits": self._edits_table(), "edit_errors": self._errors_table()}
        groups = {key: group for key, group in self.unedited.groups.items() if len(group.levels) == 1}
        for edit in self.with_role("test"):
            effects = {group.name: edit.groups[key] for key, group in groups.items()}
            tables[f"groups_{edit.plan.key.replace('=', '_')}"] = _groups_table(edit.plan.key, effects)
        return {name: table for name, table in tables.items() if table.rows}

    def tables(self) -> dict[str, TextTable]:
        return self.edit_tables() | self.unedited.tables()

    def _edits_table(self) -> TextTable:
        rows = [
            [
                name,
                _mean_text(edit.contrast),
                f"{edit.on_target:.0%}",
                change := edit.auc_change,
                p_text(change.p if change.p_holm is None else change.p_holm),
                "" if change.detectable is None else f"{change.detectable:.3f}",
            ]
            for name, edit in self.edits.items()
        ]
        note = (
            f"{EDITS_MEANING} Contrast is the mean WCAG ratio, measured again; unedited, it is "
            f"{self.contrast}. On target: images within 5% of the intended contrast. p is Holm-adjusted over "
            "the edits, but for the controls' and the sham's."
        )
        return TextTable("Edit", ["Contrast", "On target", "Change in AUC", "p", "Detect."], rows, note)

    def _errors_table(self) -> TextTable:
        counts = {
            "Newly missed": "newly_missed_count",
            "Newly caught": "newly_caught_count",
            "New false alarms": "new_false_alarm_count",
            "Newly cleared": "newly_cleared_count",
        }
        rows = [
            [key, *(amount(getattr(edit, n)) for n in counts.values())] for key, edit in self.edits.items()
        ]
        everyone = self.unedited.groups[ALL]
        note = (
            f"Of {everyone.malignant:,} cancers and {everyone.benign:,} benign lesions, at the unedited "
            f"threshold. {thresholds_text({'': self.unedited})}"
        )
        return TextTable("Edit", list(counts), rows, note)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"edits": self.to_frame()}

    def provenance(self) -> list[str]:
        return self.unedited.provenance()

    def inputs(self) -> list[Path]:
        return [*self.unedited.inputs(), *self.files]

    def context(self) -> dict[str, object]:
        return self.unedited.context()


def _mean_text(contrast: Interval) -> str:
    return "n/a" if contrast.value is None else f"{contrast.value:.2f}"


def _groups_table(edit: str, effects: dict[str, Effect]) -> TextTable:
    rows = [
        [name, own.auc_change, own.sensitivity_change, own.specificity_change]
        for name, own in effects.items()
    ]
    header = ["Change in AUC", "In sensitivity", "In specificity"]
    return TextTable(f"{edit}, by group", header, rows, "At the unedited threshold. Not adjusted.")
