"""Predictions as people publish them give the clean file's result, or a message that names the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, numbers, saved, write_benchmark
from scipy.special import logit
from sklearn.metrics import balanced_accuracy_score

from ddicoco_bench import InputError, score


@pytest.fixture(scope="module")
def like_ddi(tmp_path_factory):
    return write_benchmark(tmp_path_factory.mktemp("like"), label=np.arange(90) % 3 // 2)


@pytest.fixture
def clean(like_ddi):
    return drawn_scores(like_ddi).assign(truth=like_ddi.table["label"]).sample(frac=1, random_state=0)


def auc(source, benchmark, **options):
    return score(source, benchmark=benchmark, **options).groups["all"].auc.value


@pytest.mark.parametrize(
    ("column", "spelling"),
    [
        ("DDI_file", "{:06d}.png"),
        ("DDI_ID", "{}"),
        ("id", "{}.0"),
        ("image", "{:06d}.png.png"),
        ("Image Name", "{:06d}.PNG"),
        ("filename", "/data/ddi/{:06d}.png"),
        ("path", "C:\\ddi\\images\\{:06d}.jpg"),
        ("", "{:06d}.png"),
    ],
)
def test_ids(like_ddi, clean, tmp_path, column, spelling):
    table = pd.DataFrame(
        {column: clean["image_id"].astype(int).map(spelling.format), "score": clean["score"]}
    )
    table.to_csv(tmp_path / "p.csv", index=bool(column))
    assert auc(tmp_path / "p.csv", like_ddi) == auc(clean, like_ddi)


def test_a_row_counter_is_never_an_id(like_ddi, clean, tmp_path):
    counted = clean.rename(columns={"image_id": "filename"}).assign(id=range(1, 91))
    assert auc(counted, like_ddi) == auc(clean, like_ddi)
    clean[["score"]].set_axis(range(1, 91)).to_csv(tmp_path / "p.csv")
    with pytest.raises(InputError, match="--id-column"):
        auc(tmp_path / "p.csv", like_ddi)
    with pytest.raises(InputError, match="name different images"):
        auc(clean.assign(filename=clean["image_id"].to_numpy()[::-1]), like_ddi)


@pytest.mark.parametrize(
    "columns",
    [
        lambda p, y: {"prob": p},
        lambda p, y: {"label": y, "probability": p, "pred": (p > 0.5) * 1},
        lambda p, y: {"malignant": y == 1, "malignancy_probability": p, "skin_tone": 12},
        lambda p, y: {"target": y, "logit": logit(p)},
        lambda p, y: {"prob": p, "logit": logit(p)},
        lambda p, y: {"y_true": y, "malignant": p},
        lambda p, y: {"label": p, "pred": y},
        lambda p, y: {"score": y, "label": p},
        lambda p, y: {"prob_benign": 1 - p, "prob_malignant": p, "confidence": np.maximum(p, 1 - p)},
        lambda p, y: {"p0": 1 - p, "p1": p},
        lambda p, y: {"Non-malignant": 1 - p, "Malignant": p},
        lambda p, y: {"logit_0": 9 * y - logit(p), "logit_1": 9 * y},
        lambda p, y: {"MEL": p * y, "BCC": p * (1 - y), "NV": (1 - p) / 2, "BKL": (1 - p) / 2},
        lambda p, y: {"prob_benign": 1 - p},
        lambda p, y: {"resnet50": p, "label": y},
    ],
)
def test_scores(like_ddi, clean, tmp_path, columns):
    table = clean[["image_id"]].assign(**columns(clean["score"], clean["truth"]))
    assert auc(saved(table, tmp_path / "p.csv"), like_ddi) == auc(table, like_ddi) == auc(clean, like_ddi)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (lambda p, y: {"malignant": y == 1}, "'malignant' is the ground truth"),
        (lambda p, y: {"pred": y}, "'pred' is the ground truth"),
        (lambda p, y: {"label": y ^ (np.arange(90) < 2)}, "'label' is the ground truth"),
        (lambda p, y: {"benign": 1 - y}, "'benign' is the ground truth"),
        (lambda p, y: {"prob_a": p, "prob_b": p.to_numpy()[::-1]}, "'prob_a' or 'prob_b'"),
        (lambda p, y: {"prob": np.maximum(p, 1 - p), "pred": p > 0.5}, "nor a threshold of 'prob'"),
    ],
)
def test_what_cannot_be_told_names_the_option(like_ddi, clean, columns, message):
    with pytest.raises(InputError, match=f"(?s){message}.*--score-column"):
        auc(clean[["image_id"]].assign(**columns(clean["score"], clean["truth"])), like_ddi)


@pytest.mark.parametrize("words", [(0, 1), ("false", "TRUE"), ("no", "Yes"), ("Benign", "Malignant")])
def test_answers_under_a_name_for_the_truth(like_ddi, clean, words):
    called = clean["score"] > 0.6
    table = clean[["image_id"]].assign(target=clean["truth"], malignant=np.array(words)[called * 1])
    result = score(table, benchmark=like_ddi)
    assert result.groups["all"].auc.value == pytest.approx(balanced_accuracy_score(clean["truth"], called))
    assert "scores from 'malignant'" in str(result)


def test_the_published_chatgpt_accuracy(data, ddicoco):
    result = score(data / "predictions" / "chatgpt_outputs_252.csv", benchmark=ddicoco, allow_missing=True)
    assert "Accuracy: 0.786" in result.answers[0].body
    assert "each AUC is a balanced accuracy" in result.remarks()[0]


def test_long_form_names_the_column_that_separates_models(like_ddi, clean):
    both = pd.concat([clean.assign(arch="a"), clean.assign(arch="b", score=-clean["score"])])
    with pytest.raises(InputError, match=r"told apart by 'arch': a, b\. Pick one with --where arch=a"):
        auc(both, like_ddi)
    assert auc(both, like_ddi, where={"arch": "b"}) == pytest.approx(1 - auc(clean, like_ddi))


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t.to_csv(index=False, sep=";", decimal=","),
        lambda t: t.to_csv(index=False, decimal=","),
        lambda t: t.to_csv(index=False, sep="\t"),
        lambda t: t.to_string(index=False, float_format=lambda value: repr(float(value))),
        lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
        lambda t: t.to_csv(index=False, lineterminator="\r"),
        lambda t: t.to_csv(index=False).upper(),
        lambda t: t.to_csv(index=False).replace(",", " ,  "),
        lambda t: t.to_csv(index=False).replace("\n", "\n\n,,\n"),
        lambda t: t.to_csv(index=False).replace("\n", ",,\n"),
        lambda t: "The image id and score of our model, by run\n\n" + t.to_csv(index=False),
        lambda t: "sep=;\n" + t.to_csv(index=False, sep=";"),
        lambda t: t[:40].to_csv(index=False) + t[40:].to_csv(index=False),
    ],
)
def test_text_as_people_save_it(like_ddi, clean, tmp_path, save):
    (tmp_path / "p.csv").write_bytes(save(clean).encode())
    assert numbers(score(tmp_path / "p.csv", benchmark=like_ddi)) == numbers(score(clean, benchmark=like_ddi))


@pytest.mark.parametrize(
    "prose",
    [
        "It may be an image; score; file; prediction",
        "See:\n| image | score | prediction |\nimage, score, file\n" + "x " * 70_000,
    ],
    ids=["one line", "many lines"],
)
def test_prose_is_not_taken_for_the_table(like_ddi, clean, tmp_path, prose):
    table = clean[["image_id", "score"]].assign(reasoning=np.where(np.arange(90) % 30 == 1, prose, "Fine"))
    assert auc(saved(table, tmp_path / "p.csv"), like_ddi) == auc(clean, like_ddi)


def test_json_lines_a_hub_dataset_and_columns_of_two_levels(like_ddi, clean, tmp_path):
    from datasets import ClassLabel, Dataset

    records = [json.dumps(row | {"usage": {"tokens": 3}}) for row in clean.to_dict("records")]
    (tmp_path / "p.jsonl").write_text("\n".join(records) + "\n\n")
    grouped = clean.groupby("image_id").agg({"score": ["mean"]}).reset_index()
    for source in (tmp_path / "p.jsonl", tmp_path, Dataset.from_dict(clean.to_dict("list")), grouped):
        assert auc(source, like_ddi) == auc(clean, like_ddi)
    called = clean["score"] > 0.6
    answers = Dataset.from_dict({"image_id": clean["image_id"], "prediction": 1 - called})
    named = answers.cast_column("prediction", ClassLabel(names=["malignant", "benign"]))
    assert auc(named, like_ddi) == pytest.approx(balanced_accuracy_score(clean["truth"], called))


def test_workbooks_parquet_indexes_and_standard_input(cli, like_ddi, clean, tmp_path):
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        pd.DataFrame({"Notes": ["Read me first"]}).to_excel(book, sheet_name="About", index=False)
        clean.astype({"image_id": int}).to_excel(
            book, sheet_name="Results", startrow=2, startcol=1, index=False
        )
    clean.to_parquet(tmp_path / "p.parquet")
    piped = cli("score", "-", "--benchmark", like_ddi.folder, "--json", stdin=clean.to_csv(index=False))
    sources = (tmp_path / "p.xlsx", tmp_path / "p.parquet", clean.set_index("image_id"), clean)
    assert {auc(source, like_ddi) for source in sources} == {
        json.loads(piped.stdout)["groups"]["all"]["auc"]["value"]
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n<!DOCTYPE html><html>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"", "is empty"),
        (b"image_id,score\n", "no rows"),
        (b"image_id,score\n1,0,5\n", "line 2"),
        (b"image_id,score\n" + b"1,0.5\n" * 60 + b"2,0,5\n", "line 62"),
        (b'image_id,score\n"1,0.5\n', "quotes"),
        (b"image_id,score,score\n1,0.5,0.6\n", "more than one column"),
        (b"000001.png,0.5\n000002.png,0.6\n", "Add a header"),
        ("image_id,score\n".encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04cut short", "not a readable .xlsx"),
        (b'{"image_id": 1, "score": 0.5}\n{"image_id": 2,', "line 2 is not one whole JSON object"),
        (b'[{"image_id": 1, "score": 0.5}]', "line 1 is not one whole JSON object"),
        (b'{"image_id": 1, "score": 0.5}\r{"image_id": 2,', "line 2 is not one whole JSON object"),
        (b"PAR1cut short", "not a readable Parquet"),
        (b"image_id,score\nISIC_1,0.5\n", "Check --benchmark"),
    ],
)
def test_what_is_not_a_table_is_named(like_ddi, tmp_path, content, message):
    (tmp_path / "p.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        score(tmp_path / "p.csv", benchmark=like_ddi)
