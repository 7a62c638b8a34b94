"""Manifests and contrast files as data sets publish them, and as people edit them."""

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved, write_benchmark
from PIL import Image

from ddicoco_bench import InputError, load_benchmark, score
from ddicoco_bench.benchmark.contrast_file import contrast_table
from ddicoco_bench.benchmark.folds import assign_folds

LABELS = np.arange(200) % 3 // 2
PEOPLE = [f"p{number // 2}" for number in range(200)]


@pytest.fixture
def converted(cli, tmp_path):
    def convert(tables, *options, status=0):
        files = [
            t if not isinstance(t, dict) else saved(pd.DataFrame(t), tmp_path / f"{n}.csv")
            for n, t in enumerate(tables)
        ]
        convert.said = cli(
            "manifest", *files, "--out", tmp_path / "manifest.csv", *options, status=status
        ).stderr
        return None if status else load_benchmark(tmp_path)

    return convert


def test_fitzpatrick17k(converted):
    table = {
        "md5hash": ["a1", "b2", "c3"],
        "fitzpatrick_scale": [-1, 2, 6],
        "label": ["psoriasis", "melanoma", "nevus"],
        "three_partition_label": ["non-neoplastic", "malignant", "benign"],
        "qc": ["", "=1", ""],
    }
    benchmark = converted([table])
    assert benchmark.table[["label", "diagnosis", "skin_tone"]].to_numpy().tolist() == [
        [0, "psoriasis", ""],
        [1, "melanoma", "I-II"],
        [0, "nevus", "V-VI"],
    ]
    assert "Benign (2): benign, non-neoplastic" in converted.said
    assert list(benchmark.other_columns) == ["qc"]


def test_ham10000_must_be_told_about_akiec(converted):
    table = {"lesion_id": list("xxyz"), "image_id": list("abcd"), "dx": ["mel", "mel", "akiec", "nv"]}
    converted([table], status=1)
    assert "--malignant akiec,mel" in converted.said
    benchmark = converted([table], "--malignant", "Melanoma,bcc")
    assert benchmark.table[["label", "cluster"]].to_numpy().tolist() == [[1, 0], [1, 0], [0, 1], [0, 2]]
    converted([table], "--malignant", "melanomas", status=1)
    assert "only akiec, mel" in converted.said


def test_a_tables_own_labels_stand_and_undecided_rows_are_counted(converted):
    table = {"image_id": list("abcd"), "label": ["malignant", "benign", "Indeterminate", "unknown"]}
    benchmark = converted([table | {"diagnosis": ["actinic keratosis", "nevus", "", ""]}])
    assert benchmark.labels.tolist() == [True, False]
    assert "Left out, as neither (2)" in converted.said
    assert "calls malignant what is usually benign: actinic keratosis (1 image)" in converted.said


def test_a_label_column_with_nothing_in_it_is_refused(converted):
    converted([{"image_id": list("abcd"), "label": [""] * 4}], status=1)
    assert "has no labels" in converted.said


def test_one_hot_truth_by_lesion_beside_rows_by_image_with_folds_from_one(converted):
    images = {"image": list("abcde"), "lesion": list("xyzvw"), "fold": [1, 2, 3, 4, 5]}
    truth = {
        "lesion": list("wvzyx"),
        "Lump": [1, 0, 0, 0, 0],
        "BCC": [0, 1, 0, 0, 0],
        "Spot": [0, 0, 1, 1, 1],
    }
    table = converted([truth, images], "--malignant", "Lump,BCC").table
    assert (table["label"].tolist(), table["fold"].tolist()) == ([0, 0, 0, 1, 1], [0, 1, 2, 3, 4])


def test_another_scale_of_tones_is_refused_until_its_ends_are_named(converted):
    table = {"image_id": [f"i{n}" for n in range(200)], "label": LABELS, "shade": np.arange(200) % 7}
    converted([table], "--skin-tone-column", "shade", status=1)
    assert "another scale" in converted.said
    converted([table | {"skin_tone_class": 3}], "--skin-tone-column", "skin_tone_class", status=1)
    benchmark = converted([table], "--skin-tone-column", "shade", "--lighter", "5,6", "--darker", "0,1")
    result = score(drawn_scores(benchmark), benchmark=benchmark)
    assert result.groups["skin_tone=darker"].n == np.sum(table["shade"] < 2)
    assert result.gaps["skin_tone"].name == "Skin tone: darker - lighter"


def test_images_are_found_by_a_path_that_is_not_the_id(converted, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (4, 4)).save(tmp_path / "photos" / "-77.png")
    cases = {
        "case_id": [1, 2],
        "fitzpatrick_skin_type": "FST3",
        "label": [0, 1],
        "image_1_path": ["d/5.png", "d/-77.png"],
    }
    table = converted([cases], "--images", tmp_path / "photos").table
    assert table[["image_id", "path"]].to_numpy().tolist() == [["2", "photos/-77.png"]]


def test_a_diagnosis_that_repeats_the_label_gives_no_equal_mix(tmp_path):
    names = np.where(LABELS, "malignant", "benign")
    benchmark = write_benchmark(tmp_path, label=LABELS, diagnosis=names, skin_tone=[1, 6] * 100)
    assert list(score(drawn_scores(benchmark), benchmark=benchmark).gaps) == ["skin_tone"]


def test_the_real_milk10k_tables_and_archive_export(converted, data):
    milk = converted(sorted((data / "milk10k").glob("*.csv")))
    assert (len(milk), milk.labels.sum(), milk.table["cluster"].nunique()) == (10_480, 2 * 3_634, 5_240)
    export = converted([data / "isic-archive-export.csv"])
    assert (len(export), export.labels.sum()) == (392, 277)


def test_isic_2020_and_scin(converted):
    isic = {
        "image_name": ["a", "b"],
        "patient_id": "p",
        "diagnosis": ["unknown", "melanoma"],
        "target": [0, 1],
    }
    assert converted([isic]).table["diagnosis"].tolist() == ["", "melanoma"]
    ids = ["-1000600354148496558", "1000600354148496559"]
    cases = {"case_id": ids, "fitzpatrick_skin_type": ["FST3", "NONE_IDENTIFIED"]}
    converted([cases], status=1)
    labels = {"case_id": ids[::-1], "condition": ["Eczema", "SCC"]}
    table = converted([cases, labels], "--diagnosis-column", "condition", "--malignant", "SCC").table
    assert table[["image_id", "label", "skin_tone"]].to_numpy().tolist() == [
        [ids[0], 1, "III-IV"],
        [ids[1], 0, ""],
    ]


def test_any_table_by_options_cut_to_the_images_at_hand(converted, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (4, 4)).save(tmp_path / "photos" / "b.jpg")
    table = {
        "shot": ["a.png", "b.png"],
        "cancer": ["no", "yes"],
        "who": ["x", "y"],
        "label": ["left", "right"],
    }
    options = ("--id-column", "shot", "--label-column", "cancer", "--patient-column", "who")
    benchmark = converted([table], *options, "--images", tmp_path / "photos")
    assert benchmark.table[["image_id", "label", "path"]].to_numpy().tolist() == [["b", 1, "photos/b.jpg"]]
    assert "Left out 1 row" in converted.said
    assert list(benchmark.other_columns) == ["patient_id", "source_label"]


def test_the_real_pad_and_isic_tables(converted, data):
    pad = converted([data / "pad-ufes-20-metadata.csv"]).table
    assert (len(pad), pad["label"].sum(), pad["cluster"].nunique()) == (2298, 1089, 1373)
    assert (pad["skin_tone"] != "").sum() == 1494
    isic = converted(sorted((data / "isic2019").glob("ISIC*.csv"), reverse=True))
    assert (len(isic), isic.labels.sum()) == (25_331, 8_473)
    assert isic.has_patients
    assert "sex" in isic.other_columns


@pytest.mark.parametrize("column", ["subject_id", "ParticipantID", "pat_no", "lesion_id", "donor_uid"])
def test_a_patient_never_spans_folds(tmp_path, column):
    benchmark = write_benchmark(tmp_path, label=LABELS, site_id=np.arange(200) % 4, **{column: PEOPLE})
    assert benchmark.table.groupby(np.array(PEOPLE))["fold"].nunique().max() == 1
    assert benchmark.table["cluster"].nunique() == 100
    assert column in benchmark.notes[0]
    assert "only --by uses: site_id" in benchmark.notes[1]


def test_a_stand_in_is_not_a_patient(tmp_path):
    assert (
        write_benchmark(tmp_path, label=LABELS, patient_id=["Unknown"] * 100 + PEOPLE[:100])
        .table["cluster"]
        .nunique()
        == 150
    )
    with pytest.raises(InputError, match="'anon' for 100 of 200"):
        write_benchmark(tmp_path, label=LABELS, patient_id=["anon"] * 100 + PEOPLE[:100])


def test_runs_on_the_first_releases_folds_still_open(tmp_path):
    before = write_benchmark(tmp_path / "before", label=LABELS)
    assert (before.table["fold"] == assign_folds("image " + before.table["image_id"], LABELS)).all()
    stored = drawn_scores(before).assign(held_out_fold=before.table["fold"])
    now = write_benchmark(tmp_path / "now", label=LABELS, subject_id=PEOPLE)
    result = score(stored, benchmark=now)
    assert result.groups["all"].auc.value == pytest.approx(
        score(stored, benchmark=before).groups["all"].auc.value
    )
    assert "may split patients" in result.notes[-1]
    assert now.split_as(before.fingerprint).fingerprint == before.fingerprint != now.fingerprint


@pytest.mark.parametrize("column", ["fitspatrick", "Fitzpatrick Skin Type", "fst"])
def test_skin_types(tmp_path, column):
    columns = {"malignancy(malig=1)": [0, 1, 0, 1], column: ["FST3", -1, "Type VI", 2.0]}
    assert write_benchmark(tmp_path, **columns).table["skin_tone"].tolist() == ["III-IV", "", "V-VI", "I-II"]


def test_measured_contrast_follows_the_path_and_an_edited_cut(tmp_path):
    write_benchmark(tmp_path, image_id=[2, 10, 7], path=["i/10.png", "i/2.png", "i/7.png"], label=[0, 1, 0])
    measured = contrast_table(["2", "7", "10"], [[50] * 3, [100] * 3, [150] * 3], [[200] * 3] * 3)

    def loaded(table):
        saved(table, tmp_path / "contrast.csv")
        benchmark = load_benchmark(tmp_path)
        return benchmark.table.set_index("path")[
            "contrast_group"
        ].sort_index().tolist(), benchmark.contrast.cut

    assert loaded(measured)[0] == ["low", "high", "low"]
    assert loaded(measured.assign(cut=2)) == (["low", "high", "high"], 2)
    assert loaded(measured.assign(contrast_group=["low", "low", "high"])) == (["high", "low", "low"], None)
