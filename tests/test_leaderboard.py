import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest
import requests
from drawing import drawn_scores, saved
from markdown_it import MarkdownIt
from real_data import ROOT, fill_cache

from ddicoco_bench import score

HOSTILE = '<img src=x> | [a](javascript:1) **b** `c` &amp; "\\'


@pytest.fixture
def board(cli, demo, tmp_path):
    """Runs a command on the drawn benchmark, in a clone of its own."""

    def run(*arguments, **options):
        return cli(*arguments, "--benchmark", demo.folder, "--root", tmp_path / "clone", **options)

    def submit(name, *options, seed=0, skill=1.0, status=0):
        file = saved(drawn_scores(demo, seed, skill).assign(label=demo.labels), tmp_path / "p.csv")
        return run("submit", file, "--name", name, "--track", "ood", *options, status=status)

    run.root, run.submit = tmp_path / "clone", submit
    run.text = lambda: (run.root / "leaderboard.md").read_text()
    return run


def test_an_entry_holds_only_ids_scores_and_seeds(board, demo):
    assert "rank 1 of 1" in board.submit("My Model").stdout
    written = pd.read_csv(
        board.root / "submissions" / "my-model" / "predictions.csv",
    )
    pd.testing.assert_frame_equal(written, drawn_scores(demo).assign(seed=0), check_dtype=False)
    assert "exists" in board.submit("my model", status=1).stderr


def test_an_entry_declares_its_rule_for_unanswered_images_and_keeps_no_threshold(
    board, demo, scores, tmp_path
):
    file = saved(
        scores.assign(score=scores["score"].mask(scores.index < 12), threshold=0.99), tmp_path / "own.csv"
    )
    command = ("submit", file, "--name", "Shy", "--track", "ood")
    refusal = board(*command, status=1).stderr
    assert "--unanswered" in refusal
    assert "--allow-missing" not in refusal
    assert "At 90% sensitivity" in board(*command, "--unanswered", "malignant").stdout
    board("leaderboard")
    assert "2.5% unanswered, taken as malignant" in board.text()
    board("submit", file, "--name", "Own", "--track", "splits", status=2)


def test_ranks_ties_and_drift(board, demo):
    board.submit("first", skill=2)
    assert "cannot tell it" in " ".join(board.submit("close", seed=1, skill=1.6).stdout.split())
    board("leaderboard")
    before = board.text()
    board("leaderboard", "--check")
    board.submit("far", seed=2, skill=0.5)
    assert "Out of date" in board("leaderboard", "--check", status=1).stderr
    assert board.text() == before
    board("leaderboard")
    rows = [line.split(" | ") for line in board.text().splitlines() if "(submissions/" in line]
    assert [row[0].partition("]")[0] for row in rows] == [
        "| 1&nbsp;≈ [first",
        "| 2&nbsp;≈ [close",
        "| 3 [far",
    ]
    assert rows[0][1].startswith(
        f"{score(drawn_scores(demo, 0, 2), benchmark=demo).groups['all'].auc.value:.3f}"
    )
    assert "As reported in the paper" not in board.text()


def test_submitters_text_stays_text(board):
    board.submit(
        HOSTILE, "--author", HOSTILE, "--training-data", HOSTILE, "--link", "https://example.org/a)|<b>"
    )
    board("leaderboard")
    inline = [token.children for token in MarkdownIt().enable("table").parse(board.text()) if token.children]
    assert sum(part.content == HOSTILE for parts in inline for part in parts) == 6
    assert "https://example.org/a%29%7C%3Cb%3E" in [
        part.attrs.get("href") for parts in inline for part in parts
    ]
    assert (
        ElementTree.parse(board.root / "docs" / "leaderboard-ood.svg")
        .find("{*}text")
        .text.startswith("<img src=x>")
    )


@pytest.mark.parametrize(
    "options",
    [
        ("--link", "http://example.org"),
        ("--link", "https://good.org@bad.org"),
        ("--author", "a\x1b[2J"),
        ("--ddi-seen", "training-folds"),
    ],
)
def test_bad_metadata_writes_nothing(board, options):
    assert "The entry cannot be used" in board.submit("a", *options, status=1).stderr
    assert not board.root.exists()


def append(path, text):
    path.write_text(path.read_text() + text)


def link_predictions(folder):
    (folder / "predictions.csv").rename(folder.parents[2] / "outside.csv")
    (folder / "predictions.csv").symlink_to(folder.parents[2] / "outside.csv")


DAMAGE = [
    (lambda folder: append(folder / "entry.toml", "auc = 0.99\n"), "Extra inputs"),
    (lambda folder: (folder / "entry.toml").write_text("schema = 3"), "later release"),
    (lambda folder: (folder / "run.py").write_text("print()"), "not allowed"),
    (lambda folder: (folder / "predictions.csv").write_bytes(b"\x89PNG"), "must start with the header"),
    (lambda folder: append(folder / "predictions.csv", "demo_0000,1,0\n"), "a repeated id"),
    (lambda folder: append(folder / "predictions.csv", "\n" * 2**23), "over the limit"),
    (link_predictions, "plain file"),
]


@pytest.mark.parametrize(("damage", "message"), DAMAGE)
def test_a_failing_entry_stops_the_rebuild(board, damage, message):
    board.submit("good"), board.submit("bad"), board("leaderboard")
    before = board.text()
    damage(board.root / "submissions" / "bad")
    assert message in board("leaderboard", status=1).stderr
    assert board.text() == before


@pytest.fixture
def git(board):
    """A clone with one entry on main, and a second one written on a branch."""

    def run(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, "-C", board.root, *arguments], check=True, capture_output=True)

    def commit():
        run("add", "-A"), run("commit", "-m", "change")

    board.submit("old"), board("leaderboard")
    run("init", "-b", "main"), commit(), run("switch", "-c", "entry")
    board.submit("new", seed=1)
    run.commit = commit
    return run


def test_two_pull_requests_pass_on_a_stale_board_and_merge(board, git):
    git.commit(), git("switch", "-c", "other", "main")
    board.submit("other", seed=2)
    git.commit(), git("switch", "main"), git("merge", "other")
    summary = board("check-submission", "--base", "main", "--head", "entry").stdout
    assert "Valid entry: new" in summary
    assert "| All images | 480 |" in summary
    git("merge", "entry"), board("leaderboard")
    assert board.text().count("](submissions/") == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        *DAMAGE,
        (lambda folder: append(folder.parents[1] / "leaderboard.md", "x"), "outside its folder"),
        (lambda folder: append(folder.parent / "old" / "entry.toml", "\n"), "adds one folder"),
        (lambda folder: (folder / "predictions.csv").chmod(0o755), "--chmod=-x"),
        (lambda folder: shutil.copy(folder.parent / "old" / "entry.toml", folder), "already named"),
        (
            lambda folder: shutil.rmtree(folder.parent / "old") or folder.rename(folder.parent / "old"),
            "already on the board",
        ),
        (
            lambda folder: append(
                folder / "entry.toml", f'[[runs]]\nurl = "https://example.org/a"\nsha256 = "{"0" * 64}"'
            ),
            "no runs by address",
        ),
    ],
)
def test_a_bad_pull_request_is_refused(board, git, damage, message):
    damage(board.root / "submissions" / "new")
    git.commit()
    assert message in board("check-submission", status=1).stdout


@pytest.fixture
def founding(data, tmp_path):
    """Only the maintainers' entries, so that a newly merged one cannot fail these tests."""
    for folder in [*ROOT.glob("submissions/be-fair-*"), ROOT / "submissions" / "colours-logistic-regression"]:
        shutil.copytree(folder, tmp_path / "submissions" / folder.name)
    return tmp_path


def test_the_committed_scores_have_not_drifted(cli, founding):
    fill_cache()
    shutil.copytree(ROOT / "submissions" / "convnext-t-probe", founding / "submissions" / "convnext-t-probe")
    cli("leaderboard", "--root", founding)
    rows = [
        line.partition("](submissions/")[2] for line in (founding / "leaderboard.md").read_text().splitlines()
    ]
    assert len(rows := list(filter(None, rows))) == 6
    assert all(row in (ROOT / "leaderboard.md").read_text() for row in rows)


def test_offline_the_board_is_left_as_it_is(cli, founding, workbook, monkeypatch):
    def offline(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", offline)
    message = cli("leaderboard", "--root", founding, "--annotations", workbook, status=1).stderr
    assert "0-basic_prompt_DDI_predictions.csv" in message
    assert not (founding / "leaderboard.md").exists()


def test_the_colour_baseline_remakes_its_entry(data, tmp_path):
    fill_cache()
    (tmp_path / "p.csv").write_bytes(
        subprocess.check_output([sys.executable, ROOT / "baselines" / "colours.py"])
    )
    committed = ROOT / "submissions" / "colours-logistic-regression" / "predictions.csv"
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "p.csv"), pd.read_csv(committed), atol=1e-4)


def test_submit_names_its_columns_and_asks_only_for_what_is_lacking(board):
    text = board.submit("one", "--author", "A team", "--ddi-seen", "unknown").stdout
    assert text.index("scores from 'score'") < text.index("How good is it?")
    assert "entry.toml: training_data." in text
    given = ("--author", "A team", "--ddi-seen", "no", "--training-data", "Drawn images")
    assert "Complete" not in board.submit("two", *given, seed=1).stdout


def test_a_name_is_taken_whatever_its_folder(board):
    board.submit("My model")
    (board.root / "submissions" / "my-model").rename(board.root / "submissions" / "other")
    assert "already named" in board.submit("my  MODEL", status=1).stderr


def test_submit_ranks_among_the_entries_that_it_has(board):
    board.submit("good", skill=2), board.submit("absent")
    (board.root / "submissions" / "absent" / "predictions.csv").unlink()
    text = " ".join(board.submit("new", seed=1, skill=0.5).stdout.split())
    assert "rank 2 of 2" in text
    assert "cannot be read or fetched: absent" in text


def test_only_the_auc_panel_marks_ties(board):
    board.submit("first", skill=2), board.submit("far", seed=2, skill=0.2), board("leaderboard")
    panels = ElementTree.parse(board.root / "docs" / "leaderboard-ood.svg").findall("{*}g")
    hollow = [sum(point.get("fill") == "#fff" for point in panel.findall("{*}circle")) for panel in panels]
    assert hollow == [1, 0, 0, 0, 0]
