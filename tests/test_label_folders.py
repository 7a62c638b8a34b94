"""Which files `label` uses for a folder, and the `contrast` command that it prints."""

import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from picking import PLACES, replace_photograph
from PIL import Image

from ddicoco_bench import InputError, measure_contrast
from ddicoco_bench.picking import server

OWN = {"Origin": "http://localhost"}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def label(cli, monkeypatch):
    """Run `label` as a person who finishes every open image, and starts again any that has changed."""
    monkeypatch.setattr(server.secrets, "token_urlsafe", lambda _: "secret")

    def label(folder, *options, labeller="ada"):
        run = SimpleNamespace(labelled=[], refusals=[])
        monkeypatch.setattr(
            server,
            "_listen",
            lambda app, _: SimpleNamespace(effective_port=1, run=lambda: finish(app.test_client(), run)),
        )
        printed = cli("label", folder, "--labeller", labeller, "--no-browser", *options).stderr
        run.command = shlex.split(printed.splitlines()[-1])[1:]
        run.points, run.out = (Path(run.command[run.command.index(o) + 1]) for o in ("--points", "--out"))
        return run

    return label


def finish(client, run):
    def send(action, **body):
        path = f"/secret/images/{state['index']}/{action}"
        return client.post(path, json={"seen": state["version"], **body}, headers=OWN).json

    for index in range(client.get("/secret/start").json["total"]):
        state = client.get(f"/secret/images/{index}").json
        if state["changed"] and "error" in (state := send("undo")):
            run.refusals.append(state["error"])
        elif state["wanted"]:
            for x, y in PLACES:
                state = send("point", x=x, y=y)
            run.labelled.append(state["id"])


def photographs(folder, names, blue):
    Path(folder).mkdir(exist_ok=True)
    for name in names:
        replace_photograph(Path(folder, f"{name}.png"), blue)
    return folder


def forget_folders():
    """Leave the points files as the releases before the notes did."""
    for note in Path().glob(".*.folders"):
        note.unlink()


def blues(run):
    return pd.read_csv(run.out).set_index("image_id")["lesion_b"].to_dict()


@pytest.mark.parametrize("is_noted", [True, False])
@pytest.mark.parametrize(("names", "file"), [("cd", "points-ada.csv"), ("ab", "points-ada.2.csv")])
def test_two_folders_are_each_measured_and_resumed(label, cli, names, file, is_noted):
    first = label(photographs("first", "ab", 10))
    assert (first.points.name, first.out.name) == ("points-ada.csv", "contrast.csv")
    cli(*first.command)
    saved = first.points.read_text()
    if not is_noted:
        forget_folders()
    second = label(photographs("Ada's second", names, 200))
    cli(*second.command), cli(*first.command)
    assert second.points.name == file
    assert first.points.read_text().startswith(saved)
    assert (blues(first), blues(second)) == (dict.fromkeys("ab", 10), dict.fromkeys(names, 200))
    for folder, earlier in (("Ada's second", second), ("first", first)):
        resumed = label(folder, labeller="ADA")
        assert (resumed.labelled, resumed.command) == ([], earlier.command)


def test_labellers_share_a_folders_contrast_file_and_no_other(label):
    first, second = photographs("first", "ab", 10), photographs("second", "ab", 200)
    runs = [label(first), label(second, labeller="bo"), label(first, labeller="bo")]
    assert [run.out.name for run in runs] == ["contrast.csv", "contrast.2.csv", "contrast.csv"]


def test_one_shared_photograph_does_not_join_two_folders(label, cli):
    label(photographs("first", "ab", 10))
    photographs(photographs("second", "a", 10), "b", 200)
    assert "Give another --out" in cli("label", "second", "--out", "points-ada.csv", status=1).stderr
    assert label("second").points.name == "points-ada.2.csv"


def test_a_moved_or_copied_folder_resumes_and_cannot_take_the_others_points(label):
    saved = label(photographs("first", "ab", 10)).points.read_text()
    shutil.copytree(shutil.move("first", "moved"), "copy")
    assert label("moved").labelled == label("copy").labelled == []
    run = label(photographs("copy", "a", 200))
    assert "belong to" in run.refusals[0]
    assert run.points.read_text() == saved


def test_a_replaced_photograph_is_labelled_again_in_an_unnoted_file(label):
    label(photographs("first", "abc", 10)), forget_folders()
    run = label(photographs("first", "b", 200))
    assert (run.points.name, run.labelled) == ("points-ada.csv", ["b"])


def test_points_for_other_images_are_counted_and_refused_only_alone(label, capsys):
    label(photographs("first", "a", 10)), label(photographs("second", "cd", 200))
    assert measure_contrast("first", points="points-ada.csv")["lesion_b"].tolist() == [10]
    assert "2 other images (c, d)" in capsys.readouterr().err
    with pytest.raises(InputError, match="Give the folder that they were picked in"):
        measure_contrast(photographs("third", "e", 10), points="points-ada.csv")


@pytest.mark.parametrize(("below", "ending"), [("images", ""), ("images/photos", ""), ("images", "_mask")])
def test_unmeasured_images_are_labelled_with_masks_below_them(label, cli, below, ending):
    Path("images/masks").mkdir(parents=True)
    photographs(below, "ab", 10)
    mask = np.zeros((160, 240), np.uint8)
    Image.fromarray(mask).save(f"images/masks/a{ending}.png")
    mask[60:100, 150:190] = 255
    Image.fromarray(mask).save(f"images/masks/b{ending}.png")
    cli("contrast", "images", "--masks", "images/masks", "--out", "my values.csv")
    run = label("images", "--unmeasured", "my values.csv")
    assert run.labelled == ["a"]
    cli(*run.command)
    assert pd.read_csv("my values.csv")["method"].tolist() == ["points", "mask"]
    assert blues(run) == {"a": 10, "b": 10}
