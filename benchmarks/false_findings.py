"""How often each further test finds what is not there, on cases made to mislead it.

    python benchmarks/false_findings.py [REPEATS [TRIAL...]]

Each trial draws new images from DDI-CoCo's rows, so that the diagnosis mix varies as it would.
"""

import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from interval_coverage import as_model

from ddicoco_bench import agreement, load_benchmark, table
from ddicoco_bench.contrast.edits import EDITS
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.scoring.calibration import CalibrationLayout
from ddicoco_bench.scoring.details import DetailLayout
from ddicoco_bench.scoring.diagnoses import DiagnosisLayout
from ddicoco_bench.scoring.factors import factor_result
from ddicoco_bench.scoring.intervention import Effects, Responses
from ddicoco_bench.scoring.layout import Layout
from ddicoco_bench.scoring.losses import find_losses
from ddicoco_bench.scoring.metrics import AUC, CONCERNS, SPECIFICITY
from ddicoco_bench.scoring.options import ScoringOptions
from ddicoco_bench.scoring.pairing import Paired
from ddicoco_bench.scoring.result import Grades


def redrawn(rng, benchmark, by=(), **columns):
    rows = benchmark.table.sample(frac=1, replace=True, random_state=rng, ignore_index=True)
    rows = rows.assign(cluster=rows.index, **columns)
    return Layout(
        replace(benchmark, table=rows), np.ones(len(rows), bool), ScoringOptions(by=by), by_fold=False
    )


def scored(rng, layout, skill=1.2, shift=0.0):
    scores = rng.normal(size=len(layout.table)) + np.asarray(skill) * layout.sample.labels + np.asarray(shift)
    return as_model(layout, scores[None])


def true_gap_that_no_diagnosis_explains(rng, benchmark):
    layout = redrawn(rng, benchmark)
    model = scored(rng, layout, np.where(layout.table["skin_tone"] == "V-VI", 0.5, 1.5))
    return {
        f"{m.key} {key}": g.is_shown
        for m in CONCERNS
        for key, g in model.gaps(m).items()
        if g.kind == "shift"
    }


def diagnoses_differ_in_difficulty(rng, benchmark):
    layout = redrawn(rng, benchmark)
    names = np.unique(benchmark.table["diagnosis"])
    difficulty = np.random.default_rng(1).normal(0, 0.7, len(names))[
        names.searchsorted(layout.table["diagnosis"])
    ]
    model, found = scored(rng, layout, shift=difficulty), {}
    for metric in CONCERNS:
        for key, gap in model.gaps(metric).items():
            if gap.kind == "equal_mix" and gap.p is not None:
                found[f"{metric.key} {key}"] = gap.is_shown
                if metric is AUC:
                    plan, index = layout.plan.gaps[key], layout.measure(AUC).index
                    weights = np.eye(len(index))[[index[plan.plus[0]], index[plan.minus[0]]]]
                    variance = model.estimates(AUC).variance(np.diff(weights, axis=0))
                    found[f"value {key}"], found[f"error {key}"] = gap.value, np.sqrt(variance[0])
    return found


def scores_drift_with_contrast(rng, benchmark):
    layout = redrawn(rng, benchmark)
    rank, details = layout.table["contrast"].rank(pct=True), DetailLayout(layout)
    drifts = {"steadily": 3 * rank, "ever faster": 4 * rank**4, "in a step": 2.0 * (rank > 0.3)}
    found = {name: details.trend(scored(rng, layout, shift=drift)).is_shown for name, drift in drifts.items()}
    sloping = scored(rng, layout, 0.7 + rank)
    return found | {
        "(power of the trend, under a true one)": details.trend(sloping).is_shown,
        "(power of the median split)": sloping.gaps(AUC)["contrast"].p < 0.05,
    }


def a_factor_of_six_unequal_levels(rng, benchmark):
    site = rng.choice(list("abcdef"), len(benchmark), p=[0.35, 0.25, 0.15, 0.1, 0.08, 0.07])
    layout = redrawn(rng, benchmark, "site", site=site)
    model = scored(rng, layout)
    any_difference = factor_result(model, layout.groupings[-1]).any_difference
    found = {f"any difference in {metric}": p < 0.05 for metric, p in any_difference.items()}
    for metric in CONCERNS:
        found[f"any gap in {metric.key}"] = any(
            g.is_shown for g in model.gaps(metric).values() if g.kind == "level"
        )
    return found


def calibration_outside_its_interval(rng, benchmark):
    """Risks are skewed, and calibrated but for a factor. The images' groups are as in DDI."""
    found = {}
    for name, (a, b), factor in (("calibrated", (0.5, 1.5), 1), ("halved", (1, 2), 0.5)):
        risk = rng.beta(a, b, len(benchmark))
        rows = benchmark.table.assign(label=rng.random(len(risk)) < risk, cluster=benchmark.table.index)
        layout = Layout(
            replace(benchmark, table=rows), np.ones(len(rows), bool), ScoringOptions(), by_fold=False
        )
        calibration = CalibrationLayout(layout).calibration(as_model(layout, factor * risk[None]))
        mean, square = a / (a + b), a * (a + 1) / ((a + b) * (a + b + 1))
        truths = {"brier": (factor**2 - 2 * factor) * square + mean, "excess": (factor - 1) * mean}
        for group, (measure, truth) in product(("all", "contrast=high,skin_tone=I-II"), truths.items()):
            if (interval := getattr(calibration.groups[group], measure)).value is not None:
                found[f"{name}, {measure} in {group}"] = not interval.low <= truth <= interval.high
        found[f"{name}, any gap in excess risk"] = any(
            gap.is_shown for gap in calibration.excess_gaps.values()
        )
    return found


def ten_equal_models(rng, benchmark):
    shared = rng.normal(size=len(benchmark))
    scores = (shared + rng.normal(size=len(benchmark)) + 1.5 * benchmark.labels for _ in range(10))
    models = table([pd.Series(own, benchmark.table["image_id"]) for own in scores], benchmark=benchmark)
    changes = models.differences.values()
    return {
        "any set below the best": not all(standing.ties_best for standing in models.standings.values()),
        "any change in the skin-tone gap in AUC": any(c.gaps["skin_tone"].is_shown for c in changes),
        "any change in that in sensitivity": any(c.sensitivity_gaps["skin_tone"].is_shown for c in changes),
    }


def edits_that_change_scores_but_not_skill(rng, benchmark):
    """Each edit draws part of every score's noise afresh. The runs differ in skill, and share most noise."""
    runs, kept = int(rng.choice([1, 3])), rng.choice([0.8, 0.98])
    shape = (len(EDITS) + 1, runs, len(benchmark))
    lasting, fresh = (
        0.8 * rng.normal(size=(count, 1, len(benchmark))) + 0.6 * rng.normal(size=(count, *shape[1:]))
        for count in (1, len(EDITS) + 1)
    )
    noise = np.sqrt(kept) * lasting + np.sqrt(1 - kept) * fresh
    scores = noise + rng.normal(1.4, 0.2, (runs, 1)) * benchmark.labels
    contrast = np.ones(shape[::2])
    track = str(rng.choice(["ood", "finetune"]))
    scores[-2] -= 0.25 * benchmark.labels  # The last of the tests.
    responses = Responses([edit.plan for edit in EDITS], scores, contrast, contrast, {})
    unedited = Grades.of(Predictions(benchmark, track, responses.scored, scores[0], ()))
    *idle, harmful = Effects.of(responses, unedited).with_role("test")
    found = {f"any change in {m.key}": any(edit.change_in(m).is_shown for edit in idle) for m in CONCERNS}
    return found | {"(power for a loss of 0.05 in AUC)": harmful.auc_change.is_shown}


def false_alarms_at_two_fitted_thresholds(rng, benchmark):
    """Two models of equal skill, and then one of more. Each threshold is fitted on the same cancers."""
    found = {}
    for by_fold, skill, runs in ((False, 0.5, 1), (False, 2.2, 1), (False, 1.2, 3), (True, 1.2, 1)):
        layout = Layout(benchmark, np.ones(len(benchmark), bool), ScoringOptions(), by_fold=by_fold)
        shared = rng.normal(size=len(benchmark))
        reference, equal, better = (
            as_model(
                layout, (shared + rng.normal(size=(runs, len(shared)))) / 2**0.5 + own * layout.sample.labels
            )
            for own in (skill, skill, skill + 0.5)
        )
        case = f"skill {skill}, {runs} runs, {'folds' if by_fold else 'no folds'}"
        for name, model in ((case, equal), (f"(power, {case})", better)):
            found[name] = Paired.between(model, reference, every_gap=False).change_in(SPECIFICITY).is_shown
    return found


def a_cancer_that_is_missed_more(rng, benchmark):
    layout = redrawn(rng, benchmark)
    by_diagnosis, is_cancer = DiagnosisLayout(layout), layout.sample.labels
    commonest = layout.diagnoses == np.bincount(layout.diagnoses[is_cancer]).argmax()
    return {
        "any cancer named": bool(by_diagnosis.most_missed(scored(rng, layout))),
        "(power)": bool(by_diagnosis.most_missed(scored(rng, layout, 1.4 - commonest))),
    }


def images_that_go_missing(rng, benchmark):
    is_dark_cancer = benchmark.labels & (benchmark.table["skin_tone"] == "V-VI").to_numpy()
    chances = {
        "a tenth at random": 0.1,
        "(power, for a third of the dark cancers)": 0.1 + 0.25 * is_dark_cancer,
    }
    layouts = {
        name: Layout(benchmark, rng.random(len(benchmark)) > chance, ScoringOptions(), by_fold=False)
        for name, chance in chances.items()
    }
    return {name: "skin_tone" in find_losses(layout).uneven for name, layout in layouts.items()}


def kappa_outside_its_interval(rng, _):
    found = {}
    for kappa in (0.5, 0.9):
        first = rng.random(100) < 0.5
        second = first ^ (rng.random(100) < (1 - kappa) / 2)
        ids, groups = [f"i{number}" for number in range(100)], np.where([first, second], "high", "low")
        tables = [pd.DataFrame({"image_id": ids, "contrast": 2.0, "contrast_group": own}) for own in groups]
        interval = agreement(*tables).kappa
        found[f"{kappa} on 100 images"] = not interval.low <= kappa <= interval.high
    return found


TRIALS = (
    true_gap_that_no_diagnosis_explains,
    diagnoses_differ_in_difficulty,
    scores_drift_with_contrast,
    a_factor_of_six_unequal_levels,
    calibration_outside_its_interval,
    ten_equal_models,
    edits_that_change_scores_but_not_skill,
    false_alarms_at_two_fitted_thresholds,
    a_cancer_that_is_missed_more,
    images_that_go_missing,
    kappa_outside_its_interval,
)

if __name__ == "__main__":
    repeats, ddi = int(sys.argv[1]) if sys.argv[1:] else 2000, load_benchmark()
    for trial in (trial for trial in TRIALS if trial.__name__ in (sys.argv[2:] or [trial.__name__])):
        generator = np.random.default_rng(0)
        outcomes = pd.DataFrame([trial(generator, ddi) for _ in range(repeats)]).astype(float)
        print(trial.__name__.replace("_", " "))
        for name, column in outcomes.items():
            if name.startswith("error"):
                deviation = outcomes[name.replace("error", "value")].std()
                print(f"  {name} over the true deviation: {column.mean() / deviation:.2f}")
            elif not name.startswith("value"):
                print(f"  {name}: {column.mean():.1%}", flush=True)
