"""The finder on MILK10k's clinical photographs: how many it measures, how steadily, and sheets to look at.

    ddicoco-bench contrast IMAGES --out WORK/contrast.csv --save-masks WORK/masks
    python benchmarks/finder_milk10k.py TABLES IMAGES WORK

TABLES is the folder of MILK10k's own three tables. The sheets hold photographs, and go to WORK. What a model
saw in them, for the shipped head, is in `finder_review.csv`.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter
from scipy.stats import binomtest

from ddicoco_bench import measure_contrast

RANDOM, CHANGED = 200, 1000
TILE, ACROSS, DOWN = (240, 180), 5, 5
REVIEW = Path(__file__).with_name("finder_review.csv")
CHANGES = {
    "flipped": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "resized": lambda image: image.resize((480, 360), Image.Resampling.LANCZOS),
}


def read_rows(tables, work):
    about = pd.read_csv(tables / "MILK10k_Training_Metadata.csv", index_col="isic_id")
    diagnoses = pd.read_csv(tables / "MILK10k_Training_GroundTruth.csv", index_col=0).idxmax(axis=1)
    rows = pd.read_csv(work / "contrast.csv", index_col="image_id").join(about)
    # The finder's scenes and limits were worked out while looking at this quarter, and at the sample.
    sample = {path.stem for path in (tables / "images").glob("*")}
    was_seen = [zlib.crc32(name.encode()) % 4 == 0 or name in sample for name in rows.index]
    return rows.assign(
        diagnosis=rows["lesion_id"].map(diagnoses), measured=rows["contrast"].notna(), seen=was_seen
    )


def share(flags):
    interval = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.sum()} of {len(flags)}, {flags.mean():.1%} ({interval.low:.1%} to {interval.high:.1%})"


def print_shares(title, flags, groups):
    print(f"\n{title}: {share(flags)}")
    for group, own in flags.groupby(groups):
        print(f"  {groups.name} {group}: {share(own)}")


def steadiness(rows, images, work):
    """A changed copy keeps its group if it falls on the same side of the whole set's cut."""
    chosen = rows[~rows["seen"]].sample(CHANGED, random_state=1)
    for name, change in CHANGES.items():
        (folder := work / name).mkdir(exist_ok=True)
        for image_id in chosen.index:
            if not (path := folder / f"{image_id}.png").exists():
                change(Image.open(images / f"{image_id}.jpg")).save(path, compress_level=1)
        again = measure_contrast(folder, cut=rows["cut"].iloc[0]).set_index("image_id").loc[chosen.index]
        both = chosen["measured"] & again["contrast"].notna()
        same = (again["contrast_group"] == chosen["contrast_group"])[both]
        print_shares(f"Same group when {name}", same, chosen["skin_tone_class"][both])
        print(f"  measured only one way: {share(chosen['measured'] != again['contrast'].notna())}")


def violet_share(path):
    """Of pixels whose blue stands well above their green, and is about their red or more."""
    red, green, blue = np.asarray(Image.open(path).reduce(3), int).transpose(2, 0, 1)
    return np.mean((blue > green + 25) & (blue > red - 5))


def samples(rows, images):
    """Marked photographs are sought by colour and by MONET's score, so some have no mark."""
    measured = rows[rows["measured"]]
    violet = pd.Series({name: violet_share(images / f"{name}.jpg") for name in rows.index})
    scored = rows["MONET_skin_markings_pen_ink_purple_pen"].rank(ascending=False) <= 200
    return {
        "random": measured[~measured["seen"]].sample(RANDOM, random_state=0),
        "darkest": rows[rows["skin_tone_class"] <= 1],
        "marked": rows[(violet > 0.001) | scored | (rows["lesion_b"] > rows["lesion_r"])],
    }


def tile(name, row, images, work):
    picture = Image.open(images / f"{name}.jpg").resize(TILE, Image.Resampling.LANCZOS)
    if row["measured"]:
        mask = (
            Image.open(work / "masks" / f"{name}_mask.png")
            .convert("L")
            .resize(TILE, Image.Resampling.NEAREST)
        )
        picture.paste("#00FF40", mask=mask.filter(ImageFilter.MaxFilter(3)).filter(ImageFilter.FIND_EDGES))
    caption = f"{name[5:]} {row['contrast']:.2f}"
    ImageDraw.Draw(picture).text((2, 0), caption, "white", font_size=13, stroke_width=2, stroke_fill="black")
    return picture


def draw_sheets(title, rows, images, work):
    tiles = [tile(name, row, images, work) for name, row in rows.iterrows()]
    for number, start in enumerate(range(0, len(tiles), ACROSS * DOWN)):
        sheet = Image.new("RGB", (TILE[0] * ACROSS, TILE[1] * DOWN))
        for index, picture in enumerate(tiles[start : start + ACROSS * DOWN]):
            sheet.paste(picture, (index % ACROSS * TILE[0], index // ACROSS * TILE[1]))
        sheet.save(work / f"{title}-{number}.png")


if __name__ == "__main__":
    tables, images, work = map(Path, sys.argv[1:])
    rows = read_rows(tables, work)
    for column in ("skin_tone_class", "diagnosis", "seen"):
        print_shares("Measured", rows["measured"], rows[column])
    print(rows.groupby("skin_tone_class")["contrast"].median().round(2).to_string())
    review = pd.read_csv(REVIEW, index_col="image_id")["outline"]
    for title, own in samples(rows, images).items():
        draw_sheets(title, own, images, work)
        outlines = review.reindex(own.index[own["measured"]]).fillna("not looked at")
        print_shares(f"{title}, of {len(own)}", outlines == "on the lesion", own["skin_tone_class"])
        print(outlines.value_counts().to_string())
    steadiness(rows, images, work)
