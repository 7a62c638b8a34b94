import re
import shutil
import zipfile
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved
from real_data import ROOT
from sklearn.metrics import roc_auc_score

import ddicoco_bench
from ddicoco_bench import InputError, load_benchmark, predict, score
from ddicoco_bench.benchmark import milk10k
from ddicoco_bench.benchmark.table import table_checksum
from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.files.downloads import downloads_folder

ZIP, METADATA = "MILK10k_Training_Input.zip", "MILK10k_Training_Metadata.csv"
TRUTH = "MILK10k_Training_GroundTruth.csv"


def brightness(images):
    return [image.getpixel((0, 0))[0] for image in images]


def worse_on_darker_tones(lesions):
    skill = np.where(lesions["skin_tone_class"] <= 2, 0, 3)
    scores = lesions["label"] * skill + np.random.default_rng(0).normal(size=len(lesions))
    return pd.DataFrame({"image_id": lesions["isic_id"], "score": scores})


def test_scoring_downloads_only_the_tables_and_only_once(isic_host):
    lesions, predictions = isic_host.lesions, worse_on_darker_tones(isic_host.lesions)
    score(predictions, benchmark="milk10k")
    result = score(predictions, benchmark="MILK10k", by=["sex", "age:50", "site", "image_manipulation"])
    assert sorted(isic_host.asked) == sorted(table.name for table in milk10k.TABLES)

    def auc(*tones):
        chosen = lesions["skin_tone_class"].isin(tones)
        return roc_auc_score(lesions["label"][chosen], predictions["score"][chosen])

    assert result.groups["skin_tone=3"].auc.value == pytest.approx(auc(3))
    assert result.gaps["skin_tone"].value == pytest.approx(auc(0, 1, 2) - auc(4, 5))
    assert result.groups["age=50+"].n == (lesions["age_approx"] >= 50).sum()
    assert result.factors["site"].left_out == (lesions["site"] == "").sum()
    assert result.factors["contrast"].left_out == 3
    assert "It ranks worse on the darker tones (0-2)" in " ".join(result.verdict)


@pytest.mark.parametrize("command", ["score", "compare", "table"])
def test_no_output_takes_its_tones_for_fitzpatricks(isic_host, cli, command):
    files = [saved(worse_on_darker_tones(isic_host.lesions), Path("a.csv"))]
    files += [] if command == "score" else [saved(drawn_scores(load_benchmark("milk10k")), Path("b.csv"))]
    run = (command, *files, "--benchmark", "milk10k")
    printed = [cli(*run, "--report", "out/report.html", "--export", "out").stdout, cli(*run, "--json").stdout]
    written = [file.read_text() for file in Path("out").iterdir() if file.suffix != ".pdf"]
    for text in [*printed, *written]:
        assert not re.findall(
            r"V-VI|I-II|(?:dark|light) skin", " ".join(text.split()).replace(FINDER_TESTED, "")
        )
    assert "not Fitzpatrick types" in " ".join(printed[0].split())
    assert "doi:10.34970/648456" in Path("out/report.html").read_text()


def test_the_images_come_when_first_needed_after_their_size_and_terms(isic_host, capsys):
    predictions = predict(brightness, benchmark="milk10k")
    assert "314 MB" in (said := capsys.readouterr().err)
    assert "CC BY-NC" in said
    assert (predictions["score"] > 150).tolist() == isic_host.lesions["label"].tolist()
    predict(brightness, benchmark="milk10k")
    assert isic_host.asked.count(ZIP) == 1
    assert "314 MB" not in capsys.readouterr().err


def flip_a_byte(content):
    return content[: (at := content.index(b"ISIC_0000007.jpg") + 99)] + b"?" + content[at + 1 :]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        (ZIP, lambda content: content[:-500], "cut short"),
        (ZIP, flip_a_byte, "CRC"),
        (ZIP, lambda content: content.replace(b"ISIC_0000007", b"ISIC_7777777"), "lacks 1 image"),
        (METADATA, lambda content: content[:-500], "cut short or edited"),
        (METADATA, lambda content: b"<html>Sign in to this network</html>", METADATA),
        (TRUTH, lambda content: content.replace(b"BCC,BEN_OTH", b"BEN_OTH,BCC"), "cut short or edited"),
    ],
)
def test_a_broken_download_leaves_nothing_and_can_be_tried_again(isic_host, cli, name, damage, cause):
    whole = (file := isic_host.folder / name).read_bytes()
    file.write_bytes(damage(whole))
    message = cli("prepare", "--benchmark", "milk10k", status=1).stderr
    assert all(part in message for part in (cause, milk10k.ADDRESS + name, "DDICOCO_MILK10K"))
    assert {path.name for path in downloads_folder().iterdir()} <= {t.name for t in milk10k.TABLES} - {name}
    assert not any(Path().iterdir())
    file.write_bytes(whole)
    assert len(predict(brightness, benchmark="milk10k")) == len(isic_host.lesions)


def test_an_own_copy_is_pinned_by_content_and_never_needs_the_network(isic_host, monkeypatch):
    original = load_benchmark("milk10k").table
    shutil.copytree(isic_host.folder, "copy/deeper")
    monkeypatch.setenv("DDICOCO_MILK10K", "copy")
    isic_host.asked.clear()
    metadata = pd.read_csv(path := Path("copy/deeper", METADATA))
    saved_again = metadata[::-1].assign(note="x").astype({"skin_tone_class": float})
    saved_again.to_csv(path, sep=";", index=False, encoding="utf-8-sig")
    pd.testing.assert_frame_equal(load_benchmark("milk10k").table, original)

    from_zip = predict(brightness, benchmark="milk10k")
    zipfile.ZipFile(Path("copy/deeper", ZIP)).extractall("copy")
    Path("copy/deeper", ZIP).unlink()
    pd.testing.assert_frame_equal(predict(brightness, benchmark="milk10k"), from_zip)

    metadata.assign(skin_tone_class=5 - metadata["skin_tone_class"]).to_csv(path, index=False)
    with pytest.raises(InputError, match="edited"):
        load_benchmark("milk10k")
    path.unlink()
    with pytest.raises(InputError, match=f"lacks {METADATA}"):
        load_benchmark("milk10k")
    assert not isic_host.asked


def test_prepare_and_load(isic_host, cli, monkeypatch, tmp_path):
    cli("prepare", "--benchmark", "milk10k")
    fold = datasets.load_dataset("milk10k", "fold2", cache_dir=str(tmp_path / "hub"))
    assert fold["test"]["image_id"][:] == isic_host.lesions["isic_id"][2::5].tolist()
    assert all((row["image"].getpixel((0, 0))[0] > 150) == row["label"] for row in fold["test"])
    assert {"sex", "age", "site", "image_manipulation"} < set(fold["train"].column_names)
    assert "pretty_name: MILK10k" in Path("milk10k/README.md").read_text()
    assert load_benchmark("milk10k").title == "MILK10k"

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ddicoco_bench.dataset.loading.prepare", None)
    assert len(ddicoco_bench.load(benchmark="milk10k", split="test", cache_dir=str(tmp_path / "hub"))) == 600
    with pytest.raises(InputError, match="No prepared dataset"):
        ddicoco_bench.load()


def test_a_folder_with_a_manifest_wins(isic_host, demo_folder):
    shutil.copytree(demo_folder, "milk10k")
    own = load_benchmark("milk10k")
    assert (len(own), own.title, own.skin_tone.gap) == (480, "milk10k", ("V-VI", "I-II"))
    assert not isic_host.asked


def test_the_annotations_can_be_written_again_but_never_pass_for_fitzpatrick_types(isic_host, cli):
    for _ in range(2):
        cli("annotations", "--benchmark", "milk10k", "--out", "table.csv")
    again = load_benchmark(pd.read_csv("table.csv"))
    assert again.table["skin_tone"].tolist() == load_benchmark("milk10k").table["skin_tone"].tolist()
    assert set(again.table["skin_tone"]) == {"0-2", "3", "4-5"}


def test_the_shipped_split_never_changes_and_keeps_near_duplicates_together():
    split = pd.read_csv(milk10k.SPLIT_FILE)
    assert table_checksum(split) == "02fed6bd0cbb7fe4e4295ad95ebb190e1e7bf3d7ff18d125fc4b01cacd546267"
    assert split.groupby("cluster")["fold"].nunique().max() == 1
    cluster = split.set_index("image_id")["cluster"]
    known = [("3846189", "1599277"), ("0185358", "4303795"), ("8749451", "4371078"), ("5696393", "7843276")]
    assert all(cluster[f"ISIC_{first}"] == cluster[f"ISIC_{second}"] for first, second in known)


def test_the_real_tables_give_the_published_counts(data, monkeypatch):
    monkeypatch.setenv("DDICOCO_MILK10K", str(data / "milk10k"))
    table = load_benchmark("milk10k").table
    assert (len(table), table["label"].sum()) == (5240, 3634)
    assert table["skin_tone"].value_counts().to_dict() == {"0-2": 617, "3": 3174, "4-5": 1449}
    diagnoses = table.groupby(["diagnosis", "label"]).size()
    assert (diagnoses["melanoma", 1], diagnoses["actinic keratosis", 0]) == (450, 123)
    assert np.ptp(table.groupby("fold")["label"].sum()) < 10

    card = (ROOT / "dataset_card" / "milk10k.md").read_text()
    for diagnosis, own in table.groupby("diagnosis"):
        groups = own["contrast_group"].value_counts()
        cells = [
            f"{number:,}" for number in (len(own), *(groups.get(name, 0) for name in ("high", "low", "")))
        ]
        assert (
            f"| {diagnosis} | {('benign', 'malignant')[own['label'].iloc[0]]} | {' | '.join(cells)} |" in card
        )
