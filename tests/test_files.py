import io
import resource
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from drawing import COMMAND
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ddicoco_bench import InputError
from ddicoco_bench.files import images
from ddicoco_bench.files.atomic import atomic_file, atomic_folder
from ddicoco_bench.files.images import list_files, read_image
from ddicoco_bench.files.reading import parse_table
from ddicoco_bench.files.writing import csv_text

PIXELS = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
GREY = PIXELS[..., :1].repeat(3, axis=2)
PALETTED = Image.frombytes("P", (8, 6), bytes(range(48)))
PALETTED.putpalette(PIXELS.tobytes())
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0]])), PIXELS),
        (Image.fromarray(PIXELS[..., 0]), GREY),
        (Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257), GREY),
        (PALETTED, PIXELS),
    ],
)
def test_every_mode_reads_as_its_rgb_pixels(tmp_path, image, expected):
    image.save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), expected)


def test_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), PIXELS)


def test_a_zip_is_read_in_place_without_its_litter(tmp_path):
    Image.fromarray(PIXELS).save(png := io.BytesIO(), "PNG")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("x/A.PNG", "../../b.png", "__MACOSX/x/._A.PNG", "x/._c.png", "x/notes.txt"):
            archive.writestr(name, png.getvalue())
    files = list_files(tmp_path / "a.zip")
    assert [file.name for file in files] == ["b.png", "A.PNG"]
    assert all(np.array_equal(read_image(file), PIXELS) for file in files)
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_damaged_files_are_named(tmp_path, monkeypatch):
    Image.fromarray(PIXELS).save(whole := tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes(whole.read_bytes()[:90])
    with pytest.raises(InputError, match=r"cut\.png is damaged"):
        read_image(tmp_path / "cut.png")
    with pytest.raises(InputError, match="cut short"):
        list_files(whole)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(whole, "a.png")
    monkeypatch.setattr(images, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="once unpacked"):
        list_files(tmp_path / "a.zip")


@given(st.lists(st.tuples(st.text("ab =+-@'\",;é", min_size=1), st.floats(allow_nan=False)), min_size=1))
def test_tables_round_trip_and_hold_no_formula(rows):
    frame = pd.DataFrame(
        [(name.strip() or "a", value) for name, value in rows], columns=["image_id", "score"]
    )
    text = csv_text(frame)
    assert not pd.read_csv(io.StringIO(text), dtype="str")["image_id"].str.match("[=+@-]").any()
    table = parse_table("t", text.encode(), frame.columns)
    assert table.text("image_id").tolist() == frame["image_id"].tolist()
    assert table.numbers("score").tolist() == frame["score"].tolist()


def test_an_interrupted_write_leaves_the_old_content(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (file := folder / "mark").write_text("old")
    for writing in (atomic_file(file), atomic_folder(folder, ours=lambda _: False, marker="mark")):
        with pytest.raises(KeyboardInterrupt), writing as draft:
            (draft / "mark" if draft.is_dir() else draft).write_text("new")
            raise KeyboardInterrupt
        assert file.read_text() == "old"
    assert sorted(tmp_path.rglob("*")) == [folder, file]


def run_capped(*arguments, file_bytes=resource.RLIM_INFINITY):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes,) * 2)

    # Python would cut its own cached bytecode short at the limit, and break later imports.
    command = [COMMAND[0], "-B", *COMMAND[1:], *arguments]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def write_huge(path):
    match path.name:
        case "bytes.csv":
            with path.open("wb") as file:
                file.truncate(2**34)
        case "rows.csv":
            path.write_bytes(b"image_id,score\n" + b"1,1\n" * 10_000_002)
        case "columns.csv":
            path.write_bytes(b"image_id,score" + b"," * 100_000 + b"\n" * 100_000)
        case "rows.parquet":
            pd.DataFrame({"score": np.zeros(10_000_001, bool)}).to_parquet(path)
        case "text.parquet":
            pd.DataFrame({"image_id": pd.Categorical.from_codes([0] * 100_000, ["x" * 100_000])}).to_parquet(
                path, store_schema=False
            )
        case "cells.xlsx":
            import openpyxl

            book = openpyxl.Workbook()
            book.active["A1"], book.active["XFD1048576"] = "image_id", 1
            book.save(path)
        case "unpacked.xlsx":
            with (
                zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                archive.open("a", "w") as member,
            ):
                for _ in range(33):
                    member.write(bytes(2**24))
    return path


@linux
@pytest.mark.parametrize(
    "name",
    ["bytes.csv", "rows.csv", "columns.csv", "rows.parquet", "text.parquet", "cells.xlsx", "unpacked.xlsx"],
)
def test_a_table_past_a_limit_is_refused_under_caps(demo_folder, tmp_path, name):
    assert "too large: the limit is" in run_capped(
        "score", write_huge(tmp_path / name), "--benchmark", demo_folder
    )


@linux
def test_an_image_past_the_limit_is_refused_under_caps(tmp_path):
    for name in ("a.png", "a_mask.png"):
        Image.new("1", (13_000, 13_000)).save(tmp_path / name)
    assert "too large: the limit is" in run_capped("contrast", tmp_path, "--masks", tmp_path)


@linux
def test_a_full_disk_loses_nothing(demo_folder, tmp_path):
    (out := tmp_path / "t.csv").write_text("old")
    assert "File too large" in run_capped(
        "annotations", "--force", "--benchmark", demo_folder, "--out", out, file_bytes=1000
    )
    assert "File too large" in run_capped(
        "prepare", "--benchmark", demo_folder, "--out", tmp_path / "d", file_bytes=10**5
    )
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")
