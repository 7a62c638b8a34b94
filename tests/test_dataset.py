import shutil
import subprocess

import datasets
import numpy as np
import pytest
from huggingface_hub import DatasetCard
from PIL import Image
from real_data import ROOT

import ddicoco_bench
from ddicoco_bench import InputError, load, predict, prepare, score


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hub-cache")


def pixels(image_id):
    return np.random.default_rng(int(image_id)).integers(256, size=(5, 7, 4), dtype=np.uint8)


@pytest.fixture
def download(ddicoco, tmp_path):
    """Drawn images under DDI's names, a third of them RGBA, with its metadata."""
    (folder := tmp_path / "download").mkdir()
    table = ddicoco.table
    for image_id in table["image_id"]:
        Image.fromarray(pixels(image_id)[..., : 3 + (int(image_id) % 3 == 0)]).save(
            folder / f"{image_id}.png"
        )
    metadata = table.assign(
        DDI_ID=table["image_id"].astype(int),
        DDI_file=table["image_id"] + ".png",
        skin_tone=table["skin_tone"].map({"I-II": 12, "III-IV": 34, "V-VI": 56}),
        malignant=table["label"] == 1,
        disease=table["diagnosis"],
    )
    metadata[["DDI_ID", "DDI_file", "skin_tone", "malignant", "disease"]].to_csv(folder / "ddi_metadata.csv")
    return folder


def test_stock_load_dataset_opens_a_prepared_zip(cli, download, ddicoco, workbook, tmp_path, monkeypatch):
    cli("prepare", shutil.make_archive("ddi", "zip", download), "--annotations", workbook)
    everything = datasets.load_dataset("ddicoco")
    assert {split: len(rows) for split, rows in everything.items()} == {"test": 656}
    test = everything["test"]
    assert test.features["label"] == datasets.ClassLabel(names=["benign", "malignant"])
    assert test.remove_columns("image").sort("image_id").to_list() == ddicoco.public_table().to_dict(
        "records"
    )
    assert all(np.array_equal(row["image"], pixels(row["image_id"])[..., :3]) for row in test)
    for fold in range(5):
        splits = datasets.load_dataset("ddicoco", f"fold{fold}")
        assert (set(splits["test"]["fold"]), set(splits["train"]["fold"])) == ({fold}, set(range(5)) - {fold})
        assert len(splits["test"]) + len(splits["train"]) == 656
    streamed = list(datasets.load_dataset("ddicoco", "fold1", split="test", streaming=True))
    assert [row["image"].mode for row in streamed] == ["RGB"] * 132
    monkeypatch.chdir(download)
    assert len(ddicoco_bench.load("fold1", split="test")) == 132


def test_a_download_that_differs_from_the_annotations_is_refused(download, ddicoco, tmp_path):
    metadata = download / "ddi_metadata.csv"
    good = metadata.read_text()
    metadata.write_text(good.replace("True", "False", 1))
    with pytest.raises(InputError, match="another label than the annotations give in 1 row"):
        prepare(download, benchmark=ddicoco)
    metadata.write_text("DDI\n" + good.replace(",", ";").upper())
    for name in ("000007.png", "000300.png"):
        (download / name).write_text("no image")
    with pytest.raises(InputError, match=r"(?s)(000007|000300).*(000007|000300)"):
        prepare(download, benchmark=ddicoco)
    (download / "000007.png").unlink()
    with pytest.raises(InputError, match="No file for 1 image of ddicoco: 000007"):
        prepare(download, benchmark=ddicoco)
    assert [path.name for path in tmp_path.iterdir()] == ["download"]


def test_preparing_again_serves_the_new_rows_and_git_sees_nothing(demo_folder, tmp_path):
    source = shutil.copytree(demo_folder, tmp_path / "source")
    for colour in ((1, 2, 3), (4, 5, 6)):
        Image.new("RGB", (4, 4), colour).save(source / "images" / "demo_0000.png")
        prepare(out="repository/set", benchmark=source)
        assert (
            datasets.load_dataset("repository/set", split="test")
            .sort("image_id")[0]["image"]
            .getpixel((0, 0))
            == colour
        )
    subprocess.run(["git", "init", "-q", "repository"], check=True)
    assert subprocess.check_output(["git", "-C", "repository", "status", "--porcelain"]) == b""


def test_a_folder_that_is_not_ours_is_left_alone(demo, tmp_path):
    (readme := tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="was not written by this command"):
        prepare(out=tmp_path, benchmark=demo)
    assert readme.read_text() == "mine"
    with pytest.raises(InputError, match="Run `ddicoco-bench prepare`"):
        ddicoco_bench.load()


def test_the_card_parses_and_describes_every_field(ddicoco):
    card = DatasetCard.load(ROOT / "dataset_card" / "README.md")
    assert (card.data.license, card.data.task_categories) == ("other", ["image-classification"])
    assert all(f"`{column}`" in card.text for column in ["image", *ddicoco.public_table()])


def test_a_prepared_dataset_is_a_benchmark_with_its_patients(demo, scores, tmp_path):
    folder = prepare(out=tmp_path / "set", benchmark=demo)
    expected = score(scores, benchmark=demo)
    for given in (folder, load(path=folder, split="test", cache_dir=str(tmp_path / "hub"))):
        found = score(scores, benchmark=given)
        assert {key: (gap.low, gap.high) for key, gap in found.gaps.items()} == {
            key: pytest.approx((gap.low, gap.high)) for key, gap in expected.gaps.items()
        }
    assert score(scores, benchmark=folder).synthetic
    assert len(predict(lambda images: [0.5] * len(images), benchmark=folder)) == 480
