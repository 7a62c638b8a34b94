import json
from itertools import combinations

import numpy as np
import pytest
from drawing import drawn_scores, saved

from ddicoco_bench import compare, score
from ddicoco_bench.scoring.comparison import overall_p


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
    assert "A has the higher AUC" in forward.verdict[1]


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
    assert "Fine-tuning narrows it." in " ".join(printed["verdict"])
    assert max(map(len, cli(*arguments).stdout.splitlines())) <= 80


def test_incomplete_models_are_compared_on_their_common_images(demo, scores):
    result = compare(scores[:400], drawn_scores(demo, 1)[100:], benchmark=demo, allow_missing=True)
    assert (result.complete, result.groups["all"].n) == (False, 300)


def test_a_change_in_who_is_missed_is_found(demo, scores):
    lowered = scores.assign(score=scores["score"] - 0.3 * (demo.table["skin_tone"] == "V-VI"))
    comparison = compare(lowered, scores, benchmark=demo)
    assert comparison.gaps["skin_tone"].value == 0
    assert comparison.sensitivity_gaps["skin_tone"].high < 0 < comparison.specificity_gaps["skin_tone"].low
    assert any(
        "skin-tone gap in sensitivity" in line and "which differ" in line for line in comparison.verdict
    )


def test_a_real_difference_at_equal_mix_is_no_vaguer_than_its_parts(data, ddicoco):
    a, b = (sorted((data / "predictions" / "be-fair").glob(f"*{name}*")) for name in ("addition_2", "basic"))
    comparison = compare(a, b, benchmark=ddicoco)
    change, alone = (part.gaps["skin_tone|equal_mix"] for part in (comparison, comparison.a))
    assert change.high - change.low < alone.high - alone.low
