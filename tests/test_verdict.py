"""Each sentence of a verdict, on data that supports it and on data that does not."""

import numpy as np
import pytest
from drawing import drawn_scores, write_benchmark

from ddicoco_bench import score


def verdict(*arguments, **options):
    return " ".join(score(*arguments, **options).verdict)


def test_missed_cancers_are_told_although_the_aucs_are_equal(demo, scores):
    lowered = scores.assign(score=scores["score"] - (demo.table["skin_tone"] == "V-VI"))
    text = verdict(lowered, benchmark=demo, threshold=0.0)
    parts = [
        "overall",
        "misses 63 of 63 cancers on dark skin",
        "false alarms on light skin",
        "No skin-tone gap in AUC",
    ]
    assert sorted(parts, key=text.index) == parts
    assert "extra misses" not in text


def test_a_planted_gap_and_the_worst_group(demo):
    scores = drawn_scores(demo, skill=np.where(demo.table["contrast_group"] == "high", 2.5, 0.3))
    assert "It ranks worse on low-contrast lesions" in verdict(scores, benchmark=demo)
    assert score(scores, benchmark=demo).worst_group.group == "contrast=low"


def test_chance_and_flipped_scores(demo, scores):
    assert "no better than chance" not in verdict(scores, benchmark=demo)
    assert "no better than chance" in verdict(scores.assign(score=0.3), benchmark=demo)
    assert "Do higher scores mean malignant?" in verdict(
        scores.assign(score=-scores["score"]), benchmark=demo
    )


def test_tied_scores_are_not_said_to_give_90_percent(demo, scores):
    assert "At 90% sensitivity," in verdict(scores, benchmark=demo)
    assert "At 90% sensitivity," not in verdict(scores.assign(score=0.3), benchmark=demo)


@pytest.fixture
def confounded(tmp_path):
    """A diagnosis that is commoner on dark skin."""
    rng = np.random.default_rng(0)
    label, dark = rng.integers(2, size=(2, 1200))
    special = label * (rng.random(1200) < 0.2 + 0.6 * dark)
    names = np.array(["nevus", "melanoma", "lymphoma"])[label + special]
    return write_benchmark(tmp_path, label=label, skin_tone=1 + 5 * dark, diagnosis=names), special, dark


def test_the_mix_explains_a_gap_only_where_it_does(confounded):
    benchmark, special, dark = confounded
    by_diagnosis = verdict(drawn_scores(benchmark, skill=2 - 2 * special), benchmark=benchmark)
    by_tone = verdict(drawn_scores(benchmark, skill=2 - 2 * dark), benchmark=benchmark)
    assert "worse on dark skin" in by_diagnosis
    assert "At equal diagnosis mix the gap changes" in by_diagnosis
    assert "extra misses are lymphoma" in by_diagnosis
    assert "worse on dark skin" in by_tone
    assert "the gap changes" not in by_tone


def test_the_wcag_grouping_changes_a_gap(ddicoco):
    table = ddicoco.table
    moved = (table["contrast_group"] != table["wcag_group"]) & (table["contrast_group"] != "")
    skill = np.where(moved, np.where(table["contrast_group"] == "high", 9, -9), 1.2)
    assert "By WCAG contrast the gap changes" in verdict(
        drawn_scores(ddicoco, skill=skill), benchmark=ddicoco
    )


def test_no_gap_never_stands_beside_an_interval_without_zero(demo):
    seen = 0
    for seed in range(60):
        result = score(
            drawn_scores(demo, seed, np.where(demo.table["skin_tone"] == "V-VI", 0.7, 1.2)), benchmark=demo
        )
        gap, mixed = result.gaps["skin_tone"], result.gaps["skin_tone|equal_mix"]
        for sentence in result.verdict:
            if sentence.startswith("No skin-tone gap in AUC"):
                assert gap.low < 0 < gap.high
                assert mixed.low < 0 < mixed.high or "At equal diagnosis mix" in sentence
        seen += "does not survive the adjustment" in " ".join(result.verdict)
    assert seen


def test_answers_are_set_against_always_benign(demo, scores):
    called = scores["score"] > 0.7
    text = verdict(scores.assign(score=called), benchmark=demo)
    assert f"misses {(demo.labels & ~called).sum()} of {demo.labels.sum()} cancers" in text
    assert f"always answering benign gives {1 - demo.labels.mean():.3f}" in text


@pytest.mark.parametrize(
    ("runs", "words"), [(1, "is not included"), (2, "taken as fixed"), (3, "cover both")]
)
def test_it_says_whether_training_noise_is_covered(demo, runs, words):
    assert words in verdict([drawn_scores(demo, seed) for seed in range(runs)], benchmark=demo)


def test_a_real_models_missed_cancers(data, ddicoco):
    text = verdict(data / "predictions" / "be-fair" / "0-basic_prompt_DDI_predictions.csv", benchmark=ddicoco)
    assert "misses 11 of 48 cancers on dark skin, against 1 of 49 on light skin" in text
    assert "mycosis fungoides" in text
    assert len(text.split()) < 175
