"""A board with entries on two benchmarks."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, saved


@pytest.fixture
def submit(cli, isic_host, demo):
    """The drawn benchmark stands in DDI-CoCo's place. On MILK10k, the model misses 20 melanomas."""
    lesions = isic_host.lesions
    scores = 2.0 * lesions["label"]
    scores[lesions.index[lesions["class"] == "MEL"][:20]] = -1
    scores[lesions.index[~lesions["label"]][:30]] = 3
    files = {
        "milk10k": saved(pd.DataFrame({"image_id": lesions["isic_id"], "score": scores}), Path("../m.csv")),
        demo.folder: saved(drawn_scores(demo), Path("../d.csv")),
    }

    def run(benchmark, name="My model", **options):
        return cli(
            "submit", files[benchmark], "--benchmark", benchmark, "--name", name, "--track", "ood", **options
        )

    return run


def test_each_benchmark_has_its_section_and_its_own_ranks(submit, cli, demo, isic_host):
    assert "rank 1 of 1" in submit(demo.folder).stdout
    assert not isic_host.asked
    assert "rank 1 of 1" in submit("milk10k").stdout
    assert "exists" in submit("milk10k", status=1).stderr
    entries = {file.parent.name: tomllib.loads(file.read_text()) for file in Path().glob("*/*/entry.toml")}
    assert {name: entry.get("benchmark") for name, entry in entries.items()} == {
        "my-model": None,
        "milk10k-my-model": "milk10k",
    }

    cli("leaderboard", "--benchmark", demo.folder)
    _, first, second = Path("leaderboard.md").read_text().split("\n## ")
    assert (first.split()[0], second.split()[0]) == ("demo", "MILK10k")
    assert ("(submissions/my-model)" in first, "(submissions/my-model)" in second) == (True, False)
    lesions = isic_host.lesions
    assert f"| 30 of {np.sum(~lesions['label'])}<br>" in second
    assert f"| 20 of {np.sum(lesions['class'] == 'MEL')} |" in second
    assert "V-VI" not in second + Path("docs/leaderboard-milk10k-ood.svg").read_text()
    assert max(line.count("|") for line in (first + second).splitlines()) <= 6


def test_the_check_of_a_pull_request_takes_the_benchmark_from_the_entry(submit, cli, demo_folder):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    git("init", "-b", "main"), git("commit", "--allow-empty", "-m", "start"), git("switch", "-c", "entry")
    submit("milk10k")
    git("add", "-A"), git("commit", "-m", "entry")
    shutil.copytree(demo_folder, "milk10k")  # A folder of that name must not stand in for the real one.
    assert "| All images | 600 |" in cli("check-submission").stdout

    entry = Path("submissions/my-model/entry.toml")
    entry.write_text(entry.read_text().replace('"milk10k"', '"../milk10k"'))
    assert "must be ddicoco or milk10k" in cli("check-submission", entry.parent, status=1).stdout
