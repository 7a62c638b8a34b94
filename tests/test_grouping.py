"""`--by`: groups from any column."""

import json
from dataclasses import replace

import numpy as np
import pytest
from drawing import drawn_scores, saved, write_benchmark
from sklearn.metrics import roc_auc_score

from ddicoco_bench import InputError, score

RNG = np.random.default_rng(0)
COLUMNS = {
    "label": RNG.integers(2, size=600),
    "skin_tone": RNG.choice([1, 6], 600),
    "site": RNG.choice(
        ["back", "face, left=a|b", "Hand", "hand", "UNK", ""], 600, p=[0.4, 0.2, 0.1, 0.1, 0.1, 0.1]
    ),
    "age": RNG.integers(18, 90, 600),
}


@pytest.fixture
def benchmark(tmp_path):
    return write_benchmark(tmp_path, **COLUMNS)


def test_levels_gaps_and_unknowns(cli, benchmark, tmp_path):
    is_hand = np.char.lower(COLUMNS["site"]) == "hand"
    scores = drawn_scores(benchmark, skill=np.where(is_hand, 0, 2))
    arguments = (
        "score",
        saved(scores, tmp_path / "p.csv"),
        "--benchmark",
        tmp_path,
        "--by",
        "site",
        "--cross",
    )
    result = json.loads(cli(*arguments, "--json").stdout)
    factor, groups = result["factors"]["site"], result["groups"]
    assert list(factor["groups"]) == ["site=Hand", "site=back", "site=face, left=a|b"]
    assert factor["left_out"] == np.isin(COLUMNS["site"], ["UNK", ""]).sum()
    hand = roc_auc_score(benchmark.labels[is_hand], scores["score"][is_hand])
    gap = result["gaps"]["site=Hand"]
    assert gap["value"] == pytest.approx(hand - groups["site=back"]["auc"]["value"])
    assert gap["p_holm"] == pytest.approx(2 * gap["p"])
    assert factor["any_difference"]["auc"] < 0.001
    assert groups["site=Hand,skin_tone=V-VI"]["n"] == (is_hand & (COLUMNS["skin_tone"] == 6)).sum()
    plain = score(scores, benchmark=benchmark).gaps["skin_tone"]
    assert result["gaps"]["skin_tone"]["p_holm"] == pytest.approx(plain.p_holm)
    assert max(map(len, cli(*arguments).stdout.splitlines())) <= 80


def test_numbers_go_into_stated_bands(benchmark):
    given, default = (
        score(drawn_scores(benchmark), benchmark=benchmark, by=by) for by in ("age:40,60", "age")
    )
    sizes = {key: given.groups[key].n for key in given.factors["age"].groups}
    expected = np.histogram(COLUMNS["age"], [0, 40, 60, 99])[0]
    assert sizes == dict(zip(["age=<40", "age=40 to <60", "age=60+"], expected, strict=True))
    assert len(default.factors["age"].groups) == 4
    assert "its quartiles" in " ".join(default.to_text(details=True).split())


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("sex", "no 'sex' column"),
        ("age:old", "give cuts"),
        ("skin_tone:4", "already grouped"),
        ("polarity", "needs each image's colours"),
    ],
)
def test_what_cannot_be_grouped_by(benchmark, by, message):
    with pytest.raises(InputError, match=message):
        score(drawn_scores(benchmark), benchmark=benchmark, by=by)


def test_codes_that_are_equal_as_numbers_stay_apart(tmp_path):
    benchmark = write_benchmark(tmp_path, label=[0, 1] * 30, code=["172.1", "172.10", "3", "3.0"] * 15)
    groups = score(drawn_scores(benchmark), benchmark=benchmark, by="code").factors["code"].groups
    assert list(groups) == ["code=3", "code=172.1", "code=172.10"]


def test_polarity_and_colour_difference_on_ddicoco(ddicoco):
    result = score(drawn_scores(ddicoco), benchmark=ddicoco, by=["polarity", "delta_e"])
    assert 105 <= result.groups["polarity=lighter"].n <= 105 + 14
    assert [result.groups[key].n for key in result.factors["delta_e"].groups] == [164] * 4
    assert result.factors["contrast"].left_out == 14


def test_a_changed_table_gives_new_groups(demo, scores):
    own = replace(demo, table=demo.table.copy())
    assert score(scores, benchmark=own).groups["contrast=high"].n == 240
    own.table["contrast_group"] = np.where(np.arange(480) < 100, "high", "low")
    assert score(scores, benchmark=own).groups["contrast=high"].n == 100
