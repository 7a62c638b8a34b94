import numpy as np
import pandas as pd
import pytest
from drawing import write_benchmark
from PIL import Image, ImageDraw

from ddicoco_bench import InputError, load_benchmark, measure_contrast
from ddicoco_bench.colour import released_contrast, wcag_contrast
from ddicoco_bench.contrast.images import list_images

SIZE, CENTRE, RADIUS = (400, 300), (190, 150), 55
PAIRS = [
    ((120, 70, 50), (230, 190, 170)),
    ((200, 150, 130), (210, 165, 140)),
    ((45, 30, 25), (105, 70, 50)),
    ((150, 110, 90), (80, 52, 40)),
    ((110, 90, 110), (175, 170, 185)),
]


def draw_mask(radius=RADIUS):
    mask = Image.new("L", SIZE)
    ImageDraw.Draw(mask).circle(CENTRE, radius, 255)
    return mask


def draw_lesion(lesion, skin, clutter=()):
    rng = np.random.default_rng(0)
    image = Image.composite(Image.new("RGB", SIZE, lesion), Image.new("RGB", SIZE, skin), draw_mask())
    draw = ImageDraw.Draw(image)
    if "ink" in clutter:
        draw.circle(CENTRE, 103, outline=(45, 30, 110), width=24)
    if "ruler" in clutter:
        draw.rectangle((0, 215, 400, 300), (245, 245, 245))
    for _ in range(40 * ("hair" in clutter) + 200 * ("scalp" in clutter)):
        draw.line(rng.uniform(0, 400, 4).tolist(), (35, 25, 20), 2)
    for _ in range(40 * ("glare" in clutter)):
        draw.circle(rng.uniform(80, 260, 2).tolist(), 5, (255, 253, 250))
    if "border" in clutter:
        image = Image.composite(image, Image.new("RGB", SIZE, (6, 5, 5)), draw_mask(84))
    return Image.fromarray(
        (np.asarray(image) + rng.normal(0, 3, (300, 400, 3))).round().clip(0, 255).astype(np.uint8)
    )


@pytest.mark.parametrize(
    ("clutter", "tolerance"),
    [((), 0.01), (("hair", "glare", "border"), 0.05), (("ink",), 0.05), (("ruler", "hair"), 0.05)],
)
def test_drawn_lesions_of_known_contrast(tmp_path, clutter, tolerance):
    for index, pair in enumerate(PAIRS):
        draw_lesion(*pair, clutter).save(tmp_path / f"{index}.jpg", quality=92)
        draw_mask().save(tmp_path / f"{index}_mask.png")
    table = measure_contrast(tmp_path, masks=tmp_path)
    np.testing.assert_allclose(table["contrast"], [wcag_contrast(*pair) for pair in PAIRS], rtol=tolerance)


def test_skin_hidden_by_hair_gets_no_value(tmp_path):
    scenes = {f"scalp{index}": (*pair, ["scalp"]) for index, pair in enumerate(PAIRS)}
    for name, scene in (scenes | {"very dark": ((20, 14, 12), (40, 26, 20))}).items():
        draw_lesion(*scene).save(tmp_path / f"{name}.png")
        draw_mask().save(tmp_path / f"{name}_mask.png")
    table = measure_contrast(tmp_path, masks=tmp_path, preview=tmp_path / "sheet.png").set_index("image_id")
    assert table["contrast"].dropna().index.tolist() == ["very dark"]
    assert table["reason"][list(scenes)].str.contains("hair").all()


def with_palette(mask, colours):
    indexed = mask.point(lambda level: level // 255).convert("P")
    indexed.putpalette(colours)
    return indexed


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.png", lambda mask: mask.point(lambda level: level // 255)),
        ("a_mask.PNG", lambda mask: mask.convert("1")),
        ("A_Segmentation.png", lambda mask: with_palette(mask, [0, 0, 0, 128, 0, 0])),
        ("a_mask.png", lambda mask: with_palette(mask, [68, 1, 84, 253, 231, 37])),
        ("a_mask.jpg", lambda mask: mask.convert("RGB")),
        ("a_mask.png", lambda mask: mask.convert("RGBA")),
        ("a_mask.png", lambda mask: Image.merge("LA", [Image.new("L", SIZE), mask])),
        ("a_mask.png", lambda mask: Image.fromarray(np.asarray(mask).astype(np.uint16) * 257)),
        ("a_mask.tif", lambda mask: Image.fromarray(np.asarray(mask, np.float32) / 255)),
        ("a_mask.png", lambda mask: mask.resize((100, 75))),
        ("a_mask.png", lambda mask: mask.resize((1000, 750))),
    ],
)
def test_masks_as_people_have_them(tmp_path, name, change):
    (tmp_path / "masks").mkdir()
    draw_lesion(*PAIRS[0]).save(tmp_path / "a.png")
    change(draw_mask()).save(tmp_path / "masks" / name)
    table = measure_contrast(tmp_path, masks=tmp_path / "masks")
    assert table["contrast"].tolist() == pytest.approx([wcag_contrast(*PAIRS[0])], rel=0.01)


def test_bad_masks_are_named_and_get_no_value(cli, tmp_path):
    masks = {
        "good": draw_mask(),
        "empty": Image.new("L", SIZE),
        "full": Image.new("L", SIZE, 255),
        "inverted": draw_mask().point(lambda level: 255 - level),
        "shape": draw_mask().resize((300, 400)),
        "black and white": Image.linear_gradient("L").resize(SIZE),
        "missing": None,
    }
    for name, mask in masks.items():
        draw_lesion(*PAIRS[0]).save(tmp_path / f"{name}.png")
        if mask:
            mask.save(tmp_path / f"{name}_mask.png")
    told = cli("contrast", tmp_path, "--masks", tmp_path, "--out", tmp_path / "c.csv").stderr
    table = pd.read_csv(tmp_path / "c.csv", index_col=0).drop("good")
    assert len(table) == 6
    assert table[["contrast", "contrast_group", "lesion_r"]].isna().all(axis=None)
    assert all(name in reason and f" 1  {reason}" in told for name, reason in table["reason"].items())


def test_reasons_are_counted_and_not_listed(cli, tmp_path):
    for number in range(30):
        draw_lesion(*PAIRS[0]).save(tmp_path / f"photo{number}.jpg")
    draw_mask().save(tmp_path / "photo0_mask.png")
    told = cli("contrast", tmp_path, "--masks", tmp_path, "--out", tmp_path / "c.csv").stderr
    assert "29  the mask is missing" in told
    assert "photo7" not in told


def test_masks_with_an_unknown_ending_are_named_with_the_known_ones(tmp_path, capsys):
    (images := tmp_path / "images").mkdir(), (masks := tmp_path / "masks").mkdir()
    for name in "ab":
        draw_lesion(*PAIRS[0]).save(images / f"{name}.png")
    draw_mask().save(masks / "a_gt.png")
    with pytest.raises(InputError, match=r"a_gt\.png.*_mask, _segmentation, _seg, _lesion"):
        measure_contrast(images, masks=masks)
    draw_mask().save(masks / "b.png")
    assert measure_contrast(images, masks=masks)["method"].tolist() == ["", "mask"]
    assert "a_gt.png" in capsys.readouterr().err


def test_ph2s_masks_are_read_but_a_close_up_is_no_mask(tmp_path):
    for name, picture in (("IMD002", draw_lesion(*PAIRS[0])), ("IMD002_lesion", draw_mask().convert("1"))):
        (folder := tmp_path / "ph2" / "IMD002" / f"{name}_folder").mkdir(parents=True)
        picture.save(folder / f"{name}.bmp")
    table = measure_contrast(tmp_path / "ph2", masks=tmp_path / "ph2")
    assert table["contrast"].tolist() == pytest.approx([wcag_contrast(*PAIRS[0])], rel=0.01)
    (clinic := tmp_path / "clinic").mkdir()
    for name in ("arm", "arm_lesion"):
        draw_lesion(*PAIRS[0]).save(clinic / f"{name}.jpg")
    assert list(list_images(clinic)) == ["arm", "arm_lesion"]


def painted(*shapes, mode="L", background=0):
    mask = Image.new(mode, SIZE, background)
    for method, arguments, options in shapes:
        getattr(ImageDraw.Draw(mask), method)(*arguments, **options)
    return mask


def disc(radius=RADIUS, **options):
    return "circle", (CENTRE, radius), options


@pytest.mark.parametrize(
    ("mask", "reason"),
    [
        (painted(disc(fill=1, outline=255, width=3)), "several classes"),
        (painted(disc(fill=1), ("rectangle", ((20, 250, 380, 280),), {"fill": 2})), "several classes"),
        (painted(disc(outline=255, width=2)), "outline"),
        (painted(disc(outline=255, width=18)), "outline"),
        (painted(disc(fill=255), ("line", ((0, 0, 0, 300),), {"fill": 255, "width": 12})), "margin"),
        (painted(("line", ((0, 0, 0, 299, 399, 299),), {"fill": 255, "width": 30})), "margin"),
        (Image.composite(Image.effect_noise(SIZE, 30), Image.new("L", SIZE), draw_mask()), "cut out"),
        (
            painted(
                ("rectangle", ((30, 20, 370, 280),), {"fill": (0, 255)}), disc(fill=(255, 255)), mode="LA"
            ),
            "transparent margin",
        ),
    ],
)
def test_what_is_not_a_mask_gets_a_reason(tmp_path, mask, reason):
    draw_lesion(*PAIRS[0]).save(tmp_path / "a.png")
    mask.save(tmp_path / "a_mask.png")
    with pytest.raises(InputError, match=reason):
        measure_contrast(tmp_path, masks=tmp_path)


def test_a_mask_must_lie_the_way_that_its_photograph_does(tmp_path):
    box, exif = (130, 90, 400, 300), Image.Exif()
    image, mask, exif[0x0112] = draw_lesion(*PAIRS[0]).crop(box), draw_mask().crop(box), 3
    for name, own in {"upright": mask, "as stored": mask.rotate(180)}.items():
        image.rotate(180).save(tmp_path / f"{name}.png", exif=exif)
        own.save(tmp_path / f"{name}_mask.png")
    image.save(tmp_path / "flipped.png")
    mask.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "flipped_mask.png")
    stored, flipped, upright = measure_contrast(tmp_path, masks=tmp_path)["reason"]
    assert ("turned upright" in stored, "flipped" in flipped, upright) == (True, True, "")


def test_what_is_transparent_is_not_skin(tmp_path):
    image = Image.composite(draw_lesion(*PAIRS[0]), Image.new("RGB", SIZE, "white"), draw_mask(80))
    image.putalpha(draw_mask(80))
    image.save(tmp_path / "a.png"), draw_mask().save(tmp_path / "a_mask.png")
    contrast = measure_contrast(tmp_path, masks=tmp_path)["contrast"][0]
    assert contrast == pytest.approx(wcag_contrast(*PAIRS[0]), rel=0.01)


def test_the_file_makes_a_benchmark_with_its_formula_and_cut(cli, demo, tmp_path):
    write_benchmark(tmp_path, image_id=demo.table["image_id"], label=demo.table["label"])
    arguments = (
        "contrast",
        demo.folder / "images",
        "--masks",
        demo.folder / "masks",
        "--out",
        tmp_path / "contrast.csv",
    )
    cli(*arguments, "--preview", tmp_path / "sheet.png")
    measured = load_benchmark(tmp_path)
    assert measured.table["contrast_group"].value_counts().tolist() == [240, 240]
    np.testing.assert_allclose(measured.table["contrast"], demo.table["contrast"], rtol=0.05)
    assert (np.asarray(Image.open(tmp_path / "sheet.png")) == (255, 230, 0)).all(axis=2).sum() > 36 * 100
    cli(*arguments, "--formula", "released", "--cut", "1.3")
    released = load_benchmark(tmp_path)
    assert (released.contrast.formula, released.contrast.cut) == ("released", 1.3)
    assert released.table["contrast_group"].eq("high").equals(released.table["contrast"] > 1.3)
    assert "wcag_group" in released.table


def test_points_average_as_the_release_does(tmp_path):
    pixels = np.array([[[30, 40, 50], [90, 40, 50], [150, 40, 50]], [[200, 180, 160]] * 3], np.uint8)
    for name in "abc":
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    rows = [f"A.png;{region};{x};{y}" for y, region in enumerate(("Foreground", "SKIN")) for x in range(3)]
    (points := tmp_path / "p.csv").write_text(
        "\n".join(["My points", "Image;Region;X;Y", *rows, "b;lesion;0;0"])
    )
    table = measure_contrast(tmp_path, points=points, formula="released", preview=tmp_path / ".sheet.png")
    assert table["contrast"][0] == released_contrast((102, 40, 50), (200, 180, 160))
    assert table["reason"].tolist() == ["", "fewer than 3 lesion points", "not labelled"]
    saved = pd.read_csv(points, sep=";", skiprows=1)
    for changed, message in (
        (saved.assign(X=3), "outside the 3x2 image"),
        (saved.assign(r=1, g=1, b=1), "has changed"),
    ):
        with pytest.raises(InputError, match=message):
            measure_contrast(tmp_path, points=changed)
