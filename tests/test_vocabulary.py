"""What is malignant: by whole names, with every class accounted for."""

import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddicoco_bench import InputError
from ddicoco_bench.benchmark.vocabulary import _vocabulary, side_of, split_classes
from ddicoco_bench.files.table import column_key

DERM7PT = [
    "melanoma",
    "melanoma (in situ)",
    "melanoma (0.76 to 1.5 mm)",
    "basal cell carcinoma",
    "clark nevus",
]
HAM = ["Melanoma", "Basal cell carcinoma", "Actinic keratoses", "Melanocytic nevi", "Vascular lesions"]


def malignant(*arguments):
    return split_classes("It", *arguments).malignant


def test_no_name_is_listed_twice():
    keys = [column_key(name) for name, _, _ in _vocabulary()]
    assert len(keys) == len(set(keys))


def test_it_agrees_with_ddis_own_labels(ddicoco):
    known = {name: is_cancer for name, is_cancer in ddicoco.diagnosis_labels.items() if side_of(name)}
    assert len(known) > 25
    assert all((side_of(name) == "malignant") == is_cancer for name, is_cancer in known.items())


@pytest.mark.parametrize(
    "classes",
    [HAM, ["abnormal", "normal"], ["1", "2"], ["0", "1", "2"], ["melanoma-like", "nevus"], ["cat", "dog"]],
)
def test_a_part_a_digit_or_a_position_never_decides(classes):
    with pytest.raises(InputError, match="--malignant"):
        malignant(classes)


def test_whole_names_in_any_spelling_and_two_classes_without_names():
    assert malignant(["Non-malignant", "BASAL_CELL_CARCINOMA", "mel", "UNK"]) == [
        "BASAL_CELL_CARCINOMA",
        "mel",
    ]
    assert "without names" in str(split_classes("It", ["1", "0"]))
    assert malignant(["BCC, nodular", "BCC", "wart"], "BCC, nodular,bcc") == ["BCC, nodular", "BCC"]


def test_what_is_left_over_is_benign_only_if_it_cannot_be_a_cancer():
    with pytest.raises(InputError, match=r"leaves out melanoma \(in situ\), melanoma \(0.76"):
        malignant(DERM7PT, "melanoma,basal cell carcinoma")
    assert malignant(DERM7PT, DERM7PT[:4]) == DERM7PT[:4]
    assert malignant(HAM, "mel,not bcc") == ["Melanoma"]
    assert split_classes("It", ["bad", "fine", "indeterminate"], "bad,not indeterminate").benign == ["fine"]


def test_a_benchmarks_own_labels_are_not_overruled():
    melanoma_only = {"Melanoma": True, "basal cell carcinoma": False, "nevus": False}
    assert malignant(["MEL", "BCC", "NV"], None, melanoma_only) == ["MEL"]
    assert malignant(["MEL", "BCC", "SCC", "NV"], "MEL", melanoma_only) == ["MEL"]
    with pytest.raises(InputError, match="SCC"):
        malignant(["MEL", "BCC", "SCC", "NV"], None, melanoma_only)
    assert malignant(["AK", "NV"], None, {"actinic keratosis": True}) == ["AK"]


NAMES = [*DERM7PT, *HAM[2:], "BCC, nodular", "unknown", "other", "it's odd", "non-melanoma", "7", "lump"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(NAMES), min_size=2, unique=True), st.integers(0, 2))
def test_every_offered_option_is_accepted(classes, listed):
    try:
        split = split_classes("It", classes, classes[:listed])
    except InputError as error:
        offers = re.findall(r"(?m)^  --malignant (.*)$", str(error))
        assert len(offers) <= 3
        assert all(malignant(classes, shlex.split(offer)[0]) for offer in offers)
    else:
        assert sorted([*split.malignant, *split.benign, *split.undecided]) == sorted(classes)
