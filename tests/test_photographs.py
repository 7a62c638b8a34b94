"""Photographs as cameras and phones save them."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from ddicoco_bench import InputError, measure_contrast
from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.files.images import StoredFile, read_image
from ddicoco_bench.files.stripping import without_metadata

LESION, SKIN = (120, 70, 50), (200, 160, 140)
DISC = np.hypot(*(np.mgrid[:96, :128] - np.array([48, 64])[:, None, None])) < 22
PHOTOGRAPH = Image.fromarray(np.where(DISC[..., None], LESION, SKIN).astype(np.uint8))


def linear_profile():
    """An ICC profile with sRGB's primaries and no gamma, so that the right conversion is known."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))

    white, curve = xyz(0.9642, 1, 0.8249), b"curv" + bytes(8)
    tags = {b"rXYZ": xyz(0.4361, 0.2225, 0.0139), b"gXYZ": xyz(0.3851, 0.7169, 0.0971), b"wtpt": white}
    tags |= {b"bXYZ": xyz(0.1431, 0.0606, 0.7141), b"rTRC": curve, b"gTRC": curve, b"bTRC": curve}
    start, index, body = 132 + 12 * len(tags), b"", b""
    for name, content in tags.items():
        index, body = index + name + struct.pack(">2I", start + len(body), len(content)), body + content
    header = struct.pack(
        ">I4xI12s12x4s28x12s48x", start + len(body), 0x02100000, b"mntrRGB XYZ ", b"acsp", white[8:]
    )
    return header + struct.pack(">I", len(tags)) + index + body


@pytest.fixture
def measure(tmp_path):
    (tmp_path / "images").mkdir(), (tmp_path / "masks").mkdir()

    def run(*names):
        for name in names:
            Image.fromarray(DISC).save(tmp_path / "masks" / f"{name}_mask.png")
        return measure_contrast(tmp_path / "images", masks=tmp_path / "masks").set_index("image_id")[
            "contrast"
        ]

    return run


def test_every_file_is_measured_or_named(measure, tmp_path, capsys):
    images = tmp_path / "images"
    pillow_heif.from_pillow(PHOTOGRAPH).save(images / "phone.HEIC", quality=95)
    PHOTOGRAPH.save(images / "web.jfif", "JPEG", quality=95)
    for name in ("arm_seg.png", "web_mask.png", "old.gif"):
        PHOTOGRAPH.save(images / name)
    expected = dict.fromkeys(["arm_seg", "phone", "web"], wcag_contrast(LESION, SKIN))
    assert measure(*expected).to_dict() == pytest.approx(expected, rel=0.03)
    said = capsys.readouterr().err
    assert "old.gif" in said
    assert "web_mask.png" in said


def test_a_colour_profile_is_applied_for_measuring_alone(measure, tmp_path):
    PHOTOGRAPH.save(file := tmp_path / "images" / "a.png", icc_profile=linear_profile())
    lesion, skin = (np.dot(colour, [0.2126, 0.7152, 0.0722]) / 255 for colour in (LESION, SKIN))
    assert measure("a")["a"] == pytest.approx((skin + 0.05) / (lesion + 0.05), rel=0.01)
    assert read_image(file).tobytes() == PHOTOGRAPH.tobytes()
    # Points that were saved without the profile give the same.
    points = {"image_id": "a", "region": ["lesion"] * 3 + ["skin"] * 3, "x": [64] * 3 + [5] * 3, "y": 48}
    points |= dict(zip("rgb", np.transpose([LESION] * 3 + [SKIN] * 3), strict=True))
    assert measure_contrast(file.parent, points=points)["contrast"][0] == pytest.approx(measure("a")["a"])


def save_heic(path, primaries, curve=13):
    heif = pillow_heif.from_pillow(PHOTOGRAPH)
    heif.save(
        path,
        quality=-1,
        chroma=444,
        color_primaries=primaries,
        transfer_characteristics=curve,
        matrix_coefficients=0,
    )


@pytest.mark.parametrize(
    ("primaries", "to_srgb"),
    [
        (1, np.eye(3)),
        # The matrices for linear light that follow from CSS Color 4's Display P3, and that BT.2407 gives.
        (12, [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),
        (9, [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    ],
)
def test_a_heic_that_only_names_its_colour_space_is_converted(tmp_path, primaries, to_srgb):
    save_heic(file := tmp_path / "a.heic", primaries)
    stored = np.asarray(read_image(file))[[48, 0], [64, 0]]
    linear = ((stored / 255 + 0.055) / 1.055) ** 2.4 @ np.transpose(to_srgb)
    expected = 255 * (1.055 * linear ** (1 / 2.4) - 0.055)
    np.testing.assert_allclose(stored, [LESION, SKIN], atol=2)
    np.testing.assert_allclose(np.asarray(read_image(file, srgb=True))[[48, 0], [64, 0]], expected, atol=1)


def test_an_hdr_heic_is_not_measured_as_srgb(measure, tmp_path):
    save_heic(tmp_path / "images" / "a.heic", primaries=9, curve=16)
    with pytest.raises(InputError, match="HDR"):
        measure("a")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("ending", "options"), [("jpg", {}), ("jpg", {"progressive": True}), ("png", {}), ("webp", {})]
)
def test_metadata_goes_and_pixels_stay(tmp_path, ending, options, orientation):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112], exif[0x013B] = orientation, "SECRET author"
    exif.get_ifd(0x8825)[0x001B] = b"SECRET place"
    text.add_text("Author", "SECRET")
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8))
    noise.save(file := tmp_path / f"a.{ending}", exif=exif, pnginfo=text, comment="SECRET", **options)
    file.write_bytes(file.read_bytes() + b"SECRET trailer")
    stripped = without_metadata(StoredFile(file))
    assert b"SECRET" not in stripped
    ours, theirs = (ImageOps.exif_transpose(Image.open(each)) for each in (io.BytesIO(stripped), file))
    assert ours.tobytes() == theirs.tobytes() == read_image(file).tobytes()


def test_odd_exif_opens_upright(tmp_path):
    # The resolution, which should be a fraction, is text.
    tags = struct.pack(">HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack(">HHI4s", 0x011A, 2, 3, b"72")
    PHOTOGRAPH.save(tmp_path / "a.jpg", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + tags + bytes(4))
    PHOTOGRAPH.save(tmp_path / "b.png", exif=b"Exif\0\0nonsense")
    assert [read_image(tmp_path / name).size for name in ("a.jpg", "b.png")] == [(96, 128), (128, 96)]
