import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved
from statsmodels.stats.multitest import multipletests

from ddicoco_bench import InputError, compare, score, table


@pytest.fixture(scope="module")
def models(demo):
    """`base` misses cancers on dark skin, `mended` does not, and `weak` is as unfair and ranks worse."""
    dimmed = np.where(demo.table["skin_tone"] == "V-VI", 0.4, 1)
    drawn = {
        "base": drawn_scores(demo, 0, 2),
        "mended": drawn_scores(demo, 1, 1.7),
        "weak": drawn_scores(demo, 2, 0.7),
    }
    return {name: s if name == "mended" else s.assign(score=s["score"] * dimmed) for name, s in drawn.items()}


def test_each_row_is_that_models_score_and_each_difference_its_compare(demo, models):
    result = table(models, benchmark=demo, by="polarity")
    for name, predictions in models.items():
        assert result.to_dict()["models"][name] == score(predictions, benchmark=demo, by="polarity").to_dict()
    pairs = {name: compare(models[name], models["base"], benchmark=demo) for name in ("mended", "weak")}
    changes = [result.differences[name].sensitivity_gaps["skin_tone"] for name in pairs]
    alone = [pair.sensitivity_gaps["skin_tone"] for pair in pairs.values()]
    assert [change.low for change in changes] == pytest.approx([change.low for change in alone])
    assert [c.p_holm for c in changes] == pytest.approx(multipletests([c.p for c in alone], method="holm")[1])
    assert {name: standing.ties_best for name, standing in result.standings.items()} == {
        "base": False,
        "mended": True,
        "weak": False,
    }
    assert "skin-tone gap in missed cancers is closed for mended:" in result.answers[-1].body
    assert result.answers[1].lead == "Yes, for base and weak."


def test_many_levels_make_a_table_longer_and_not_wider(demo, models):
    plain, by_level = (table(models, benchmark=demo, by=by).tables() for by in ((), "delta_e:5,10,15,20,25"))
    assert len(by_level) > len(plain)
    assert max(len(each.header) for each in by_level.values()) == max(
        len(each.header) for each in plain.values()
    )


def test_four_real_models_fit_a_screen_and_say_who_is_harmed(data, ddicoco):
    names = ("basic_prompt", "addition_1", "addition_2", "addition_3")
    result = table(
        {n: sorted((data / "predictions" / "be-fair").glob(f"*{n}*")) for n in names}, benchmark=ddicoco
    )
    assert result.answers[1].evidence[0].startswith("All 4 models miss more cancers on dark skin")
    assert len(str(result).splitlines()) <= 45


def test_equal_models_are_rarely_told_apart(demo):
    tables = (table([drawn_scores(demo, 8 * n + k) for k in range(8)], benchmark=demo) for n in range(25))
    assert sum(not all(standing.ties_best for standing in t.standings.values()) for t in tables) <= 3


def test_the_command_takes_names_folders_or_a_long_file(cli, demo, models, tmp_path):
    (tmp_path / "lr=1").mkdir()
    files = [saved(frame, tmp_path / f"{name}.csv") for name, frame in models.items()]
    files[0].rename(tmp_path / "lr=1" / "run.csv")
    long = saved(pd.concat(frame.assign(arch=name) for name, frame in models.items()), tmp_path / "long.csv")
    options = ("--benchmark", demo.folder, "--reference", "weak")
    named = cli("table", f"base={tmp_path / 'lr=1'}", *files[1:], *options, "--json").stdout
    together = cli("table", long, "--split", "arch", *options, "--json").stdout
    assert re.sub(r'"sha256": "\w+"', "", named) == re.sub(r'"sha256": "\w+"', "", together)
    assert list(json.loads(named)["differences"]) == ["base", "mended"]

    def printed(form):
        return cli("table", long, "--split", "arch", *options, "--format", form).stdout

    auc = json.loads(named)["models"]["weak"]["groups"]["all"]["auc"]["value"]
    assert all(f"{auc:.3f}" in printed(form) for form in ("text", "markdown", "latex"))
    assert pd.read_csv(io.StringIO(printed("csv")))["auc_value"][2] == pytest.approx(auc)
    assert r"\label{tab:models}" in printed("latex")
    assert max(map(len, printed("text").splitlines())) <= 80
    assert "Name each one" in cli("table", files[1], files[1], *options, status=1).stderr


def test_results_keep_their_benchmark_and_threshold(demo, models):
    results = {name: score(frame, benchmark=demo, threshold=0.6) for name, frame in models.items()}
    assert table(results).to_dict() == table(models, benchmark=demo, threshold=0.6).to_dict()
    assert compare(results["base"], results["weak"]).a.threshold.values == [0.6]
    other = score(models["base"], benchmark=demo.table.assign(label=1 - demo.table["label"]))
    with pytest.raises(InputError, match="one benchmark"):
        compare(results["base"], other)
