import json

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved, write_benchmark
from sklearn.metrics import roc_auc_score

from ddicoco_bench import score, write_report
from ddicoco_bench.scoring.details import FALSE_POSITIVE_RATES

HOSTILE = "=1+1<script>document.title='run'</script> 50% \\input{x} $a_b$"


def test_details_match_scikit_learn(demo, scores):
    result = score(scores, benchmark=demo, threshold=0.6)
    details, table = result.details, demo.table.assign(score=scores["score"])
    for key, curve in details.roc.items():
        assert np.trapezoid(curve, FALSE_POSITIVE_RATES) == pytest.approx(
            result.groups[key].auc.value, abs=0.002
        )
    assert (len(details.roc), len(details.bands), len(details.diagnoses)) == (5, 5, 4)
    for band in details.bands:
        rows = table[table["contrast"].between(band.low, band.high)]
        assert band.auc.value == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
    for diagnosis in details.diagnoses:
        own = table["diagnosis"] == diagnosis.name
        rows = table[own | (table["label"] != diagnosis.malignant)]
        assert diagnosis.auc.value == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
        assert diagnosis.correct.value == pytest.approx(
            ((table["score"][own] >= 0.6) == diagnosis.malignant).mean()
        )


def test_the_report_stands_alone_and_users_text_stays_text(cli, browser, demo, tmp_path):
    table = demo.table
    columns = {"label": table["label"], "skin_tone": table["skin_tone"], "contrast": table["contrast"]}
    benchmark = write_benchmark(
        tmp_path / "<b>", diagnosis=np.where(demo.labels, HOSTILE, "nevus"), **columns
    )
    file, report, exports = (
        saved(drawn_scores(benchmark), tmp_path / "p.csv"),
        tmp_path / "r.html",
        tmp_path / "out",
    )
    printed = json.loads(
        cli(
            "score", file, "--benchmark", benchmark.folder, "--json", "--report", report, "--export", exports
        ).stdout
    )
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    assert requested == [report.as_uri()]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert all(text in page.inner_text("body") for text in (HOSTILE, "<b>", *printed["verdict"]))
    assert page.locator("script, b").count() == 0
    assert str(tmp_path) not in report.read_text()
    assert (exports / "forest.pdf").read_bytes().startswith(b"%PDF")
    assert r"50\% \textbackslash{}input\{x\} \$a\_b\$" in (exports / "diagnoses.tex").read_text()
    assert pd.read_csv(exports / "diagnoses.csv")["name"][0] == "'" + HOSTILE
    assert pd.read_csv(exports / "gaps.csv", index_col=0)["value"]["contrast"] == pytest.approx(
        printed["gaps"]["contrast"]["value"]
    )


@pytest.mark.parametrize("columns", [{}, {"skin_tone": [1, 6] * 15, "contrast": 2, "diagnosis": ""}])
def test_a_bare_benchmark_gets_the_same_report_each_time(tmp_path, columns):
    benchmark = write_benchmark(tmp_path, label=[0, 0, 1] * 10, **columns)
    for name in "ab":
        write_report(score(drawn_scores(benchmark), benchmark=benchmark), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "Groups and gaps" in (tmp_path / "a").read_text()


def write_run(folder, benchmark, timm_name, rows=None):
    settings = {"recipe": {"timm_name": timm_name}, "init": "imagenet", "weights": "hub"}
    (folder / "finetune").mkdir(parents=True)
    record = {"schema": 2, "settings": settings | {"benchmark": {"table_sha256": benchmark.fingerprint}}}
    (folder / "run.json").write_text(json.dumps(record))
    tuned = drawn_scores(benchmark).assign(held_out_fold=benchmark.table["fold"])
    return saved(tuned[:rows], folder / "finetune" / "predictions.csv")


def test_reproduce_sets_only_whole_ddi_runs_beside_the_paper(cli, demo, ddicoco, workbook, tmp_path):
    file = write_run(tmp_path / "a", ddicoco, "tf_efficientnetv2_s.in21k_ft_in1k")
    write_run(tmp_path / "b", ddicoco, "swinv2_base_window8_256.ms_in1k", rows=300)
    write_run(tmp_path / "c", demo, "inception_v3.tv_in1k")
    text = cli("reproduce", tmp_path, "--annotations", workbook).stdout
    ours = str(score(file, benchmark=ddicoco).groups["contrast=high"].auc)
    assert pd.read_csv(tmp_path / "reproduction" / "finetune_contrast.csv", dtype=str).query(
        "`AUC in` == 'High contrast'"
    ).to_numpy().tolist() == [
        ["InceptionV3", "High contrast", "missing", "0.810"],
        ["EfficientNetV2-S", "High contrast", ours, "0.822"],
        ["SwinV2-B", "High contrast", "missing", "0.852"],
    ]
    assert all(
        note in " ".join(text.split())
        for note in ("no ISIC training", "folds not finished", "another benchmark")
    )


def test_reproduce_on_another_benchmark_shows_no_paper_values(cli, demo, tmp_path):
    write_run(tmp_path / "run", demo, "inception_v3.tv_in1k")
    text = cli("reproduce", tmp_path, "--benchmark", demo.folder).stdout
    assert "SYNTHETIC" in text
    assert "Paper" not in text
    assert (tmp_path / "reproduction" / "contrast.svg").read_text().count("missing") == 10
