import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from drawing import saved
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from ddicoco_bench import InputError, agreement
from ddicoco_bench.contrast.points import open_points, read_labels


def labellings(seed=0, bias=0.1):
    rng = np.random.default_rng(seed)
    true, ids = 1.5 + rng.gamma(2, 0.5, 60), [f"i{number:02d}" for number in range(60)]
    return [
        pd.DataFrame({"image_id": ids, "contrast": true + rng.normal(shift, 0.25, 60)}) for shift in (0, bias)
    ]


@pytest.mark.parametrize(("seed", "bias"), [(0, 0), (1, 0.1), (2, 0.6)])
def test_against_pingouin_statsmodels_and_scipy(seed, bias, monkeypatch):
    a, b = labellings(seed, bias)
    b["contrast_group"] = np.where(b["contrast"] > 2.2, "high", "low")
    result = agreement(a, b.sample(frac=1, random_state=0))
    for key in [key for key in pingouin.options if key.startswith("round.")]:
        monkeypatch.delitem(pingouin.options, key)
    long = pd.concat([a.assign(rater="a"), b.assign(rater="b")], ignore_index=True)
    icc = pingouin.intraclass_corr(long, "image_id", "rater", "contrast").iloc[1]
    assert (result.icc.value, result.icc.low, result.icc.high) == pytest.approx((icc["ICC"], *icc["CI95"]))
    kappa = cohens_kappa(pd.crosstab(a["contrast"] > a["contrast"].median(), b["contrast"] > 2.2))
    assert result.kappa.value == pytest.approx(kappa.kappa)
    assert result.kappa.high - result.kappa.low == pytest.approx(kappa.kappa_upp - kappa.kappa_low, rel=0.05)
    test = stats.ttest_rel(a["contrast"], b["contrast"])
    assert (result.t, result.p, result.bias.low, result.bias.high) == pytest.approx(
        (*test, *test.confidence_interval())
    )
    drawn = pingouin.plot_blandaltman(a["contrast"], b["contrast"], agreement=stats.norm.ppf(0.975))
    lines = [line.get_ydata()[0] for line in drawn.lines]
    for limit in (result.lower_limit, result.bias, result.upper_limit):
        assert np.isclose(lines, limit.value).any()


def test_the_t_test_passes_where_nothing_agrees(cli, tmp_path):
    a, _ = labellings()
    files = (
        saved(a, tmp_path / "a.csv"),
        saved(a.assign(contrast=a["contrast"].to_numpy()[::-1]), tmp_path / "b.csv"),
    )
    printed = json.loads(cli("agreement", *files, "--json").stdout)
    assert printed["p"] == pytest.approx(1)
    assert printed["icc"]["low"] < 0
    text = cli("agreement", *files, "--figure", tmp_path / "f.svg").stdout
    assert text.index("ICC") < text.index("t-test")
    assert "Bland-Altman" in (tmp_path / "f.svg").read_text()


def test_identical_and_unusable_labellings():
    a, b = labellings()
    same = json.loads(agreement(a, a[:50]).to_json())
    assert (same["icc"]["value"], same["p"], same["unpaired"]) == (1, None, 10)
    with pytest.raises(InputError, match="Use one for both"):
        agreement(a.assign(formula="wcag"), b.assign(formula="released"))
    with pytest.raises(InputError, match="only 2 images"):
        agreement(a[:31], b[29:])


def test_one_labeller_may_be_spelled_in_several_ways():
    def labeller_of(*names):
        points = {"image_id": ["a", "b"], "region": ["skin"] * 2, "x": [1, 2], "y": [1, 2], "labeller": names}
        return read_labels(open_points(points))[1]

    assert labeller_of("ZOE\u0308", "Zo\u00eb") == "Zo\u00eb"
    with pytest.raises(InputError, match="mixes the labellers"):
        labeller_of("Zoe", "Ada")
