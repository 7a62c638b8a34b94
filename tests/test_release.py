"""The field's metrics, pass or fail, one's own splits, and what is filed with a release."""

import hashlib
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved, write_benchmark
from fairlearn import metrics as fairlearn
from PIL import Image
from sklearn import metrics as sklearn
from statsmodels.stats.proportion import proportion_confint

from ddicoco_bench import InputError, __version__, compare, score, table

REFERENCES = {
    "ppv": sklearn.precision_score,
    "npv": lambda labels, called: sklearn.precision_score(~labels, ~called),
    "f1": sklearn.f1_score,
    "balanced_accuracy": sklearn.balanced_accuracy_score,
    "called_malignant": fairlearn.selection_rate,
}


@pytest.mark.parametrize("track", ["ood", "finetune"])
def test_the_further_metrics_equal_scikit_learns(demo, track):
    runs = [drawn_scores(demo, seed) for seed in range(3)]
    result = score(runs, benchmark=demo, threshold=0.6, track=track)
    dark = (demo.table["skin_tone"] == "V-VI").to_numpy()
    for key, reference in REFERENCES.items():
        each = [reference(demo.labels[dark], run["score"].to_numpy()[dark] >= 0.6) for run in runs]
        assert result.to_dict()["groups"]["skin_tone=V-VI"][key]["value"] == pytest.approx(np.mean(each))


def test_a_predictive_value_has_wilsons_interval_on_the_images_that_were_called(tmp_path):
    benchmark = write_benchmark(tmp_path, label=np.arange(400) < 100)
    for called, hits in ((np.arange(400) < 15, 15), (np.arange(400) % 10 == 0, 10)):
        ppv = score(drawn_scores(benchmark).assign(score=called), benchmark=benchmark).groups["all"].ppv
        assert (ppv.low, ppv.high) == pytest.approx(proportion_confint(hits, called.sum(), method="wilson"))
    few = score(drawn_scores(benchmark).assign(score=np.arange(400) < 9), benchmark=benchmark)
    assert "fewer than 10" in few.groups["all"].ppv.reason


def test_the_fields_names_equal_fairlearns(demo, scores):
    found = score(scores, benchmark=demo, threshold=0.6).metrics()
    ends = demo.table["skin_tone"].isin(["I-II", "V-VI"])
    references = {
        "equal_opportunity": fairlearn.equal_opportunity_difference,
        "equalised_odds": fairlearn.equalized_odds_difference,
        "demographic_parity": fairlearn.demographic_parity_difference,
    }
    for name, reference in references.items():
        theirs = reference(
            demo.labels[ends], scores["score"][ends] >= 0.6, sensitive_features=demo.table["skin_tone"][ends]
        )
        assert abs(found[f"{name}/skin_tone"]) == pytest.approx(theirs)


def test_only_an_interval_that_meets_every_requirement_exits_with_zero(cli, demo, scores, tmp_path):
    auc = score(scores, benchmark=demo).groups["all"].auc
    command = ("score", saved(scores, tmp_path / "p.csv"), "--benchmark", demo.folder, "--json")
    for text, expected in {
        f"auc/all>={auc.low - 0.001}": "met",
        f"auc/all>={auc.low + 0.001}": "undecided",
        f"auc/all>={auc.high + 0.001}": "failed",
        f"auc/all<={auc.high + 0.001}": "met",
        f"auc/all <= {auc.low - 0.001}": "failed",
    }.items():
        printed = cli(
            *command,
            "--require",
            "sensitivity_gap/skin_tone>=-0.5",
            "--require",
            text,
            status=int(expected != "met"),
        )
        assert [each["status"] for each in json.loads(printed.stdout)["requirements"]] == ["met", expected]
    assert (
        "nearest keys are sensitivity/all" in cli(*command, "--require", "sensitivty/all>=0", status=1).stderr
    )
    assert "quote it" in cli(*command, "--require", "auc/all", status=1).stderr


def test_the_images_that_are_said_to_decide_a_requirement_do(tmp_path):
    def judged(cancers):
        benchmark = write_benchmark(tmp_path, label=np.ones(cancers, int))
        called = drawn_scores(benchmark).assign(score=np.arange(cancers) % 10 > 0)
        return score(called, benchmark=benchmark, require="sensitivity/all>=0.85").requirements[0]

    more = judged(100).images_needed["all"]["malignant"]
    assert [judged(cancers).status for cancers in (100 + more // 3, 110 + more)] == ["undecided", "met"]


def test_a_group_that_is_too_small_to_score_is_told_what_it_needs(tmp_path):
    benchmark = write_benchmark(tmp_path, label=np.arange(400) % 2, skin_tone=[6] * 8 + [1] * 392)
    result = score(drawn_scores(benchmark), benchmark=benchmark, require="sensitivity_gap/skin_tone>=-0.1")
    assert not result.meets_requirements
    assert 50 < result.requirements[0].images_needed["skin_tone=V-VI"]["malignant"] < 200
    assert "more cancers (Skin tone V-VI)" in result.answers[0].body


def test_a_broken_test_meets_nothing(demo, scores):
    assert not score(
        scores.assign(score=demo.labels * 1), benchmark=demo, require="auc/all>=0.8"
    ).meets_requirements


def test_on_a_comparison_a_requirement_is_of_the_difference(demo):
    old, better, worse = (drawn_scores(demo, 0, skill) for skill in (1.2, 1.4, 0.7))
    for new, expected in ((better, "met"), (worse, "failed")):
        requirements = compare(
            new, old, benchmark=demo, threshold=0.6, require=["auc/all>=-0.02", "f1/all>=-0.02"]
        ).requirements
        assert [each.status for each in requirements] == [expected] * 2


def test_a_table_of_chosen_columns(demo):
    runs, keys = [drawn_scores(demo, seed) for seed in range(3)], ["auc/skin_tone_V-VI", "ppv/all"]
    plain, spread = (
        table({"m": runs}, benchmark=demo, columns=keys, deviation=flag) for flag in (False, True)
    )
    assert str(score(runs, benchmark=demo).groups["skin_tone=V-VI"].auc) in plain.to_markdown()
    each = [score(run, benchmark=demo).metrics()["ppv/all"] for run in runs]
    assert rf"{np.mean(each):.3f} $\pm$ {np.std(each, ddof=1):.3f}" in spread.to_latex()
    assert spread.to_latex().count(r"\begin{table}") == 1


@pytest.fixture
def splits(demo):
    """The paper's design: five seeded 80/20 splits."""
    return [
        drawn_scores(demo, seed).assign(seed=seed, label=demo.labels * 1).sample(frac=0.2, random_state=seed)
        for seed in range(5)
    ]


def test_each_split_is_scored_on_its_own_images(demo, splits):
    with pytest.raises(InputError, match="--track splits"):
        score(splits, benchmark=demo)
    each = [sklearn.roc_auc_score(split["label"], split["score"]) for split in splits]
    for given in (splits, pd.concat(splits), pd.concat(splits).rename(columns={"seed": "fold"})):
        result = score(given, benchmark=demo, track="splits")
        assert (result.splits, result.groups["all"].auc.value) == (5, pytest.approx(np.mean(each)))
    assert "OWN SPLITS" in result.warnings()[1]
    picked = table({"m": result}, columns="auc/all", deviation=True).columns["m"]["auc/all"]
    assert picked.deviation == pytest.approx(np.std(each, ddof=1))


def test_splits_that_share_their_images_are_no_surer_than_one(demo, scores):
    near_copies = [
        scores.assign(score=scores["score"] + drawn_scores(demo, seed)["score"] / 100) for seed in range(1, 6)
    ]
    one, five = score(scores, benchmark=demo), score(near_copies, benchmark=demo, track="splits")
    assert five.groups["all"].auc.low == pytest.approx(one.groups["all"].auc.low, abs=0.003)


def test_splits_are_paired_only_with_the_same_splits(demo, scores, splits):
    own = score(splits, benchmark=demo, track="splits")
    assert compare(own, splits, track="splits").auc.value == 0
    with pytest.raises(InputError, match="different folds or splits"):
        compare(own, scores)


def test_mistakes_are_listed_worst_first_and_stay_out_of_the_report(cli, demo, scores, tmp_path):
    file = saved(scores, tmp_path / "p.csv")
    outputs = (
        "--mistakes",
        tmp_path / "m.csv",
        "--sheet",
        tmp_path / "m.png",
        "--report",
        tmp_path / "r.html",
    )
    printed = json.loads(
        cli("score", file, "--benchmark", demo.folder, "--threshold", 0.5, "--json", *outputs).stdout
    )
    listed = pd.read_csv(tmp_path / "m.csv")
    missed = scores[demo.labels & (scores["score"] < 0.5)].sort_values("score")
    alarms = scores[~demo.labels & (scores["score"] >= 0.5)].sort_values("score", ascending=False)
    assert listed["image_id"].tolist() == [*missed["image_id"], *alarms["image_id"]]
    assert {"mistake", "skin_tone", "contrast_group", "diagnosis", "score"} <= set(listed)
    assert Image.open(tmp_path / "m.png").height > 2000
    report = (tmp_path / "r.html").read_text()
    assert "demo_0" not in report
    traces = [__version__, hashlib.sha256(file.read_bytes()).hexdigest(), *printed["checksums"].values()]
    assert traces[:2] == [printed["version"], printed["sources"][0]["sha256"]]
    assert all(trace in report for trace in traces)


def test_checksums_follow_the_content(demo, scores):
    first, shuffled, other = (
        score(each, benchmark=demo).checksums for each in (scores, scores[::-1], scores.round(3))
    )
    assert first == shuffled
    assert (first["benchmark"], first["predictions"] == other["predictions"]) == (other["benchmark"], False)
    plain, edited = (
        score(scores, benchmark=each).checksums
        for each in (demo.table, demo.table.replace({"V-VI": "III-IV"}))
    )
    assert plain["benchmark"] != edited["benchmark"]


def test_a_result_can_go_to_another_process(demo, scores):
    result = score(scores, benchmark=demo)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
