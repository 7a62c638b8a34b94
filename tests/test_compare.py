import json
from itertools import combinations

import numpy as np
import pytest
from drawing import drawn_scores, saved

from ddicoco_bench import compare, score
from ddicoco_bench.scoring.pairing import overall_p


def test_runs_of_one_configuration_rarely_differ(data, ddicoco):
    found = []
    for name in ("basic_prompt", "addition_1", "addition_2", "addition_3"):
        files = sorted((data / "predictions" / "be-fair").glob(f"*{name}*"))
        results = {trio: score(trio, benchmark=ddicoco).model for trio in combinations(files, 3)}
        found += [
            overall_p(results[a], results[b]) < 0.05
            for a, b in combinations(results, 2)
            if not set(a) & set(b)
        ]
    assert len(found) == 220
    assert np.mean(found) <= 0.1


def test_differences_are_a_minus_b_and_the_boards_test_is_the_same(demo):
    a, b = [drawn_scores(demo, seed, 2) for seed in range(3)], [drawn_scores(demo, seed) for seed in (3, 4)]
    forward, backward = compare(a, b, benchmark=demo), compare(b, a, benchmark=demo)
    first, second = score(a, benchmark=demo), score(b, benchmark=demo)
    for key, change in forward.gaps.items():
        assert change.value == pytest.approx(first.gaps[key].value - second.gaps[key].value)
        assert (change.low, change.p) == pytest.approx((-backward.gaps[key].high, backward.gaps[key].p))
    assert overall_p(first.model, second.model) == pytest.approx(forward.groups["all"].p)
    assert "A ranks better than B" in forward.answers[0].body


def test_a_model_does_not_differ_from_itself(demo, scores):
    same = compare(scores, scores, benchmark=demo)
    assert {(change.value, change.p) for change in same.groups.values()} == {(0, 1)}


def test_fine_tuning_against_ood_is_scored_fold_by_fold(cli, demo, tmp_path):
    before = drawn_scores(demo, skill=np.where(demo.table["contrast_group"] == "high", 2.5, 0))
    after = drawn_scores(demo, skill=np.where(demo.table["contrast_group"] == "high", 2.5, 1.5)).assign(
        held_out_fold=demo.table["fold"]
    )
    arguments = (
        "compare",
        saved(before, tmp_path / "a.csv"),
        saved(after, tmp_path / "b.csv"),
        "--benchmark",
        demo.folder,
    )
    printed = json.loads(cli(*arguments, "--json").stdout)
    assert (
        printed["a"]["groups"]["all"]["value"]
        == score(before, benchmark=demo, track="finetune").groups["all"].auc.value
    )
    assert (printed["answers"][-1]["question"], printed["answers"][-1]["lead"]) == (
        "Does fine-tuning (B) close a gap?",
        "Yes.",
    )
    assert max(map(len, cli(*arguments).stdout.splitlines())) <= 80


def test_incomplete_models_are_compared_on_their_common_images(demo, scores):
    result = compare(scores[:400], drawn_scores(demo, 1)[100:], benchmark=demo, allow_missing=True)
    assert (result.complete, result.groups["all"].n) == (False, 300)


def test_a_change_in_who_is_missed_is_found(demo, scores):
    lowered = scores.assign(score=scores["score"] - 0.3 * (demo.table["skin_tone"] == "V-VI"))
    comparison = compare(lowered, scores, benchmark=demo)
    assert comparison.gaps["skin_tone"].value == 0
    assert comparison.sensitivity_gaps["skin_tone"].high < 0 < comparison.specificity_gaps["skin_tone"].low
    assert "The skin-tone gap in false alarms is closed for B" in comparison.answers[-1].body
    assert "The skin-tone gap in missed cancers is different for B" in comparison.answers[-1].body


def test_overall_errors_come_first_although_the_aucs_are_equal(demo, scores):
    comparison = compare(scores.assign(score=scores["score"] - 0.25), scores, benchmark=demo, threshold=0.5)
    first, second = (
        f"{result.groups['all'].missed:.0f} of {demo.labels.sum()}" for result in comparison.results
    )
    assert (
        comparison.answers[0]
        .evidence[0]
        .startswith(f"A misses more cancers than B: {first}, against {second}")
    )
    assert comparison.answers[0].evidence[1].startswith("A raises fewer false alarms than B")


@pytest.mark.parametrize(
    ("dark", "others", "words"),
    [
        (2.7, 2.5, "gap in AUC is closed for B:"),
        (0.4, 0.4, "gap in AUC is closed for B, but mostly by doing worse on light skin"),
    ],
)
def test_a_gap_closes_by_a_gain_or_by_a_loss(demo, dark, others, words):
    is_dark = demo.table["skin_tone"] == "V-VI"
    unfair, changed = (
        drawn_scores(demo, 0, np.where(is_dark, *skills)) for skills in ((0.4, 2.5), (dark, others))
    )
    assert words in compare(unfair, changed, benchmark=demo).answers[-1].body


def test_a_comparison_has_each_models_caveats_and_thresholds(demo, scores):
    comparison = compare(scores, scores.assign(score=demo.labels * 1), benchmark=demo)
    assert any("For B, the scores equal the true labels" in text for text in comparison.warnings())
    assert "For A, each threshold is fitted" in comparison.summary().note
    assert "For B, an answer of yes counts as malignant" in comparison.summary().note


def test_results_carry_all_their_options_into_a_comparison(demo, scores):
    crossed = score(scores, benchmark=demo, by="polarity", cross=True)
    assert compare(crossed, crossed).groups.keys() == crossed.groups.keys()


def test_a_real_difference_at_equal_mix_is_no_vaguer_than_its_parts(data, ddicoco):
    a, b = (sorted((data / "predictions" / "be-fair").glob(f"*{name}*")) for name in ("addition_2", "basic"))
    comparison = compare(a, b, benchmark=ddicoco)
    change, alone = (part.gaps["skin_tone|equal_mix"] for part in (comparison, comparison.a))
    assert change.high - change.low < alone.high - alone.low
