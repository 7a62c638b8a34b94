import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, numbers, saved, write_benchmark
from hypothesis import given
from hypothesis import strategies as st

from ddicoco_bench import InputError, score


@given(st.integers(0, 1000), st.sampled_from([np.exp, np.log, np.cbrt, lambda x: 7 * x - 100]))
def test_row_order_and_increasing_transforms_change_nothing(demo, seed, transform):
    scores = drawn_scores(demo, seed).round(2).assign(score=lambda t: t["score"] + 0.01)
    changed = scores.assign(score=transform(scores["score"])).sample(frac=1, random_state=seed)
    first, second = (score(table, benchmark=demo) for table in (scores, changed))
    assert (first.groups, first.gaps) == (second.groups, second.gaps)


def test_command_fits_80_columns_leads_with_the_verdict_and_repeats(cli, demo, scores, tmp_path):
    arguments = ("score", saved(scores, tmp_path / "p.csv"), "--benchmark", demo.folder)
    text = cli(*arguments).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert text.index("SYNTHETIC") < text.index("How good is it?") < text.index("All images")
    assert "fitted on the test set" in text
    assert "training noise is not included" in " ".join(text.split())
    assert text == cli(*arguments).stdout
    printed = json.loads(cli(*arguments, "--json").stdout)
    assert printed == score(tmp_path / "p.csv", benchmark=demo).to_dict()
    assert [printed[key] for key in ("schema", "track", "runs", "complete")] == [1, "ood", 1, True]
    assert printed["contrast"] == {
        "formula": "wcag",
        "cut": demo.table["contrast"].median(),
        "wcag_cut": None,
    }


def test_scoring_imports_nothing_heavy(demo, scores, tmp_path):
    code = (
        "import sys, ddicoco_bench as d; str(d.score(sys.argv[1], benchmark=sys.argv[2]));"
        "print(*{'torch', 'datasets', 'matplotlib', 'sklearn', 'PIL', 'scipy.stats'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output(
            [sys.executable, "-c", code, saved(scores, tmp_path / "p.csv"), demo.folder]
        ).strip()
        == b""
    )


def test_a_small_group_gets_counts_and_a_reason(tmp_path):
    benchmark = write_benchmark(tmp_path, label=[1] * 39 + [0] * 60, skin_tone=[5] * 9 + [1] * 60 + [5] * 30)
    result = score(drawn_scores(benchmark), benchmark=benchmark)
    small = result.to_dict()["groups"]["skin_tone=V-VI"]
    assert (small["n"], small["malignant"]) == (39, 9)
    assert small["auc"] == {
        "value": None,
        "low": None,
        "high": None,
        "reason": "fewer than 10 malignant images",
    }
    assert result.gaps["skin_tone"].p is None
    assert (result.worst_group.group, result.worst_group.unscored) == ("skin_tone=I-II", ["skin_tone=V-VI"])
    assert "Skin tone V-VI could not be scored" in " ".join(result.verdict)
    assert "fewer than 10 malignant images" in str(result)
    assert list(result.groups) == ["all", "skin_tone=I-II", "skin_tone=V-VI"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("track", ["ood", "finetune"])
@pytest.mark.parametrize(
    "columns", [{"label": [0] * 30}, {"label": [1]}, {"label": [0, 1] * 15, "patient_id": "p"}]
)
def test_hopeless_benchmarks_give_reasons(tmp_path, columns, track):
    benchmark = write_benchmark(tmp_path, **columns)
    result = score(drawn_scores(benchmark), benchmark=benchmark, track=track)
    assert json.loads(result.to_json())["groups"]["all"]["auc"]["value"] is None
    assert "There is no overall AUC" in str(result)


def test_each_model_gets_its_own_threshold_for_90_percent(demo, scores):
    shifted = scores.assign(score=scores["score"] + demo.table["fold"])
    result = score(shifted, benchmark=demo, track="finetune")
    for fold, threshold in enumerate(result.threshold.values):
        malignant = shifted["score"][demo.labels & (demo.table["fold"] == fold)]
        assert (malignant > threshold).mean() < 0.9 <= (malignant >= threshold).mean()
    assert result.groups == score(scores, benchmark=demo, track="finetune").groups


def test_runs_as_files_a_folder_or_a_seed_column(demo, tmp_path):
    runs = [drawn_scores(demo, seed) for seed in range(3)]
    for seed, run in enumerate(runs):
        saved(run, tmp_path / f"{seed}.csv")
    long = pd.concat(run.assign(seed=seed) for seed, run in enumerate(runs))
    result = score(runs, benchmark=demo)
    assert result.runs == 3
    assert numbers(result) == numbers(score(tmp_path, benchmark=demo)) == numbers(score(long, benchmark=demo))


def test_tracks(demo, scores):
    folds = demo.table["fold"]
    tuned = scores.assign(held_out_fold=folds)
    assert score(scores.assign(fold=folds), benchmark=demo, track="ood").track == "ood"
    assert score(tuned, benchmark=demo).track == "finetune"
    assert numbers(score([part for _, part in tuned.groupby(folds)], benchmark=demo)) == numbers(
        score(tuned, benchmark=demo)
    )
    for column in ("held_out_fold", "fold"):
        with pytest.raises(InputError, match=f"a {column} that is not the benchmark's"):
            score(scores.assign(**{column: (folds + 1) % 5}), benchmark=demo, track="finetune")
    with pytest.raises(InputError, match="its track is finetune"):
        score(tuned, benchmark=demo, track="ood")
    with pytest.raises(InputError, match="tracks cannot mix"):
        score([tuned, scores], benchmark=demo)


def test_all_faults_come_at_once_with_their_lines(cli, demo, scores, tmp_path):
    rows = scores.astype(str)
    rows.loc[0, "image_id"], rows.loc[2, "image_id"] = "stranger", "demo_0001"
    rows.loc[[5, 6, 7], "score"] = "", "inf", "0.5x"
    (file := tmp_path / "p.csv").write_text("A title\n\n" + rows.to_csv(index=False))
    result = cli("score", file, "--benchmark", demo.folder, status=1)
    assert result.stdout == ""
    for fault in (
        "an unknown id in 1 row: line 4 ('stranger')",
        "a repeated id in 2 rows: line 5 ('demo_0001'), line 6",
        "no answer under 'score' in 1 row: line 9",
        "an infinite score in 1 row: line 10",
        "a score that is not a number in 1 row: line 11 ('0.5x')",
        "no row for 2 images: demo_0000, demo_0002",
    ):
        assert fault in result.stderr


def test_allow_missing_marks_the_result(demo, scores):
    result = score(scores[:400], benchmark=demo, allow_missing=True)
    assert (result.complete, result.missing, result.groups["all"].n) == (False, 80, 400)
    assert "INCOMPLETE" in str(result)


def test_exit_statuses_and_inputs_are_kept(cli, demo, scores, tmp_path):
    assert "Cannot read" in cli("score", tmp_path / "absent.csv", "--benchmark", demo.folder, status=1).stderr
    file = saved(scores, tmp_path / "p.csv")
    assert "finite" in cli("score", file, "--benchmark", demo.folder, "--threshold", "nan", status=1).stderr
    assert (
        "one of the inputs"
        in cli("score", file, "--benchmark", demo.folder, "--report", file, status=1).stderr
    )


def test_a_file_cannot_drive_the_terminal(cli, demo, scores, tmp_path):
    file = saved(scores.rename(columns={"score": "\x1b[2J[bold]"}), tmp_path / "p.csv")
    text = cli("score", file, "--benchmark", demo.folder).stdout
    assert "\x1b" not in text
    assert "[2J[bold]" in text


def test_demo_finds_its_planted_gap_and_spares_users_files(cli, tmp_path):
    text = cli("demo", "--out", tmp_path / "demo").stdout
    assert "SYNTHETIC" in text
    assert "Does it do worse on low-contrast lesions? Yes." in text
    (notes := tmp_path / "demo" / "notes.txt").write_text("mine")
    assert "notes.txt" in cli("demo", "--out", tmp_path / "demo", status=1).stderr
    assert notes.read_text() == "mine"
