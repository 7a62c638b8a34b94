"""Contrast with no masks. The tests of the flow use a stand-in for the network, and need no download."""

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, write_benchmark
from PIL import Image, ImageDraw, ImageFilter
from real_data import DATA, ROOT

from ddicoco_bench import InputError, measure_contrast, score
from ddicoco_bench.caveats import FINDER_TESTED
from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast import measure
from ddicoco_bench.contrast.finder import source as found_source
from ddicoco_bench.contrast.images import list_images, without_contrast

SKIN, LESION = (210, 165, 140), (130, 85, 65)
MARKED = [
    f"ISIC_{number}"
    for number in (
        "0277160",
        "0463396",
        "1090794",
        "1191914",
        "1390589",
        "1607939",
        "1660394",
        "1907930",
        "2230113",
        "2556688",
    )
]


def draw(path, blots, skin=SKIN, size=(400, 300)):
    image = Image.new("RGB", size, skin)
    for centre, radius, colour in blots:
        ImageDraw.Draw(image).circle(centre, radius, colour)
    grain = np.random.default_rng(0).normal(0, 3, (size[1], size[0], 1))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(1))) + grain
    Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(path)


@pytest.fixture
def images(tmp_path):
    (folder := tmp_path / "images").mkdir()
    draw(folder / "plain.png", [((200, 150), 50, LESION)])
    draw(folder / "far.png", [((1150, 250), 18, LESION)], size=(1400, 1000))
    draw(folder / "bare.png", [])
    draw(folder / "two.png", [((100, 150), 35, (60, 40, 30)), ((300, 150), 35, (170, 125, 105))])
    return folder


@pytest.fixture
def views(monkeypatch):
    """A network that takes whatever differs from the skin for lesion. Returns the views that it was shown."""
    shown = []

    def network(batch):
        shown.extend(batch)
        grey = np.asarray(Image.fromarray(batch[0]).convert("L").resize((96, 96)), np.float32)
        return (np.abs(grey - np.median(grey)) / 25).clip(0, 1)[None] ** 2

    monkeypatch.setattr(found_source.Finder, "load", lambda _: network)
    monkeypatch.setattr(measure, "require_train_extra", lambda _: None)
    return shown


def test_lesions_are_found_or_the_finder_says_that_it_is_unsure(images, views, tmp_path):
    table = measure_contrast(images, preview=tmp_path / "sheet.png").set_index("image_id")
    assert table["contrast"][["plain", "far"]].tolist() == pytest.approx(
        [wcag_contrast(LESION, SKIN)] * 2, rel=0.02
    )
    assert table["method"].tolist() == ["", "found", "found", ""]
    assert "no lesion" in table["reason"]["bare"]
    assert "depends on where" in table["reason"]["two"]
    assert table["confidence"]["two"] < table["confidence"]["plain"]


def test_a_run_resumes_but_sees_a_changed_photograph(images, views):
    first = measure_contrast(images)
    views.clear()
    pd.testing.assert_frame_equal(measure_contrast(images), first)
    assert not views
    draw(images / "bare.png", [((200, 150), 50, LESION)])
    assert measure_contrast(images)["reason"][0] == ""
    assert len(views) == 1


def points_on(name, lesion=(100, 150)):
    places = [lesion] * 3 + [(200, 20)] * 3
    return pd.DataFrame(places, columns=["x", "y"]).assign(
        image_id=name, region=["lesion"] * 3 + ["skin"] * 3
    )


def test_points_outrank_masks_which_outrank_the_finder(images, views, tmp_path):
    (masks := tmp_path / "masks").mkdir()
    for name, centre in (("plain", (200, 150)), ("two", (300, 150))):
        ImageDraw.Draw(mask := Image.new("L", (400, 300))).circle(centre, 35, 255)
        mask.save(masks / f"{name}.png")
    table = measure_contrast(images, masks=masks, points=points_on("two"), find=True).set_index("image_id")
    assert table["method"].to_dict() == {"bare": "", "far": "found", "plain": "mask", "two": "points"}
    assert table["contrast"]["two"] > 5
    skipped = pd.DataFrame({"image_id": ["far"], "region": "skipped", "x": "", "y": "", "reason": "a tattoo"})
    assert measure_contrast(images, points=skipped, find=True)["reason"][1] == "skipped: a tattoo"


def test_adding_points_for_the_unsure_keeps_the_rest(images, views, tmp_path):
    first = measure_contrast(images, out=(out := tmp_path / "contrast.csv"))
    assert list(without_contrast(list_images(images), out)) == ["bare", "two"]
    second = measure_contrast(images, points=points_on("two"), out=out)
    assert second["method"].tolist() == ["", "found", "found", "points"]
    assert second["contrast"][1:3].tolist() == pytest.approx(first["contrast"][1:3].tolist())
    assert measure_contrast(images, out=out)["method"].tolist() == second["method"].tolist()
    assert measure_contrast(images, points=points_on("two"), out=out, force=True)["contrast"].count() == 1


def test_saved_masks_stay_found_and_spare_the_users_own(images, views, tmp_path):
    found = measure_contrast(images, save_masks=tmp_path / "found")
    again = measure_contrast(images, masks=tmp_path / "found")
    assert again["method"].tolist() == found["method"].tolist()
    np.testing.assert_allclose(again["contrast"], found["contrast"], rtol=0.02)
    Image.new("L", (4, 3)).save(tmp_path / "found" / "plain_mask.png")
    with pytest.raises(InputError, match="--force"):
        measure_contrast(images, save_masks=tmp_path / "found")


def test_nothing_found_replaces_a_persons_word(images, views, tmp_path):
    (masks := tmp_path / "masks").mkdir()
    ImageDraw.Draw(mask := Image.new("L", (400, 300))).circle((200, 150), 35, 255)
    mask.save(masks / "plain_mask.png")
    skipped = pd.DataFrame({"image_id": ["far"], "region": "skipped", "x": "", "y": "", "reason": "a tattoo"})
    measure_contrast(images, save_masks=tmp_path / "found", out=(out := tmp_path / "contrast.csv"))
    first = measure_contrast(images, masks=masks, points=skipped, out=out)
    assert first["method"].tolist() == ["", "", "mask", ""]
    assert first["reason"].str[:7].tolist() == ["unsure:", "skipped", "", "unsure:"]
    for options in ({}, {"masks": tmp_path / "found"}):
        pd.testing.assert_frame_equal(measure_contrast(images, out=out, **options), first)


def test_the_finder_takes_back_a_value_of_which_it_is_now_unsure(images, views, tmp_path):
    table = measure_contrast(images).loc[:, :"confidence"]
    table.loc[0, "contrast":] = table.loc[2, "contrast":]
    table.to_csv(out := tmp_path / "contrast.csv", index=False)
    assert "no lesion" in measure_contrast(images, out=out)["reason"][0]


def test_a_result_says_that_lesions_were_found_and_which_have_no_value(images, views, tmp_path):
    names = ["bare", "far", "plain", "two"]
    benchmark = write_benchmark(tmp_path, image_id=names, label=[0, 0, 1, 1], skin_tone=[1, 1, 6, 6])
    measure_contrast(images, out=tmp_path / "contrast.csv")
    verdict = " ".join(score(drawn_scores(benchmark), benchmark=tmp_path).to_text(details=True).split())
    assert "2 images were found automatically" in verdict
    assert "leaves out 2 images (1 malignant, 1 benign; 1 of 2 in I-II, 1 of 2 in V-VI)" in verdict


def found_by_the_shipped_head(images):
    pytest.importorskip("timm", reason="needs the train extra")
    try:
        return measure_contrast(images).set_index("image_id")
    except InputError as error:
        if "cannot be had" not in str(error):
            raise
        pytest.skip("needs the encoder from the model hub")


def test_the_shipped_head_on_drawn_lesions(images):
    pairs = {"plain": (LESION, SKIN), "far": (LESION, SKIN)}
    pairs |= {"faint": ((195, 145, 125), SKIN), "dark": ((50, 33, 27), (88, 58, 42))}
    for name in ("faint", "dark"):
        draw(images / f"{name}.png", [((90, 200), 40, pairs[name][0])], pairs[name][1])
    table = found_by_the_shipped_head(images)
    expected = {name: wcag_contrast(*pair) for name, pair in pairs.items()}
    assert table["contrast"][list(pairs)].to_dict() == pytest.approx(expected, rel=0.04)
    assert "unsure" in table["reason"]["bare"]


def test_the_shipped_head_measures_the_lesion_and_not_what_marks_it(tmp_path):
    centre, pink, violet, blue = (200, 150), (200, 140, 125), (70, 40, 140), (60, 75, 115)

    def around(count, radius):
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        return [((200 + 90 * np.cos(angle), 150 + 80 * np.sin(angle)), radius, violet) for angle in angles]

    beside = {
        "dots": around(6, 11),
        "ring": around(120, 9),
        "one dot": [((300, 150), 14, violet)],
        "sticker": [((320, 80), 30, (40, 90, 200))],
        "glare": [((310, 210), 25, (250, 250, 250))],
        "crust": [((205, 150), 10, (90, 30, 25))],
    }
    for name, blots in beside.items():
        draw(tmp_path / f"{name}.png", [(centre, 40, pink), *blots])
    draw(tmp_path / "blue nevus.png", [(centre, 30, blue)])
    draw(tmp_path / "large.png", [(centre, 120, LESION)])
    expected = dict.fromkeys(beside, wcag_contrast(pink, SKIN))
    expected |= {"blue nevus": wcag_contrast(blue, SKIN), "large": wcag_contrast(LESION, SKIN)}
    assert found_by_the_shipped_head(tmp_path)["contrast"].to_dict() == pytest.approx(expected, rel=0.04)


@pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")
def test_real_pen_marks_are_not_measured(tmp_path):
    """Each is a faint lesion among dots of violet ink, whose own contrast is over 2."""
    for name in MARKED:
        (tmp_path / f"{name}.jpg").symlink_to(DATA / "milk10k" / "images" / f"{name}.jpg")
    table = found_by_the_shipped_head(tmp_path).dropna(subset="contrast")
    assert len(table) >= len(MARKED) - 1
    assert table["contrast"].max() < 1.6
    assert (table["lesion_r"] > table["lesion_b"] + 20).all()


def test_the_manual_quotes_what_the_finder_was_tested_on():
    assert FINDER_TESTED in " ".join((ROOT / "docs" / "labelling.md").read_text().split())
