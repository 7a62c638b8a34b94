"""The Python interface, as a notebook, an editor and a type checker meet it."""

import doctest
import inspect
import json
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from api_page import api_page, documented
from drawing import drawn_scores, numbers
from real_data import ROOT

import ddicoco_bench
from ddicoco_bench import InputError, compare, score, table, write_report
from ddicoco_bench.demo import write_demo


def test_names_are_listed_and_import_without_torch():
    code = (
        "import sys; sys.modules['torch'] = None; import ddicoco_bench as d;"
        "assert 'score' in dir(d) and 'pandas' not in sys.modules;"
        "from ddicoco_bench import *; assert hasattr(d, 'predict') and not hasattr(d, 'nothing');"
        "import pydoc; print(pydoc.render_doc(d, renderer=pydoc.plaintext))"
    )
    assert "write_report(" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_every_name_is_visible_to_a_type_checker():
    checked = inspect.getsource(ddicoco_bench).partition("if TYPE_CHECKING:")[2].partition("else:")[0]
    assert set(ddicoco_bench.__all__) - set(re.findall(r"\w+", checked)) == {"InputError", "__version__"}


def test_series_dicts_and_a_benchmark_in_memory(demo, scores):
    expected = score(scores, benchmark=demo)
    for given in (scores.set_index("image_id")["score"].rename("label"), scores.to_dict("list")):
        assert numbers(score(given, benchmark=demo)) == numbers(expected)
    frame = pd.read_csv(demo.folder / "manifest.csv").assign(contrast=demo.table["contrast"])
    assert score(scores, benchmark=frame.sample(frac=1, random_state=0)).gaps == expected.gaps


@pytest.mark.parametrize(
    "call",
    [
        lambda scores, demo: score(scores["score"], benchmark=demo),
        lambda scores, demo: score(scores["score"].to_numpy(), benchmark=demo),
        lambda scores, demo: score(scores["score"].tolist(), benchmark=demo),
        lambda scores, demo: score(None, benchmark=demo),
        lambda scores, demo: score({"demo_0000": 0.5}, benchmark=demo),
        lambda scores, demo: score(scores, benchmark=3),
        lambda scores, demo: score(scores, benchmark=demo, threshold="high"),
        lambda scores, demo: score(scores, benchmark=demo, by=3),
        lambda scores, demo: score(scores, benchmark=demo, where="model=a"),
        lambda scores, demo: compare(scores, 3, benchmark=demo),
        lambda scores, demo: table({}, benchmark=demo),
        lambda scores, demo: table(3, benchmark=demo),
        lambda scores, demo: write_report(scores, "report.html"),
        lambda scores, demo: write_report(score(scores, benchmark=demo), 3),
    ],
)
def test_anything_else_is_an_input_error(demo, scores, call):
    with pytest.raises(InputError):
        call(scores, demo)


def test_frames_and_metrics_agree_with_the_result(demo, scores):
    benchmark = demo.table.assign(patient_id=np.arange(480) % 200).drop(columns=["fold", "cluster"])
    result = score(scores, benchmark=benchmark)
    images, dark = result.images_frame(), result.groups["skin_tone=V-VI"]
    assert images[["image_id", "score"]].to_numpy().tolist() == scores.to_numpy().tolist()
    assert len(images.query("skin_tone == 'V-VI' and label == 1 and not called_malignant")) == dark.missed
    assert result.groups_frame().set_index("group")["auc_low"]["skin_tone=V-VI"] == dark.auc.low
    gaps = result.gaps_frame().set_index(["metric", "gap"])
    assert gaps["p"]["sensitivity", "contrast"] == result.sensitivity_gaps["contrast"].p
    assert result.metrics("val/")["val/auc/skin_tone_V-VI"] == dark.auc.value
    assert all(re.fullmatch(r"[\w./-]+", name) for name in result.metrics())


def test_a_notebook_shows_users_text_as_text(demo):
    html = table({"<script>": drawn_scores(demo)}, benchmark=demo)._repr_html_()
    assert "<table>" in html
    assert "<script>" not in html


def test_the_docstrings_examples_run_and_make_the_api_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_demo(tmp_path / "ddicoco-demo")
    names = {name: getattr(ddicoco_bench, name) for name in ddicoco_bench.__all__} | {"pd": pd}
    runner = doctest.DocTestRunner()
    for name, item in documented().items():
        runner.run(doctest.DocTestParser().get_doctest(inspect.getdoc(item), names, name, None, 0))
    assert (runner.failures, runner.tries > 10) == (0, True)
    assert (ROOT / "docs" / "api.md").read_text() == api_page(), "Run python tests/api_page.py"


def test_the_example_notebook_runs(tmp_path):
    cells = json.loads((ROOT / "docs" / "example.ipynb").read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "paper" / "models.tex").exists()


def test_no_two_classes_share_a_name():
    sources = (path.read_text() for path in (ROOT / "ddicoco_bench").rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class ([A-Z]\w+)", text))
    assert [name for name, times in names.items() if times > 1] == []
