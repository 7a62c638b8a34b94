"""Writing a `contrast.csv` again: a row goes only with its picture, or for a source as trusted."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ddicoco_bench import InputError, measure_contrast
from ddicoco_bench.colour import released_contrast, wcag_contrast

NAMES = list("abcde")
SKIN, SPOT = (210, 170, 150), (40, 30, 20)
DISC = np.hypot(*(np.mgrid[:60, :80] - np.array([30, 40])[:, None, None])) < 12


def lesion_of(number):
    return (100 + 15 * number, 70 + 12 * number, 60 + 10 * number)


def draw(path, lesion):
    """Points are picked on a spot in the corner, so they never give the mask's value."""
    pixels = np.where(DISC[..., None], lesion, SKIN).astype(np.uint8)
    pixels[:3, :3] = SPOT
    Image.fromarray(pixels).save(path)


class Work:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "contrast.csv"
        self.images, self.masks = folder / "images", folder / "masks"
        self.images.mkdir(parents=True), self.masks.mkdir()
        for number, name in enumerate(NAMES):
            draw(self.images / f"{name}.png", lesion_of(number))
            Image.fromarray(DISC).save(self.masks / f"{name}.png")

    def points(self, labeller, names, skipped="", lesion=(1, 1)):
        rows = [(name, "lesion", *lesion, "") for name in names] * 3
        rows += [(name, "skin", 70, 5, "") for name in names] * 3
        rows += [(name, "skipped", "", "", "a tattoo") for name in skipped]
        path = self.folder / f"points-{labeller}.csv"
        pd.DataFrame(rows, columns=["image_id", "region", "x", "y", "reason"]).to_csv(path, index=False)
        return path

    def run(self, **options):
        measure_contrast(self.images, out=self.out, **options)
        return self.read()

    def read(self):
        texts = ("method", "reason", "source")
        return pd.read_csv(self.out, index_col="image_id", dtype=dict.fromkeys(texts, str)).fillna(
            dict.fromkeys(texts, "")
        )


@pytest.fixture
def work(tmp_path):
    return Work(tmp_path)


def test_a_file_keeps_its_formula_and_cut(cli, work):
    cli(
        "contrast",
        work.images,
        "--masks",
        work.masks,
        "--out",
        work.out,
        "--formula",
        "released",
        "--cut",
        1.4816,
    )
    before = work.read()
    told = cli("contrast", work.images, "--points", work.points("ada", "a"), "--out", work.out).stderr
    after = work.read()
    pd.testing.assert_frame_equal(after.drop("a"), before.drop("a"))
    assert after.loc["a", ["formula", "cut"]].tolist() == ["released", 1.4816]
    assert after["contrast"]["a"] == pytest.approx(released_contrast(SPOT, SKIN))
    assert "By the released formula, high is above 1.4816" in told
    cli("contrast", work.images, "--masks", work.masks, "--out", work.out, "--cut", "median")
    assert work.read()["cut"]["a"] == work.read()["contrast"].median()


def test_a_median_moves_with_the_rows_and_a_given_cut_does_not(work):
    median = work.run(masks=work.masks)["cut"]["a"]
    moved = work.run(points=work.points("ada", "e"))
    assert median < moved["cut"]["a"] == moved["contrast"].median()
    work.run(masks=work.masks, cut=median, force=True)
    assert work.run(points=work.points("ada", "e"))["cut"]["a"] == pytest.approx(median)
    other = work.run(masks=work.masks, formula="released")
    assert other["cut"]["a"] == other["contrast"].median()


def test_a_cut_typed_in_a_spreadsheet_stays(work):
    work.run(masks=work.masks).assign(cut=2).to_csv(work.out, sep=";", decimal=",", encoding="utf-8-sig")
    table = work.run(points=work.points("ada", "e"))
    assert table["cut"].tolist() == [2] * 5
    assert table["method"].tolist() == ["mask"] * 4 + ["points"]


def test_two_labellers_add_up_in_turn_or_at_once(cli, work):
    ada, bo = work.points("ada", "ab"), work.points("bo", "bc", lesion=(40, 30))
    work.run(points=ada)
    in_turn = work.run(points=bo)
    assert in_turn["source"].tolist() == ["points-ada.csv", "points-bo.csv", "points-bo.csv", "", ""]
    expected = wcag_contrast([SPOT, lesion_of(1), lesion_of(2)], SKIN)
    np.testing.assert_allclose(in_turn["contrast"][:3], expected)
    told = cli("contrast", work.images, "--points", ada, "--points", bo, "--out", work.out, "--force").stderr
    pd.testing.assert_frame_equal(work.read(), in_turn)
    assert "Several points files have 1 image" in told


def test_masks_never_replace_points_but_do_replace_masks(work):
    work.run(points=work.points("ada", "a"))
    assert work.run(masks=work.masks)["method"].tolist() == ["points"] + ["mask"] * 4
    Image.fromarray(np.roll(DISC, 26, axis=1)).save(work.masks / "b.png")
    (work.masks / "c.png").unlink()
    table = work.run(masks=work.masks)
    np.testing.assert_allclose(table["contrast"][:3], wcag_contrast([SPOT, SKIN, lesion_of(2)], SKIN))


def test_a_labeller_takes_back_only_their_own_points(work):
    work.run(points=work.points("ada", "abc"))
    assert work.run(points=work.points("bo", "d", skipped="a"))["method"]["a"] == "points"
    assert work.run(points=work.points("ada", "bc", skipped="a"))["reason"]["a"] == "skipped: a tattoo"


def test_a_replaced_photograph_loses_its_value(work):
    work.run(masks=work.masks)
    draw(work.images / "b.png", (20, 20, 20))
    table = work.run(points=work.points("ada", "a"))
    assert table["contrast"].notna().tolist() == [True, False, True, True, True]
    assert "has changed" in table["reason"]["b"]
    assert work.run(masks=work.masks)["contrast"]["b"] == pytest.approx(wcag_contrast((20, 20, 20), SKIN))


@pytest.mark.parametrize(
    ("names", "message"), [("axyz", "4 images that would be lost"), (NAMES, "other photographs")]
)
def test_another_folders_file_is_refused_and_left_whole(work, tmp_path, names, message):
    work.run(masks=work.masks)
    before = work.out.read_bytes()
    (other := tmp_path / "other").mkdir()
    for name in names:
        draw(other / f"{name}.png", (90, 90, 90))
    with pytest.raises(InputError, match=message):
        measure_contrast(other, points=work.points("ada", "a"), out=work.out)
    assert work.out.read_bytes() == before


@pytest.mark.parametrize(("column", "value"), [("contrast", 9), ("contrast_group", "low")])
def test_edited_values_are_not_overwritten(work, column, value):
    table = work.run(masks=work.masks)
    table.loc["a", column] = value
    table.to_csv(work.out)
    with pytest.raises(InputError, match="edited"):
        work.run(points=work.points("ada", "b"))


@pytest.mark.parametrize(("last_column", "method"), [("confidence", "mask"), ("reason", "")])
def test_earlier_releases_files_keep_their_rows(work, last_column, method):
    before = work.run(masks=work.masks, formula="released", cut=1.4816)
    before.loc[:, :last_column].to_csv(work.out)
    after = work.run(points=work.points("ada", "a"))
    pd.testing.assert_frame_equal(after.loc["b":, :"schema"], before.loc["b":, :"schema"])
    assert after["method"].tolist() == ["points"] + [method] * 4
    draw(work.images / "b.png", (20, 20, 20))
    assert "has changed" in work.run(points=work.points("ada", "a"))["reason"]["b"]


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_steps_keeps_the_most_trusted_value(tmp_path, seed):
    work, rng = Work(tmp_path), np.random.default_rng(seed)
    expected = dict.fromkeys(NAMES, "")
    for step in range(8):
        if step and rng.random() < 0.4:
            draw(work.images / f"{(name := rng.choice(NAMES))}.png", (step, 50, 50))
            expected[name] = ""
        if rng.random() < 0.3:
            table = work.run(masks=work.masks)
            expected = {name: method or "mask" for name, method in expected.items()}
        else:
            table = work.run(points=work.points(rng.choice(["ada", "bo"]), name := rng.choice(NAMES)))
            expected[name] = "points"
        assert table["method"].to_dict() == expected
