"""The docs' examples, run in order as a reader would. `<!-- needs: ... -->` marks what one requires."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import onnx
import pytest
from real_data import DATA, ROOT, fill_cache

from ddicoco_bench import score

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (?:needs|file): ([^\n]*) -->\n)?```(sh|python|text)\n(.*?)```", re.DOTALL)
SHELL_SIGNS = set("<>|&;$*?()`")
REAL_FILE = DATA / "predictions" / "be-fair" / "0-basic_prompt_DDI_predictions.csv"
AVAILABLE = {"": True, "workbook": DATA.is_dir(), "torch": bool(find_spec("torch"))}
AVAILABLE["PAD-UFES-20"] = AVAILABLE["workbook"] and AVAILABLE["torch"]


def examples(page):
    return [
        (kind, code)
        for needs, kind, code in BLOCK.findall(page.read_text())
        if kind != "text" and AVAILABLE.get(needs)
    ]


def commands_in(code):
    """Each line's arguments, to run in this process: a new one takes seconds to import torch."""
    for line in code.replace("\\\n", " ").splitlines():
        assert not SHELL_SIGNS & set(re.sub(r"'[^']*'", "", line)), f"A shell would act on {line}"
        program, *arguments = shlex.split(line, comments=True)
        assert program == "ddicoco-bench"
        yield arguments


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if DATA.is_dir():
        fill_cache()
        shutil.copyfile(REAL_FILE, tmp_path / "predictions.csv")
        (pad := tmp_path / "pad-ufes-20" / "images").mkdir(parents=True)
        shutil.copyfile(DATA / "pad-ufes-20-metadata.csv", pad.parent / "metadata.csv")
        for image in sorted((DATA / "pad-ufes-20" / "images").iterdir())[::16]:
            (pad / image.name).symlink_to(image)
    environment = os.environ | {"HF_DATASETS_CACHE": str(tmp_path / "hub-cache")}
    for kind, code in examples(page):
        # Training is cut short, on a tiny network with random weights.
        code = re.sub(r"--image-size \d+", "", code).replace("--epochs 2", "--epochs 1")
        code = re.sub(r"--model (resnet18|convnext\S+)", "--model test_resnet", code)
        code = re.sub(r"(ddicoco-bench baseline (.*\\\n)*.*)", r"\1 --image-size 32 --random-weights", code)
        if kind == "python":
            done = subprocess.run(
                [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stderr
        else:
            for arguments in commands_in(code):
                cli(*arguments)


def test_the_onnx_example_runs(cli, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = {marker: code for marker, _, code in BLOCK.findall((ROOT / "docs" / "training.md").read_text())}
    Path("own.py").write_text(blocks["own.py"])
    model = """<ir_version: 9, opset_import: ["": 17]>
        redness (float[N, 3, 64, 64] images) => (float[N, 2] logits)
        <float[3, 2] weights = {-5, 5, 0, 0, 0, 0}> {
            means = ReduceMean <axes = [2, 3], keepdims = 0> (images)
            logits = MatMul(means, weights)
        }"""
    onnx.save(onnx.parser.parse_model(model), "model.onnx")
    cli(*blocks["model.onnx"].replace("ddicoco-demo", str(small.folder)).split()[1:])
    assert score("onnx.csv", benchmark=small).groups["all"].auc.value == 1


def test_the_readme_shows_real_output(cli, workbook):
    (shown,) = [code for _, kind, code in BLOCK.findall(PAGES[0].read_text()) if kind == "text"]
    assert cli("score", REAL_FILE, "--annotations", workbook).stdout.startswith(shown)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (file := page.parent / target).exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in file.read_text().lower()


@pytest.mark.parametrize("folder", ["benchmarks", "baselines"])
def test_the_scripts_import_only_what_the_package_has(folder):
    pytest.importorskip("torch")
    for script in (ROOT / folder).glob("*.py"):
        for node in ast.walk(ast.parse(script.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ddicoco_bench"):
                exec(ast.unparse(node), {})
