import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved, write_benchmark
from sklearn.metrics import roc_auc_score

from ddicoco_bench import agreement, compare, score, table, write_report
from ddicoco_bench.scoring.details import FALSE_POSITIVE_RATES
from ddicoco_bench.training.record import BenchmarkRecord

HOSTILE = "=1+1<script>document.title='run'</script> 50% \\input{x} $a_b$"


def test_details_match_scikit_learn(demo, scores):
    result = score(scores, benchmark=demo, threshold=0.6)
    details, images = result.details, demo.table.assign(score=scores["score"])
    for key, curve in details.roc.items():
        assert np.trapezoid(curve, FALSE_POSITIVE_RATES) == pytest.approx(
            result.groups[key].auc.value, abs=0.002
        )
    assert (len(details.roc), len(details.bands), len(details.diagnoses)) == (5, 5, 4)
    for band in details.bands:
        rows = images[images["contrast"].between(band.low, band.high)]
        assert band.auc.value == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
    for diagnosis in details.diagnoses:
        own = images["diagnosis"] == diagnosis.name
        rows = images[own | (images["label"] != diagnosis.malignant)]
        assert diagnosis.auc.value == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
        assert diagnosis.correct.value == pytest.approx(
            ((images["score"][own] >= 0.6) == diagnosis.malignant).mean()
        )


def test_the_report_stands_alone_and_users_text_stays_text(cli, browser, demo, tmp_path):
    columns = dict(demo.table[["label", "skin_tone", "contrast"]].items())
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
    assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}
    evidence = (text for answer in printed["answers"] for text in answer["evidence"])
    assert all(text in page.inner_text("body") for text in (HOSTILE, "<b>", *evidence))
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
    assert "This test cannot tell" in (tmp_path / "a").read_text()


@pytest.fixture(scope="module")
def reports(demo, tmp_path_factory):
    """A report of each kind, for a model that misses cancers on dark skin."""
    folder, fair = tmp_path_factory.mktemp("reports"), drawn_scores(demo, skill=2)
    unfair = fair.assign(score=fair["score"] * np.where(demo.table["skin_tone"] == "V-VI", 0.6, 1) ** 2)
    contrast = demo.folder / "contrast.csv"
    results = {
        "score": score(unfair, benchmark=demo, name="Unfair net", by="polarity"),
        "compare": compare(unfair, fair, benchmark=demo),
        "table": table({"A_very long_name " * 4: unfair, "50% {of} $a_b$ \\x": fair}, benchmark=demo),
        "agreement": agreement(contrast, contrast),
    }
    for name, result in results.items():
        write_report(result, folder / f"{name}.html", export=folder / name)
    return folder


@pytest.mark.parametrize("kind", ["score", "compare", "table", "agreement"])
@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (720, "screen"), (680, "print")])
def test_nothing_overflows_on_a_phone_or_on_a4(browser, reports, kind, width, media):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    page.goto((reports / f"{kind}.html").as_uri())
    edges = page.evaluate(
        "[...document.querySelectorAll('main *')].map(e => e.getBoundingClientRect().right)"
    )
    assert max(edges) <= width
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    # Figures are drawn with text of 12 pixels.
    assert min(page.evaluate("[...document.images].map(i => 12 * i.width / i.naturalWidth)")) >= 10
    page.close()


def test_dark_mode_is_dark_and_figures_are_described(browser, reports):
    page = browser.new_page(color_scheme="dark")
    page.goto((reports / "score.html").as_uri())
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
    assert all(re.search(r"\d\.\d", text) for text in page.evaluate("[...document.images].map(i => i.alt)"))


def test_the_page_opens_with_its_answers_and_explains_its_terms(browser, reports):
    page = browser.new_page()
    page.goto((reports / "score.html").as_uri())
    text = page.inner_text("body")
    assert text.index("SYNTHETIC") < text.index("How good is it?")
    assert page.inner_text("h1").startswith("Unfair net")
    _, dark, faint, _ = page.locator(".answer").all_inner_texts()
    assert re.search(r"Yes\.\s+It misses more cancers on dark skin: \d+ of 63", dark)
    assert "do not show that" in faint
    assert "AUC is the chance" in page.locator(".answer").first.inner_text()
    assert page.locator("nav a").count() > 3
    assert all(words in text for words in ("Fitzpatrick", "2401.13280", "Images for 0.05", "400 clusters"))


def test_an_export_leaves_nothing_of_the_last_but_what_the_user_changed(demo, scores, tmp_path):
    write_report(table({"A": scores}, benchmark=demo, by="delta_e:10,20"), None, export=tmp_path)
    kept, *stale = sorted(tmp_path.glob("by_*"))
    kept.write_text("My own notes")
    write_report(table({"A": scores}, benchmark=demo), None, export=tmp_path)
    assert stale
    assert list(tmp_path.glob("by_*")) == [kept]


def test_figures_keep_long_names_apart(demo, scores, tmp_path):
    names = [f"0-a_long_shared_start_of_a_name_{end}" for end in ("first", "second")]
    write_report(table(dict.fromkeys(names, scores), benchmark=demo), None, export=tmp_path)
    assert all(end in (tmp_path / "forest.svg").read_text() for end in ("first", "second"))


def test_the_method_says_only_what_was_done(demo, tmp_path):
    benchmark = write_benchmark(tmp_path / "plain", label=demo.table["label"])
    answers = drawn_scores(benchmark).round(0)
    write_report(score(answers[:400], benchmark=benchmark, allow_missing=True), tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text()
    assert all(words in text for words in ("INCOMPLETE:", "taken as independent", "400 of the 480"))
    assert not any(
        words in text for words in ("cluster", "Obuchowski", "MOVER", "ROC", "Calibration", "fitted")
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(reports, demo, tmp_path):
    files = [*reports.glob("score/*.tex"), *reports.glob("compare/*.tex"), *reports.glob("table/*.tex")]
    body = "".join(file.read_text() + "\\clearpage\n" for file in files)
    names = ["0-basic_prompt_DDI_predictions", "EfficientNetV2SmallFinetuned"]
    models = {name: drawn_scores(demo, seed) for seed, name in enumerate(names)}
    columns = [f"auc/skin_tone_{tone}" for tone in ("I-II", "III-IV", "V-VI")]
    body += table(models, benchmark=demo, columns=columns).to_latex()
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    log = subprocess.check_output(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, text=True)
    assert "too wide" not in log


def write_run(folder, benchmark, timm_name, rows=None):
    stages = dict.fromkeys(("isic", "finetune"), {"epochs": 1, "learning_rate": 0.1})  # noqa: RUF024
    recipe = {"timm_name": timm_name, "image_size": 32, "batch_size": 8, **stages}
    settings = {"init": "imagenet", "weights": "hub", "seeds": 5, "precision": "auto"}
    settings["recipe"] = recipe | {"augmentation": {"min_area": 1, "brightness": 0}}
    settings["benchmark"] = BenchmarkRecord.of(benchmark).model_dump()
    record = {"schema": 2, "settings": settings, "environments": []}
    (folder / "finetune").mkdir(parents=True)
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
