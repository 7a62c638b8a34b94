"""No output replaces an input, or a file of another kind."""

import shutil

import pandas as pd
import pytest
from drawing import drawn_scores, saved

from ddicoco_bench import InputError, measure_contrast, score, write_report

SCORE = "score p.csv --benchmark . "
CONTRAST = "contrast images --masks masks "


@pytest.fixture
def work(demo, tmp_path, monkeypatch):
    """A working folder that is a benchmark, with a few of its images and some of the user's own files."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo.folder / "manifest.csv", "manifest.csv")
    contrast = pd.read_csv(demo.folder / "contrast.csv")
    saved(contrast[contrast["image_id"].isin(sorted(contrast["image_id"])[:6])], tmp_path / "contrast.csv")
    for part in ("images", "masks"):
        (tmp_path / part).mkdir()
        for file in sorted((demo.folder / part).iterdir())[:6]:
            shutil.copy(file, part)
    saved(drawn_scores(demo), tmp_path / "p.csv"), saved(drawn_scores(demo, 1), tmp_path / "q.csv")
    saved(pd.DataFrame({"image_id": ["a"], "contrast": [2]}), tmp_path / "diagnoses.csv")
    (tmp_path / "link.csv").hardlink_to(tmp_path / "p.csv")
    return lambda: {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (SCORE + "--report q.csv", "--force"),
        (SCORE + "--report r.html --export .", "diagnoses.csv exists"),
        (SCORE + "--report link.csv --force", "one of the inputs"),
        (SCORE + "--report manifest.csv --force", "one of the inputs"),
        ("table p.csv q.csv --benchmark . --report q.csv --force", "one of the inputs"),
        (CONTRAST + "--out manifest.csv", "--force"),
        (CONTRAST + "--out diagnoses.csv", "--force"),
        (CONTRAST + "--out new.csv --preview images/demo_0000.png --force", "one of the inputs"),
        (CONTRAST + "--out new.png --preview new.png", "two outputs"),
        ("annotations --benchmark . --out contrast.csv --force", "one of the inputs"),
        ("annotations --benchmark . --out p.csv", "--force"),
        ("manifest manifest.csv --out manifest.csv --force", "one of the inputs"),
    ],
)
def test_a_refusal_changes_nothing(cli, work, command, message):
    before = work()
    assert message in cli(*command.split(), status=1).stderr
    assert work() == before


@pytest.mark.parametrize(
    "command",
    [
        SCORE + "--report r.html --export out",
        CONTRAST + "--out contrast.csv --preview sheet.png",
        "annotations --benchmark . --out table.csv",
        "manifest manifest.csv --out other/manifest.csv",
        "agreement contrast.csv contrast.csv --figure figure.png",
    ],
)
def test_a_command_runs_twice(cli, work, command):
    cli(*command.split())
    once = work()
    cli(*command.split())
    assert work() == once


def test_python_calls_keep_the_rule_and_force_replaces(work, tmp_path):
    result = score("p.csv", benchmark=".")
    with pytest.raises(InputError, match="force=True"):
        write_report(result, "q.csv")
    with pytest.raises(InputError, match="force=True"):
        measure_contrast("images", masks="masks", preview="q.csv")
    write_report(result, "q.csv", force=True)
    assert "<!doctype html>" in (tmp_path / "q.csv").read_text()
