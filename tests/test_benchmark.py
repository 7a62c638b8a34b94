import hashlib
import json
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from drawing import write_benchmark
from hypothesis import given
from hypothesis import strategies as st

from ddicoco_bench import InputError, load_benchmark
from ddicoco_bench.benchmark.folds import assign_folds


def test_the_papers_table_1(ddicoco):
    counts = pd.crosstab(ddicoco.table["contrast_group"], ddicoco.table["skin_tone"])
    assert counts.loc[["high", "low"]].to_numpy().tolist() == [[88, 134, 92], [114, 103, 111]]
    assert counts.loc[""].sum() == 14
    assert ddicoco.contrast.cut == pytest.approx(1.4816, abs=5e-5)


def test_true_wcag_groups(ddicoco):
    table = ddicoco.table
    assert ddicoco.contrast.wcag_cut == pytest.approx(1.93476, abs=5e-6)
    assert table[table["wcag_group"] == "high"].groupby("skin_tone").size().tolist() == [101, 137, 90]
    moves = pd.crosstab(table["contrast_group"], table["wcag_group"])
    assert moves.loc["high", "low"] == moves.loc["low", "high"] == 22


def test_the_committed_folds_never_change():
    folds = json.loads(files("ddicoco_bench.benchmark").joinpath("ddicoco_folds.json").read_text())["folds"]
    assert sorted(image for fold in folds for image in fold) == [f"{number:06d}" for number in range(1, 657)]
    assert all(126 <= len(fold) <= 136 for fold in folds)
    assert hashlib.sha256(json.dumps(folds).encode()).hexdigest()[:16] == "aaf550d35c4c433e"


def test_folds_are_stratified_and_keep_near_duplicates_together(ddicoco):
    table = ddicoco.table.set_index(ddicoco.table["image_id"].astype(int))
    for pair in ((62, 259), (291, 405), (292, 406), (293, 407), (296, 364), (297, 546)):
        assert table.loc[list(pair), ["fold", "cluster"]].nunique().tolist() == [1, 1]
    assert table["cluster"].nunique() == 650
    grouped = table[table["contrast_group"] != ""]
    cells = pd.crosstab(
        [grouped[column] for column in ("contrast_group", "skin_tone", "label")], grouped["fold"]
    )
    assert cells.shape == (12, 5)
    assert cells.min().min() >= 3
    assert (cells.max(axis=1) - cells.min(axis=1)).max() <= 1


def test_annotations_command(cli, workbook, tmp_path):
    cli("annotations", "--annotations", workbook, "--out", tmp_path / "t.csv")
    table = pd.read_csv(tmp_path / "t.csv", dtype={"image_id": str})
    assert list(table)[:9] == [
        *("image_id", "label", "diagnosis", "skin_tone", "contrast", "contrast_group", "wcag_contrast"),
        *("wcag_group", "fold"),
    ]
    assert (table["image_id"][66], table["label"].sum(), table["contrast"].count()) == ("000067", 171, 656)


def test_own_folds_are_pinned(tmp_path):
    labels, patients = [int(i % 3 == 0) for i in range(24)], [f"p{i * 2 // 3}" for i in range(24)]
    benchmark = write_benchmark(tmp_path, label=labels, patient_id=patients)
    assert "".join(map(str, benchmark.table["fold"])) == "444110003001110224222333"


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 1)), min_size=1), st.randoms())
def test_own_folds_keep_patients_together_in_any_row_order(rows, random):
    def folds(rows):
        patients, labels = zip(*rows, strict=True)
        return set(
            zip(patients, assign_folds(pd.Series(patients).astype("str"), np.array(labels)), strict=True)
        )

    assert folds(rows) == folds(random.sample(rows, len(rows)))
    assert len(folds(rows)) == len({patient for patient, _ in rows})


def test_skin_tones_in_every_spelling(tmp_path):
    tones = ["1e+00", "II", "3,00", "iv", "56", "V-VI", "12", "i\u2013ii", "", "NA"]
    table = write_benchmark(tmp_path, label=[0] * 10, skin_tone=tones).table
    assert table["skin_tone"].tolist() == [
        "I-II",
        "I-II",
        "III-IV",
        "III-IV",
        "V-VI",
        "V-VI",
        "I-II",
        "I-II",
        "",
        "",
    ]


def test_images_without_a_patient_are_not_one_patient(tmp_path):
    table = write_benchmark(tmp_path, label=[0] * 5, patient_id=["", "", "NA", "a", "A"]).table
    assert table["cluster"].nunique() == 4


def test_a_manifests_faults_come_together(tmp_path):
    columns = {"label": [0, 2, 1], "skin_tone": [1, 1, 7], "fold": [0, 1, 5], "patient_id": ["p", "p", "q"]}
    with pytest.raises(InputError) as raised:
        write_benchmark(tmp_path, image_id=["a", "b", "b"], **columns)
    for fault in (
        "a repeated image_id",
        "line 3 ('2')",
        "line 4 ('7')",
        "line 4 ('5')",
        "in different folds",
    ):
        assert fault in str(raised.value)


def test_a_spreadsheet_manifest_and_contrast_file(tmp_path):
    (tmp_path / "Manifest.csv").write_text("Our clinic\n\nImage ID;Malignant;Fold\nb;Yes;1\na;no;0\nc;NO;0\n")
    (tmp_path / "contrast.csv").write_text("Image;Contrast\nA.JPG;1,25\nb.jpg;2,5\n")
    benchmark = load_benchmark(tmp_path)
    assert benchmark.table[["image_id", "label", "fold", "contrast_group"]].to_numpy().tolist() == [
        ["a", 0, 0, "low"],
        ["b", 1, 1, "high"],
        ["c", 0, 0, ""],
    ]
    assert benchmark.contrast.cut == 1.875


def test_a_contrast_file_matches_accented_ids_and_checks_its_colours(tmp_path):
    write_benchmark(tmp_path, image_id=["l\u00e9sion"], label=[1])
    header = "image_id,contrast,lesion_r,lesion_g,lesion_b,skin_r,skin_g,skin_b\n"
    (tmp_path / "contrast.csv").write_text(header + "le\u0301sion,2,1,1,1,9,9,9", "utf-8")
    assert load_benchmark(tmp_path).table["contrast"].tolist() == [2]
    (tmp_path / "contrast.csv").write_text(header + "l\u00e9sion,2,1,1 px,1,9,9,9", "utf-8")
    with pytest.raises(InputError, match="lesion_g is not a finite number"):
        load_benchmark(tmp_path)


def test_a_later_releases_contrast_file_is_refused(tmp_path):
    write_benchmark(tmp_path, label=[1])
    (tmp_path / "contrast.csv").write_text("image_id,contrast,schema\n1,2,2")
    with pytest.raises(InputError, match="written by a later release"):
        load_benchmark(tmp_path)


def test_a_total_row_is_not_blamed_on_a_later_release(tmp_path):
    write_benchmark(tmp_path, label=[1, 0])
    (tmp_path / "contrast.csv").write_text("image_id,contrast,schema\n1,2,1\n2,3,1\nTotal,5,2")
    with pytest.raises(InputError, match=r"a total.*line 4"):
        load_benchmark(tmp_path)


def test_a_folder_cannot_pass_for_ddicoco(tmp_path):
    assert write_benchmark(tmp_path / "ddicoco", label=[0, 1]).name == "own-ddicoco"
