"""Where a threshold comes from, and what an image without an answer is taken for."""

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved
from sklearn.metrics import roc_auc_score, roc_curve

from ddicoco_bench import InputError, compare, score, table


def errors(result):
    return result.groups["all"].missed, result.groups["all"].false_alarms


def errors_of(labels, called):
    return (labels & ~called).sum(), (~labels & called).sum()


def validation_set(seed, shift=0):
    rng, labels = np.random.default_rng(seed), np.arange(300) % 3 == 0
    scores = 1 / (1 + np.exp(-rng.normal(size=300) - labels)) + shift
    return pd.DataFrame({"image_id": [f"val_{n}" for n in range(300)], "y_true": labels * 1, "score": scores})


def test_a_column_gives_each_run_and_fold_its_own(demo, scores):
    folds = demo.table["fold"]
    runs = [
        drawn_scores(demo, seed).assign(seed=seed, held_out_fold=folds, threshold=0.3 + (seed + folds) / 20)
        for seed in (0, 1)
    ]
    result = score(pd.concat(runs), benchmark=demo)
    each = [errors_of(demo.labels, run["score"] >= run["threshold"]) for run in runs]
    assert errors(result) == pytest.approx(np.mean(each, axis=0))
    assert (result.threshold.rule, len(result.threshold.values)) == ("column", 10)
    assert score(runs[0], benchmark=demo, threshold=0.5).threshold.values == [0.5]
    with pytest.raises(InputError, match="not one number for each run and fold"):
        score(scores.assign(threshold=scores["score"]), benchmark=demo)
    with pytest.raises(InputError, match="1 row"):
        score(scores.assign(threshold=[np.inf] + [0.5] * (len(scores) - 1)), benchmark=demo)


@pytest.mark.parametrize("track", ["finetune", "splits"])
def test_a_fold_without_its_threshold_is_refused(demo, scores, track):
    first, *others = (scores[demo.table["fold"] == fold] for fold in range(5))
    with pytest.raises(InputError, match="Only some of the files"):
        score([first, *(own.assign(threshold=0.5) for own in others)], benchmark=demo, track=track)


@pytest.mark.parametrize("target", ["sensitivity=0.9", "sensitivity=0.75", "specificity=0.8"])
def test_validation_fits_each_runs_threshold_as_scikit_learn_would(demo, target):
    runs = [drawn_scores(demo, seed).assign(score=lambda t, s=seed: t["score"] + s) for seed in (0, 1)]
    others = [validation_set(seed, shift=seed) for seed in (0, 1)]
    result = score(runs, benchmark=demo, validation=others, target=target)
    share, expected = float(target.partition("=")[2]), []
    for run, other in zip(runs, others, strict=True):
        false, true, cuts = roc_curve(other["y_true"], other["score"], drop_intermediate=False)
        if "sensitivity" in target:
            called = run["score"] >= cuts[true >= share - 1e-9][0]
        else:
            called = run["score"] > cuts[1 - false < share - 1e-9][0]
        expected.append(errors_of(demo.labels, called))
    assert errors(result) == pytest.approx(np.mean(expected, axis=0))
    assert "fitted on the validation set" in result.summary().note


def test_validation_must_be_other_images_with_labels_for_each_run(demo, scores):
    other = validation_set(0)
    for validation, message in [
        (other.replace({"val_3": "demo_0007.png"}), "shares 1 image with the test set: demo_0007"),
        (other.drop(columns="y_true"), "needs true labels"),
        (other.assign(score=other["score"] * 100), "different scales"),
        (pd.concat([other, validation_set(1)]), "a repeated id"),
        ([other, other], "1 run, and --validation has 2"),
        (other[other["y_true"] == 0], "no cancers"),
    ]:
        with pytest.raises(InputError, match=message):
            score(scores, benchmark=demo, validation=validation)


def test_a_folds_model_may_be_validated_on_another_fold(demo, scores):
    tuned = scores.assign(held_out_fold=demo.table["fold"])
    other = drawn_scores(demo, 1).assign(label=demo.labels * 1, held_out_fold=(demo.table["fold"] + 1) % 5)
    assert len(set(score(tuned, benchmark=demo, validation=other).threshold.values)) == 5
    with pytest.raises(InputError, match="shares 480 images"):
        score(tuned, benchmark=demo, validation=other.assign(held_out_fold=demo.table["fold"]))


def test_validation_may_come_in_one_file_a_fold(demo, scores):
    tuned = scores.assign(held_out_fold=demo.table["fold"])
    others = [validation_set(fold).assign(held_out_fold=fold) for fold in range(5)]
    together = score(tuned, benchmark=demo, validation=pd.concat(others)).threshold
    files = [own for _, own in tuned.groupby("held_out_fold")]
    assert score(files, benchmark=demo, validation=others[::-1]).threshold == together
    assert len(set(together.values)) == 5
    with pytest.raises(InputError, match="need the column held_out_fold"):
        score(files, benchmark=demo, validation=list(map(validation_set, range(5))))


def test_validation_labels_that_run_the_other_way_are_named(demo, scores):
    other = validation_set(0)
    for labels, is_named in ((other["y_true"], False), (1 - other["y_true"], True)):
        text = score(scores, benchmark=demo, validation=other.assign(y_true=labels)).to_text()
        assert ("rank backwards" in " ".join(text.split())) == is_named


def test_each_of_several_models_has_its_own_validation(cli, demo, scores, tmp_path):
    models, others = {"a": scores, "b": drawn_scores(demo, 1)}, [validation_set(0), validation_set(1)]
    alone = [
        score(*[model], benchmark=demo, validation=other).threshold
        for model, other in zip(models.values(), others, strict=True)
    ]
    assert [r.threshold for r in table(models, benchmark=demo, validation=others).models.values()] == alone
    assert [
        r.threshold for r in compare(*models.values(), benchmark=demo, validation=others).results
    ] == alone
    with pytest.raises(InputError, match="its own --validation"):
        table(models, benchmark=demo, validation=others[0])
    files = [saved(frame, tmp_path / f"{n}.csv") for n, frame in enumerate([*models.values(), *others])]
    text = cli(
        "compare", *files[:2], "--validation", files[2], "--validation", files[3], "--benchmark", demo.folder
    ).stdout
    assert "fitted on the validation set" in text


def test_a_target_of_specificity_mirrors_one_of_sensitivity(demo, scores):
    mirror = demo.table.drop(columns="diagnosis").assign(label=1 - demo.table["label"])
    options = {"track": "finetune"}
    ours = score(scores, benchmark=demo, target="specificity=0.8", **options)
    theirs = score(
        scores.assign(score=-scores["score"]), benchmark=mirror, target="sensitivity=0.8", **options
    )
    assert ours.groups["all"].specificity.texts == theirs.groups["all"].sensitivity.texts
    assert ours.groups["all"].sensitivity.texts == theirs.groups["all"].specificity.texts
    assert "At 80% specificity, it" in ours.answers[0].body


def test_a_files_own_answers_are_said_not_to_be_judged(demo, scores):
    assert (
        "not judged at its own answers"
        in score(scores.assign(pred=scores["score"] > 0.5), benchmark=demo).notes[0]
    )


@pytest.fixture
def declining(demo, scores):
    """It gives no answer for a third of the images of dark skin."""
    lacks = (demo.table["skin_tone"] == "V-VI") & (np.arange(480) % 3 == 0)
    return scores.assign(score=scores["score"].astype(object).mask(lacks, "ungradable")), lacks


@pytest.mark.parametrize("rule", ["malignant", "benign"])
def test_an_unanswered_image_is_taken_for_what_the_user_says(demo, scores, declining, rule):
    file, lacks = declining
    result = score(file, benchmark=demo, unanswered=rule, threshold=0.6)
    filled = scores["score"].mask(lacks, 9 if rule == "malignant" else -9)
    assert result.groups["all"].auc.value == pytest.approx(roc_auc_score(demo.labels, filled))
    assert errors(result) == errors_of(demo.labels, filled >= 0.6)
    assert result.metrics()["unanswered_gap/skin_tone"] == pytest.approx(
        lacks.sum() / result.groups["skin_tone=V-VI"].n
    )
    assert "declines more often on dark skin" in result.answers[3].body
    assert errors(score(file[~lacks], benchmark=demo, unanswered=rule, threshold=0.6)) == errors(result)


def test_without_a_rule_both_options_are_named(demo, declining):
    file, lacks = declining
    with pytest.raises(InputError, match=r"--unanswered malignant.*--allow-missing"):
        score(file, benchmark=demo)
    assert score(file, benchmark=demo, allow_missing=True).missing == lacks.sum()


def test_unanswered_cancers_are_missed_even_if_that_spoils_the_target(demo, scores):
    file = scores.assign(score=scores["score"].mask(np.arange(480) % 3 == 0))
    assert "Short of 90% sensitivity" in score(file, benchmark=demo, unanswered="benign").answers[0].body
