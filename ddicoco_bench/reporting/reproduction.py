"""The paper's result tables and figures, from the trainer's runs."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ddicoco_bench.benchmark.factors import CONTRAST, Factor
from ddicoco_bench.benchmark.table import DDICOCO, Benchmark
from ddicoco_bench.files.outputs import check_outputs
from ddicoco_bench.reporting.charts import grouped_points, mark_provisional
from ddicoco_bench.reporting.exports import export_files, write_exports
from ddicoco_bench.reporting.figures import contrast_by_tone
from ddicoco_bench.reporting.paper import ARCHITECTURES, REPORTED
from ddicoco_bench.reporting.style import figure_style
from ddicoco_bench.reporting.terminal import bullets
from ddicoco_bench.reporting.text_table import TextTable, table_text
from ddicoco_bench.reporting.wording import SYNTHETIC
from ddicoco_bench.scoring.plan import ALL, group_key
from ddicoco_bench.stats.values import Interval
from ddicoco_bench.training.finished import FinishedRun

WIDTH = 9
STAGES = {"ood": "Before fine-tuning", "finetune": "After fine-tuning"}
Models = dict[str, FinishedRun | None]


def write_reproduction(
    runs: list[FinishedRun], others: list[Path], benchmark: Benchmark, folder: Path, *, force: bool
) -> str:
    """Export the figures and tables, and return the tables as text."""
    models, is_ddi = _models(runs), benchmark.name == DDICOCO
    notes = [SYNTHETIC] if benchmark.synthetic else []
    notes += (
        ["The paper's values are as it reports them, on splits and settings that it does not give."]
        if is_ddi
        else [f"These runs are on {benchmark.name}, not DDI, so the paper's values are not shown."]
    )
    notes += [
        f"{name}: {', '.join(run.departures)}." for name, run in models.items() if run and run.departures
    ]
    factors = (CONTRAST, benchmark.skin_tone)
    tables = ({"counts": _counts(benchmark)} if benchmark.contrast else {}) | {
        f"{track}_{factor.key}": _table(models, track, factor, is_ddi)
        for track in STAGES
        for factor in factors
    }
    if spreads := {
        f"{track}_runs": table for track in STAGES if (table := _spread_table(models, track, factors)).rows
    }:
        tables |= spreads
        notes.append("In the figures, small dots are single runs.")
    frames = {name: pd.DataFrame(table.texts[1:], columns=table.texts[0]) for name, table in tables.items()}
    figures = _figures(models, benchmark.skin_tone)
    for figure in figures.values():
        mark_provisional(figure, {"synthetic": benchmark.synthetic})
        figure.supxlabel(
            f"Our runs on {benchmark.name}. " + " ".join(notes[1 + benchmark.synthetic :]),
            fontsize=8,
            wrap=True,
        )
    captioned = {name: TextTable(t.title, t.header, t.rows, " ".join(notes)) for name, t in tables.items()}
    exports = export_files(folder, figures, captioned, frames)
    check_outputs([(each.path, each.kind) for each in exports], benchmark.files, force=force)
    write_exports(folder, exports)
    notes += [f"{other} is left out: it was trained on another benchmark." for other in others]
    return "\n\n".join([bullets(notes), *map(table_text, tables.values())])


def _models(runs: list[FinishedRun]) -> Models:
    """The paper's three, None where there is no run, then any others."""
    models: Models = dict.fromkeys(REPORTED)
    for run in runs:
        name = _architecture(run) or run.timm_name
        models[f"{name} ({run.folder})" if models.get(name) else name] = run
    return models


def _architecture(run: FinishedRun) -> str | None:
    name = run.timm_name.removeprefix("tf_")
    return next((title for start, title in ARCHITECTURES.items() if name.startswith(start)), None)


def _auc(run: FinishedRun | None, track: str, group: str) -> Interval | None:
    groups = run.results[track].groups if run and track in run.results else {}
    return groups[group].auc if group in groups else Interval() if groups else None


def _run_aucs(run: FinishedRun | None, track: str, group: str) -> list[float]:
    return run.results[track].details.run_aucs.get(group, []) if run and track in run.results else []


def _groups(*factors: Factor) -> dict[str, str]:
    """The key and name of each group that the paper shows."""
    return {group_key({factor.key: level.value}): level.name for factor in factors for level in factor.ends}


def _spread_table(models: Models, track: str, factors: tuple[Factor, ...]) -> TextTable:
    rows = [
        [name, title, str(len(aucs)), f"{min(aucs):.3f}", f"{max(aucs):.3f}"]
        for name, run in models.items()
        for group, title in ({ALL: "All images"} | _groups(*factors)).items()
        if (aucs := _run_aucs(run, track, group))
    ]
    return TextTable(f"{STAGES[track]}, over runs", ["AUC in", "Runs", "Lowest", "Highest"], rows)


def _counts(benchmark: Benchmark) -> TextTable:
    table, rows = benchmark.table, []
    tones = [level.value for level in benchmark.skin_tone.levels]
    for level in CONTRAST.levels:
        own = table[table[CONTRAST.column] == level.value]
        images = own.get(benchmark.skin_tone.column, pd.Series()).value_counts()
        rows.append([level.name, *(str(images.get(tone, 0)) for tone in tones), str(len(own))])
    return TextTable("Images", [*tones, "Total"], rows)


def _table(models: Models, track: str, factor: Factor, is_ddi: bool) -> TextTable:
    beside_paper = is_ddi and track == "finetune"
    rows = []
    for name, run in models.items():
        reported = REPORTED.get((_architecture(run) if run else name) or "", {})
        for group, title in _groups(factor).items():
            paper = [f"{reported[group]:.3f}" if reported else ""] if beside_paper else []
            rows.append([name, title, _auc(run, track, group) or "missing", *paper])
        if run and track in run.results and (gap := run.results[track].gaps.get(factor.key)):
            first, second = (group_key({factor.key: level}) for level in factor.gap or ())
            paper = [f"{reported[first] - reported[second]:+.3f}" if reported else ""] if beside_paper else []
            rows.append([name, "Gap", gap, *paper])
    return TextTable(
        STAGES[track], ["AUC in", "Ours (95% interval)", *(["Paper"] if beside_paper else [])], rows
    )


@figure_style()
def _figures(models: Models, scale: Factor) -> dict[str, Figure]:
    figures = {}
    for factor in (CONTRAST, scale):
        groups = _groups(factor).items()
        figure = figures[factor.key] = Figure((max(WIDTH, 2.6 * len(models)), 3.6), layout="constrained")
        for axes, track in zip(figure.subplots(1, 2, sharey=True), STAGES, strict=True):
            series = {title: [_auc(run, track, key) for run in models.values()] for key, title in groups}
            runs = {title: [_run_aucs(run, track, key) for run in models.values()] for key, title in groups}
            grouped_points(axes, list(models), series, STAGES[track], runs)
    for index, (name, run) in enumerate(models.items()):
        # The paper draws this for InceptionV3, which therefore shows even when it is missing.
        if run or index == 0:
            stem = run.timm_name.partition(".")[0] if run else "inception_v3"
            figure = figures[f"contrast_by_tone_{index + 1}_{stem}"] = Figure(
                (WIDTH, 6), layout="constrained"
            )
            for panels, track in zip(figure.subplots(2, 2, sharey=True), STAGES, strict=True):
                tones, contrasts = contrast_by_tone(run.results.get(track) if run else None, scale)
                grouped_points(panels[0], list(contrasts), tones)
                grouped_points(panels[1], list(tones), contrasts)
                for axes in panels:
                    axes.set_xlabel(f"{name}, {STAGES[track].lower()}")
    return figures
