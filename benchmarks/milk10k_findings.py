"""Rebuild docs/milk10k-findings.md and its figure from the board's MILK10k entries.

    python benchmarks/milk10k_findings.py

An entry holds no edited images, so the fading result is read from `milk10k_fading.json`. That is the output
of `milk10k_fading.py`.
"""

import json
from dataclasses import fields
from pathlib import Path

from jinja2 import StrictUndefined, Template

from ddicoco_bench import Difference, compare
from ddicoco_bench.leaderboard.benchmarks import Benchmarks
from ddicoco_bench.leaderboard.figure import forest_figure
from ddicoco_bench.leaderboard.ranking import read_entries, track_table
from ddicoco_bench.reporting.model_tables import ForestColumn
from ddicoco_bench.scoring.metrics import AUC, SENSITIVITY, SPECIFICITY

HERE, ROOT = Path(__file__).parent, Path(__file__).parents[1]
PAGE, FIGURE = "docs/milk10k-findings.md", "docs/milk10k-findings.svg"
PLAIN, BALANCED, FADED = "convnext-t-probe", "convnext-t-probe-balanced", "convnext-t-fine-tuned"
COLOURS = "milk10k-colours-logistic-regression"
TONES = {f"contrast|skin_tone={tone}": tone for tone in ("4-5", "3", "0-2")}
PANELS = {"contrast": "All images", "contrast|equal_mix": "At equal diagnosis mix"}
PANELS |= {key: f"Within skin tone {tone}" for key, tone in TONES.items()}
EDITS = {
    "fade=0.5": "The lesion faded by half",
    "fade=0.75": "Faded by three quarters",
    "sham": "Faded by half, then restored (the sham)",
    "darken": "The whole photograph darkened",
}
OUTCOMES = {AUC: "AUC", SENSITIVITY: "missed cancers", SPECIFICITY: "false alarms"}
CAPTION = (
    "The contrast gap in AUC on MILK10k, with 95% intervals. Right of zero, low contrast is ranked worse."
)


def tally(results, key, field="gaps"):
    """For how many models the gap's own test finds each direction."""
    gaps = [getattr(result, field)[key] for result in results.values()]
    low, high = (sum(gap.is_shown and sign * gap.value > 0 for gap in gaps) for sign in (1, -1))
    values = sorted(gap.value for gap in gaps)
    return (
        f"low contrast is shown to fare worse in {low or 'none'} of {len(gaps)} models, and high contrast in "
        f"{high or 'none'}. The gaps run from {values[0]:+.3f} to {values[-1]:+.3f}."
    )


def auc_change(effect):
    difference = Difference(**{field.name: effect["auc_change"][field.name] for field in fields(Difference)})
    direction = "falls" if difference.value < 0 else "rises"
    return f"{direction if difference.is_shown else 'is not shown to change'}: {difference}"


def fading_values():
    stored = json.loads((HERE / "milk10k_fading.json").read_text())
    rows = []
    for key, words in EDITS.items():
        effect = stored["edits"][key]
        beside_control = ("", "")
        if control := effect["plan"]["control"]:
            agreed = [name for metric, name in OUTCOMES.items() if metric.key in effect["borne_out"]]
            beside_control = (auc_change(stored["edits"][control]), ", ".join(agreed) or "nothing")
        errors = (round(effect["missed"]), round(effect["false_alarms"]))
        rows.append((words, auc_change(effect), *beside_control, *errors))
    fades = [effect for key, effect in stored["edits"].items() if key.startswith("fade=")]
    borne_out = {
        name: sum(metric.key in fade["borne_out"] for fade in fades) for metric, name in OUTCOMES.items()
    }
    return {
        "faded": stored["unedited"]["groups"]["all"],
        "fading": rows,
        "strengths": len(fades),
        "borne_out": borne_out,
    }


def balancing_rows(plain, balanced):
    paired = compare(balanced, plain)
    groups = {"all": "AUC", "contrast=low": "AUC on low contrast"}
    rows = [
        (title, plain.groups[key].auc, balanced.groups[key].auc, paired.groups[key])
        for key, title in groups.items()
    ]
    for metric in (AUC, SENSITIVITY, SPECIFICITY):
        gaps = (each.gaps_in(metric)["contrast"] for each in (plain, balanced, paired))
        rows.append((f"Contrast gap in {metric.name}", *gaps))
    return rows


def build():
    entries, faults = read_entries(ROOT, Benchmarks(None, None), only="milk10k")
    if faults:
        raise SystemExit("\n".join(faults.values()))
    fitted, untuned = (dict(track_table(entries, track).models) for track in ("finetune", "ood"))
    names = {entry.folder_name: entry.metadata.name for entry in entries}
    # The colours model sees the contrast itself, and the balanced one is the plain one's twin.
    tuned = {folder: result for folder, result in fitted.items() if folder not in (COLOURS, BALANCED)}
    template = (HERE / "milk10k_findings.md.jinja").read_text()
    page = Template(template, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True).render(
        tally=tally,
        tuned=tuned,
        untuned=untuned,
        tones=TONES,
        faded_name=names[FADED],
        plain_name=names[PLAIN],
        balancing=balancing_rows(fitted[PLAIN], fitted[BALANCED]),
        **fading_values(),
    )
    networks = tuned | untuned
    columns = [
        ForestColumn(title, "high - low", 0, [result.gaps[key] for result in networks.values()], [])
        for key, title in PANELS.items()
    ]
    return {PAGE: page, FIGURE: forest_figure({key: names[key] for key in networks}, columns, CAPTION)}


if __name__ == "__main__":
    for name, text in build().items():
        (ROOT / name).write_text(text)
