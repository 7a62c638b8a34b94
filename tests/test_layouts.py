"""A file gives its model's AUC, or is refused with the option that settles it."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, numbers, saved, write_benchmark
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import entr, logit, softmax
from sklearn.metrics import roc_auc_score

from ddicoco_bench import InputError, score

N = 240
RNG = np.random.default_rng(0)
Y = (np.arange(N) % 3 == 0).astype(int)
P = 1 / (1 + np.exp(-(RNG.normal(size=N) + 1.4 * Y - 0.7)))
YES = (P > 0.5).astype(int)
WORDS = np.where(YES, "Malignant", "Benign")
AUC, ANSWERS_AUC = roc_auc_score(Y, P), roc_auc_score(Y, YES)
IDS = [f"{number:06d}.png" for number in range(1, N + 1)]


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    return write_benchmark(tmp_path_factory.mktemp("evidence"), label=Y)


def file_of(columns):
    return pd.DataFrame({"image_id": IDS, **columns})


def auc(columns, benchmark, **options):
    table = columns if isinstance(columns, pd.DataFrame) else file_of(columns)
    return score(table, benchmark=benchmark, **options).groups["all"].auc.value


def classes(malignant, benign):
    """One probability for each class, where the malignant ones add up to P."""
    shares = [RNG.dirichlet(np.ones(len(names)), N).T for names in (malignant, benign)]
    return dict(zip([*malignant, *benign], [*(shares[0] * P), *(shares[1] * (1 - P))], strict=True))


ISIC = classes(["MEL", "BCC", "SCC"], ["NV", "AK", "BKL", "DF", "VASC", "UNK"])
NUMBERED = classes(
    ["probability_class_1", "probability_class_4"], [f"probability_class_{n}" for n in (0, 2, 3)]
)
TRUE_CLASS = np.where(Y, RNG.choice([1, 4], N), RNG.choice([0, 2, 3], N))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (ISIC, AUC),
        (
            ISIC | {"top": np.max(list(ISIC.values()), axis=0), "predicted_class": RNG.choice(list(ISIC), N)},
            AUC,
        ),
        ({f"logit_{name}": np.log(p) + 3 * Y for name, p in ISIC.items()}, AUC),
        (
            {
                f"p({name})": 100 * p
                for name, p in classes(["BCC", "MEL", "SCC"], ["ACK", "NEV", "SEK"]).items()
            },
            AUC,
        ),
        ({"vit": P, "decision": YES, "gt": Y}, AUC),
        ({"prob": P, "pred": YES, "uncertainty": entr(P) + entr(1 - P)}, AUC),
        ({"verdict": WORDS, "characters": RNG.integers(50, 900, N)}, ANSWERS_AUC),
        ({"diagnosis": WORDS, "tokens": RNG.integers(50, 900, N)}, ANSWERS_AUC),
        ({"is_benign": 1 - YES}, ANSWERS_AUC),
        ({"benign_or_not": WORDS}, ANSWERS_AUC),
        ({"prob": P / 10, "pred": 0}, AUC),
        ({"prob_healthy": 1 - P}, AUC),
        ({"class_0_oof": 1 - P, "class_1_oof": P}, AUC),
        (
            classes(["Melanoma", "Basal cell carcinoma"], ["Melanocytic nevi", "Dermatofibroma"])
            | {"ms": 9 * P},
            AUC,
        ),
        ({"MEL": Y, "NV": 1 - Y, "prob_MEL": P, "prob_NV": 1 - P}, AUC),
        ({"prediction": np.where(YES, RNG.choice(["melanoma", "BCC"], N), "nevus")}, ANSWERS_AUC),
        ({"prediction": np.where(YES, "melanoma", "benign")}, ANSWERS_AUC),
        ({"score": P, "diagnosis": np.where(Y, "a rare cancer", "a rare spot")}, AUC),
    ],
)
def test_what_one_reading_explains_needs_no_option(benchmark, columns, expected):
    assert auc(columns, benchmark) == pytest.approx(expected)


@pytest.mark.parametrize(
    "columns",
    [
        {"label": WORDS, "score": np.maximum(P, 1 - P)},
        {"pred": YES, "certainty": np.maximum(P, 1 - P)},
        {"convnext": P, "image_quality_score": RNG.random(N)},
        {"convnext": P, "risk": RNG.random(N)},
        {"member_a": P + RNG.normal(size=N), "member_b": P + RNG.normal(size=N), "average": P},
        {"score_0": P},
        {"prob_benign_mole": 1 - P},
        {"prob": 1 - P, "label": 1 - Y},
        {"prob": 1 - P, "pred": YES},
    ],
)
def test_a_refusal_offers_an_option_that_gives_the_right_auc(cli, benchmark, tmp_path, columns):
    arguments = (
        "score",
        saved(file_of(columns), tmp_path / "p.csv"),
        "--benchmark",
        benchmark.folder,
        "--json",
    )
    offered = re.findall(r"--score-column ('[^']+'|\w+)", cli(*arguments, status=1).stderr)
    results = (json.loads(cli(*arguments, "--score-column", *shlex.split(name)).stdout) for name in offered)
    assert any(result["groups"]["all"]["auc"]["value"] == pytest.approx(AUC) for result in results)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"score": P, "y_true": np.roll(Y, 1)}, "true labels .* disagree"),
        ({"score": np.roll(P, 1), "label": np.roll(Y, 1)}, "true labels .* disagree"),
        ({"score": P, "true_class": np.roll(TRUE_CLASS, 1)}, "true labels .* disagree"),
        ({"prediction": TRUE_CLASS[::-1]}, "malignant: 0, 1, 2, 3, 4"),
        (
            {"label": RNG.choice(["melanoma", "nevus", "wart"], N), "score": np.maximum(P, 0.4)},
            "nor a threshold",
        ),
        ({"finding": "a mole", "tokens": RNG.integers(50, 900, N)}, "no column is named like 'score'"),
        ({"confidence": np.maximum(P, 1 - P)}, "which class a high 'confidence'"),
        (classes(["mel", "bcc", "akiec"], ["nv", "bkl"]), "--malignant"),
        ({"melanoma": logit(P), "kind_b": -P, "kind_c": 3 * P}, "whether 'kind_b' is a class"),
        ({"mel": logit(P), "nv": -logit(P), "latency_ms": 5 + P}, "whether 'latency_ms' is a class"),
        ({"score": np.nan}, "'score' holds no number"),
        ({"score": "tensor(0.5)"}, "its first cell is 'tensor"),
        ({"prob_nonmelanoma": 1 - P}, "which class a high 'prob_nonmelanoma'"),
        (
            {"score": P, "split": np.where(np.arange(N) < 40, "val", "test")},
            "40 rows as training or validation",
        ),
        (NUMBERED | {"true_label": TRUE_CLASS}, "--malignant 1,4"),
        ({"answer": np.where(np.arange(N) < 9, -999, YES)}, "no answer under 'answer' in 9 rows"),
        ({"score": P, "phase": np.where(np.arange(N) % 2, "Train", "val")}, "120 rows as training"),
        ({"score": P, "is_train": np.arange(N) < 9}, "9 rows as training"),
        ({"score": P, "cv_fold": np.arange(N) % 5}, "--track finetune.*--track ood"),
    ],
)
def test_evidence_against_a_reading_is_named(benchmark, columns, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        auc(columns, benchmark)


def test_malignant_sums_probabilities_or_combines_logits(benchmark):
    published = NUMBERED | {"true_label": TRUE_CLASS, "predicted_label": RNG.integers(5, size=N)}
    assert auc(published, benchmark, malignant="1,4") == pytest.approx(AUC)
    assert auc(NUMBERED, benchmark, malignant=list(NUMBERED)[:2]) == pytest.approx(AUC)
    with pytest.raises(InputError, match="--malignant 1,4"):
        auc(published, benchmark, malignant=[1, 2])
    logits = RNG.normal(size=(4, N)) * 3
    expected = roc_auc_score(Y, softmax(logits, axis=0)[[0, 2]].sum(axis=0))
    columns = dict(zip("0123", logits, strict=True)) | {"seconds": RNG.random(N) * 9}
    assert auc(columns, benchmark, malignant=[0, 2]) == pytest.approx(expected)


def test_coded_failures_are_missing_and_held_out_rows_need_a_track(benchmark):
    failed = {"answer": np.where(np.arange(N) < 9, -1, YES)}
    assert auc(failed, benchmark, allow_missing=True) == pytest.approx(roc_auc_score(Y[9:], YES[9:]))
    split = {"score": P, "split": np.where(np.arange(N) < 99, "train", "test")}
    with pytest.raises(InputError, match="--track"):
        auc(split, benchmark, where={"split": "test"}, allow_missing=True)


def test_each_fold_may_have_its_own_threshold(benchmark):
    folds = benchmark.table["fold"]
    columns = {"prob": P, "held_out_fold": folds}
    assert auc(columns | {"pred": 0.3 + folds / 10 < P}, benchmark) == auc(columns, benchmark)


@pytest.mark.parametrize("header", ["biopsy", "Histology result"])
def test_labels_under_any_header_show_that_the_ids_are_wrong(benchmark, header):
    assert auc({"score": P, header: Y}, benchmark) == pytest.approx(AUC)
    order = np.random.default_rng(1).permutation(N)
    with pytest.raises(InputError, match=f"true labels .'{header}'. disagree"):
        auc({"score": P[order], header: Y[order]}, benchmark)
    # A trait that merely is as common as cancer says nothing about the ids.
    assert auc({"score": P, header: Y[order]}, benchmark) == pytest.approx(AUC)


@pytest.mark.parametrize("header", ["split", "CV split", "test_split"])
def test_a_numbered_split_is_a_sign_of_cross_validation(benchmark, header):
    folds = benchmark.table["fold"]
    with pytest.raises(InputError, match="--track finetune"):
        auc({"score": P, header: folds}, benchmark)
    by_fold = auc({"score": P, "held_out_fold": folds}, benchmark)
    assert auc({"score": P, header: folds}, benchmark, track="finetune") == by_fold
    assert auc({"score": P, header: "test"}, benchmark) == pytest.approx(AUC)


def test_ids_are_known_by_what_they_hold(benchmark):
    shuffled = pd.DataFrame({"photo": IDS, "score": P}).sample(frac=1, random_state=0)
    assert (
        auc(shuffled, benchmark) == auc(shuffled.assign(id=range(1, N + 1)), benchmark) == pytest.approx(AUC)
    )
    with pytest.raises(InputError, match="No 'photo'"):
        auc(shuffled.assign(id=range(1, N + 1), photo="x" + shuffled["photo"]), benchmark)
    with pytest.raises(InputError, match="--id-column"):
        auc(shuffled.assign(photo=range(1, N + 1)), benchmark)


SCORE_NAMES = [
    "score",
    "prob",
    "y_pred",
    "p_malignant",
    "logit",
    "densenet121",
    "model output",
    "melanoma_risk",
]
OTHERS = {
    "truth": (["label", "target", "y_true", "ground truth", "malignant"], lambda rng: Y),
    "answer": (["pred", "predicted_label", "call"], lambda rng: rng.uniform(0.2, 0.8) < P),
    "confidence": (["confidence", "max_prob", "margin"], lambda rng: np.maximum(P, 1 - P)),
    "entropy": (["entropy", "pred_entropy", "uncertainty_score"], lambda rng: entr(P) + entr(1 - P)),
    "complement": (["prob_benign", "other"], lambda rng: 1 - P),
    "loss": (["loss", "nll", "error"], lambda rng: -np.log(np.where(Y, P, 1 - P))),
    "correct": (["correct", "hit"], lambda rng: YES == Y),
    "fraction": (["blur", "quality_score", "family_risk", "p_value", "prob_std"], lambda rng: rng.random(N)),
    "covariate": (["diameter", "risk_factors", "latency"], lambda rng: rng.gamma(2, 3, N) + Y),
    "count": (["tokens", "width", "output_length"], lambda rng: rng.integers(10, 900, N)),
    "flag": (["smoker", "biopsied"], lambda rng: rng.random(N) < 0.3),
    "counter": (["id", "row", "idx"], lambda rng: np.arange(N)),
    "text": (["site", "notes"], lambda rng: rng.choice(["arm", "face", "back"], N)),
}


@settings(max_examples=120)
@given(
    st.sampled_from(SCORE_NAMES), st.sets(st.sampled_from(sorted(OTHERS)), max_size=4), st.integers(0, 999)
)
def test_other_columns_never_change_the_auc(benchmark, name, kinds, seed):
    rng = np.random.default_rng(seed)
    columns = {str(rng.choice(OTHERS[kind][0])): OTHERS[kind][1](rng) for kind in sorted(kinds)}
    table = file_of(columns | {name: logit(P) if name == "logit" else P})
    try:
        found = auc(table[rng.permutation(table.columns)], benchmark)
    except InputError as error:
        assert kinds
        offers = re.findall(r"--score-column ('[^']+'|\w+)", str(error))
        assert 0 < len(offers) <= 5 or "--malignant" in str(error)
        assert all(auc(table, benchmark, score_column=shlex.split(offer)[0]) for offer in offers)
    else:
        assert found == pytest.approx(AUC)


@given(st.floats(-2, 3), st.integers(0, 999))
def test_how_well_a_column_predicts_never_changes_the_reading(benchmark, skill, seed):
    rng = np.random.default_rng(seed)
    own = 1 / (1 + np.exp(-rng.normal(size=N) - skill * Y))
    concepts = {f"concept_{name}": 1 / (1 + np.exp(-rng.normal(size=N) - 2 * Y)) for name in "AB"}
    assert auc({"label": Y, "prob": own, "pred": own > 0.5, **concepts}, benchmark) == pytest.approx(
        roc_auc_score(Y, own)
    )


def test_a_total_row_is_blamed_on_itself(benchmark):
    table = file_of({"prob": P, "pred": YES})
    with pytest.raises(InputError, match=r"unknown id in 1 row: row 241 \('Total'\)$"):
        auc(
            pd.concat([table, table.sum().to_frame().T.assign(image_id="Total")], ignore_index=True),
            benchmark,
        )


def test_the_shared_cases(data):
    cases, malignant = data.parent / "cases", {"non-melanoma": "melanoma,non_melanoma", "three-answers": "1"}
    read = {
        "spelled-out": 0.9126,
        "non-melanoma": 0.9126,
        "healthy": 0.536,
        "three-answers": 0.8555,
        "two-columns": 0.9126,
    }
    read |= dict.fromkeys(
        ["isic-classes", "pad-classes", "ids-by-content", "padded-batch", "plain-with-extras", "row-counter"],
        0.8383,
    )
    read |= dict.fromkeys(["tokens", "benign-answer"], 0.7828)
    for file in cases.glob("*/*.csv"):
        folder = (
            file.parent
            if file.parent.name == "predictions"
            else file.parent / ("melanoma" if file.stem == "melanoma-only" else "cancer")
        )
        if file.stem in read:
            found = score(file, benchmark=folder, malignant=malignant.get(file.stem)).groups["all"].auc.value
            assert found == pytest.approx(read[file.stem], abs=1e-4)
        elif not file.stem.startswith(("table-", "manifest")):
            with pytest.raises(InputError):
                score(file, benchmark=folder)


def test_copies_of_a_run_or_a_row_narrow_nothing(demo, scores):
    once, other = score(scores, benchmark=demo), drawn_scores(demo, 1)
    thrice = score([scores, scores, scores.assign(score=logit(scores["score"]))], benchmark=demo)
    padded = score(pd.concat([scores, scores[:7]]), benchmark=demo)
    assert numbers(thrice) == numbers(once) == numbers(padded)
    assert "Dropped 2 runs" in " ".join(thrice.notes)
    assert "Dropped 7 repeated rows" in " ".join(padded.notes)
    assert score([scores, other, other], benchmark=demo).runs == 2


def test_folders(demo, scores, tmp_path):
    for name in ("a/ood", "b"):
        (tmp_path / name).mkdir(parents=True)
        saved(scores, tmp_path / name / "predictions.csv")
    for seed, name in enumerate(["predictions_seed1.csv", "history.csv"], 1):
        saved(drawn_scores(demo, seed), tmp_path / "b" / name)
    result = score(tmp_path / "b", benchmark=demo)
    assert (result.runs, result.notes) == (2, ("Not read, in the folder: 1 other item.",))
    with pytest.raises(InputError, match=r"compare.*table"):
        score([tmp_path / "a" / "ood", tmp_path / "b"], benchmark=demo)
    with pytest.raises(InputError, match=r"its tracks: .*a/ood"):
        score(tmp_path / "a", benchmark=demo)


def test_each_side_of_compare_has_its_own_options_and_none_is_dropped(cli, demo, tmp_path):
    a, b = drawn_scores(demo, 0, 2), drawn_scores(demo, 1)
    file = saved(pd.concat([a.assign(model="a"), b.assign(model="b")]), tmp_path / "p.csv")
    options = ("--benchmark", demo.folder, "--where", "model=a", "--where", "model=b")
    change = json.loads(cli("compare", file, file, *options, "--json").stdout)["groups"]["all"]["value"]
    assert change == pytest.approx(
        roc_auc_score(demo.labels, a["score"]) - roc_auc_score(demo.labels, b["score"])
    )
    assert "the same predictions" in cli("compare", file, file, *options[:4]).stdout
    assert "2 times" in cli("score", file, *options, status=2).stderr
    assert "2 times" in cli("score", file, "--threshold", 1, "--threshold=2", status=2).stderr
