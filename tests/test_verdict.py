"""Each answer for one model, on data that supports it and on data that does not."""

import numpy as np
import pytest
from drawing import drawn_scores, saved, write_benchmark

from ddicoco_bench import score

NOT_SHOWN, NO_ANSWER = "These images do not show that.", "No answer can be given."


def verdict(*arguments, **options):
    return " ".join(score(*arguments, **options).verdict)


def answers(*arguments, **options):
    """Overall, on skin tone and on contrast."""
    return score(*arguments, **options).answers[:3]


def test_missed_cancers_are_told_although_the_aucs_are_equal(demo, scores):
    lowered = scores.assign(score=scores["score"] - (demo.table["skin_tone"] == "V-VI"))
    _, tone, _ = answers(lowered, benchmark=demo, threshold=0.0)
    assert tone.lead == "Yes."
    assert tone.evidence[0].startswith("It misses more cancers on dark skin: 63 of 63, against 0 of")
    assert tone.evidence[1].startswith("However, it raises more false alarms on light skin")
    assert tone.evidence[2].startswith("No gap in AUC is shown")
    assert "extra misses" not in tone.body


def test_a_planted_gap_and_the_worst_group(demo):
    is_high = demo.table["contrast_group"] == "high"
    overall, _, contrast = answers(drawn_scores(demo, skill=np.where(is_high, 2.5, 0.3)), benchmark=demo)
    assert contrast.lead == "Yes."
    assert "It ranks worse among low-contrast lesions" in contrast.body
    assert "Worst group by contrast or skin tone: Low contrast" in overall.body
    turned = answers(drawn_scores(demo, skill=np.where(is_high, 0.3, 2.5)), benchmark=demo)[2]
    assert turned.lead == "These images show the opposite."


@pytest.mark.parametrize(
    ("broken", "options", "caveat"),
    [
        (lambda scores, labels: -scores, {}, "may be reversed"),
        (lambda scores, labels: 0.3, {}, "no better than chance"),
        (lambda scores, labels: labels * 1, {}, "equal the true labels"),
        (lambda scores, labels: scores, {"threshold": 2}, "Every image is called benign"),
        (lambda scores, labels: scores, {"threshold": -2}, "Every image is called malignant"),
    ],
)
def test_a_broken_model_gets_its_caveat_first_and_no_comfort(demo, scores, broken, options, caveat):
    result = score(scores.assign(score=broken(scores["score"], demo.labels)), benchmark=demo, **options)
    assert str(result).index(caveat) < str(result).index("How good is it?")
    assert [answer.lead for answer in result.answers[1:]] == [NO_ANSWER] * 2
    assert caveat not in verdict(scores, benchmark=demo)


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
    assert "ranks worse on dark skin" in by_diagnosis
    assert "At equal diagnosis mix the gap changes" in by_diagnosis
    assert "extra misses are lymphoma" in by_diagnosis
    assert "It misses lymphoma far more" in by_diagnosis
    assert "ranks worse on dark skin" in by_tone
    assert "the gap changes" not in by_tone
    assert "far more" not in verdict(drawn_scores(benchmark), benchmark=benchmark)


def test_the_extra_misses_are_those_that_differ_and_not_the_commonest(tmp_path):
    diagnosis = np.tile(np.repeat(["melanoma", "BCC", "nevus"], [30, 300, 100]), 2)
    place, dark = np.tile(np.arange(430), 2), np.arange(860) >= 430
    missed = (place < 20) | (dark & (place >= 30) & (place < 54))
    benchmark = write_benchmark(
        tmp_path, label=diagnosis != "nevus", skin_tone=1 + 5 * dark, diagnosis=diagnosis
    )
    called = drawn_scores(benchmark).assign(score=benchmark.labels & ~missed)
    assert "extra misses are BCC (24 among the 330 cancers, against 0 among 330)" in verdict(
        called, benchmark=benchmark
    )


def test_unknown_diagnoses_are_left_out_of_the_equal_mix(tmp_path):
    label, dark = np.arange(400) % 2, np.arange(400) >= 200
    is_unknown = np.arange(400) % 200 < 80
    names = np.where(
        is_unknown, "", np.where(label, "melanoma", np.where(np.arange(400) % 4, "nevus", "wart"))
    )
    benchmark = write_benchmark(tmp_path, label=label, skin_tone=1 + 5 * dark, diagnosis=names)
    called = drawn_scores(benchmark).assign(score=label * ~(is_unknown & dark))
    gaps = score(called, benchmark=benchmark).sensitivity_gaps
    assert gaps["skin_tone"].value == pytest.approx(-0.4)
    assert (gaps["skin_tone|equal_mix"].value, gaps["skin_tone|equal_mix"].n) == (0, 120)


def test_the_wcag_grouping_changes_a_gap(ddicoco):
    table = ddicoco.table
    moved = (table["contrast_group"] != table["wcag_group"]) & (table["contrast_group"] != "")
    skill = np.where(moved, np.where(table["contrast_group"] == "high", 9, -9), 1.2)
    assert "By WCAG contrast the gap changes" in verdict(
        drawn_scores(ddicoco, skill=skill), benchmark=ddicoco
    )


def test_where_no_gap_is_shown_the_answer_says_what_the_interval_allows(demo):
    adjusted = 0
    for seed in range(60):
        skill = np.where(demo.table["skin_tone"] == "V-VI", 0.7, 1.2)
        result = score(drawn_scores(demo, seed, skill), benchmark=demo)
        gap, text = result.gaps["skin_tone"], result.answers[1].body
        assert ("No gap in AUC is shown" in text) != gap.is_shown
        if not gap.is_shown:
            assert f"allows up to {-gap.low:.3f} against dark skin" in text
            assert ("AUC is shown once adjusted" in text) == (gap.high < 0)
            adjusted += gap.high < 0
    assert adjusted


def test_an_uneven_loss_of_images_leads_and_withholds_its_gap(demo):
    is_dark = demo.table["skin_tone"] == "V-VI"
    scores = drawn_scores(demo, skill=np.where(is_dark, 0.2, 1.5))
    lowest = scores[is_dark & demo.labels].nsmallest(23, "score").index
    result = score(scores.drop(lowest), benchmark=demo, allow_missing=True)
    assert "23 of 480 images had no score, with 23 of the" in result.warnings()[1]
    assert "uneven between the skin-tone groups" in result.warnings()[1]
    assert (answers(scores, benchmark=demo)[1].lead, result.answers[1].lead) == ("Yes.", NO_ANSWER)
    assert answers(scores.drop(range(0, 480, 20)), benchmark=demo, allow_missing=True)[1].lead == "Yes."


def test_a_threshold_fitted_on_a_few_cancers_gives_no_sensitivity(tmp_path):
    benchmark = write_benchmark(tmp_path, label=np.arange(200) % 5 == 0)
    fitted, given = (
        score(drawn_scores(benchmark), benchmark=benchmark, track="finetune", threshold=at)
        for at in (None, 0.6)
    )
    assert fitted.groups["all"].sensitivity.value is None
    assert "no sensitivity is given" in fitted.warnings()[0]
    assert given.groups["all"].sensitivity.value > 0.5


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


def test_the_default_output_is_short_and_details_has_the_rest(cli, demo, scores, tmp_path):
    arguments = ("score", saved(scores, tmp_path / "p.csv"), "--benchmark", demo.folder)
    short, whole = cli(*arguments).stdout, cli(*arguments, "--details").stdout
    assert len(short.splitlines()) <= 45
    assert "Calibration" in whole
    assert "Calibration" not in short


def test_every_real_models_answers_are_short_and_lead_with_their_own_evidence(data, ddicoco):
    results = [
        score(file, benchmark=ddicoco) for file in sorted((data / "predictions" / "be-fair").iterdir())
    ]
    assert "more cancers on dark skin: 11 of 48, against 1 of 49 on light skin" in results[0].answers[1].body
    assert "mycosis fungoides" in results[0].answers[1].body
    for result in results:
        assert len(str(result).splitlines()) <= 45
        if (tone := result.answers[1]).lead == "Yes.":
            assert "on dark skin:" in tone.evidence[0]
