"""Search MILK10k's clinical photographs for pairs that show the same skin. It needs opencv-python-headless.

    python baselines/milk10k_duplicates.py WORK

Two independent searches propose pairs: shared SIFT keypoints, and DINOv2's nearest neighbours. The pairs are
ranked by the keypoints that agree on one turn, shift and scale, and by likeness, which also finds a second
photograph of the same place. Edited copies are planted among the images, to learn how many the search finds.
WORK gets `pairs.csv`, and sheets of the best pairs in each ranking to look at.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import timm
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from ddicoco_bench.benchmark.images import match_files
from ddicoco_bench.benchmark.milk10k import find_images, read_official_tables
from ddicoco_bench.devices import one_thread_each, uses_bf16
from ddicoco_bench.files.images import read_image
from ddicoco_bench.progress import map_on_cores

ENCODER, ENCODED_SIDE = "vit_small_patch14_dinov2.lvd142m", 154
SIZE, KEYPOINTS, VOTING_KEYPOINTS = (400, 300), 400, 150
NEIGHBOURS, LEAST_VOTES, AGE_STEP = 6, 3, 5
PLANTED, SHOWN, PAIRS_A_SHEET = 60, 60, 15


def edited(image, rng):
    """As another export might be: turned, cropped, perhaps mirrored, and in other light."""
    turned = image.rotate(rng.uniform(-15, 15), Image.Resampling.BICUBIC)
    margins = rng.uniform(0.08, 0.18, 4) * np.tile(image.size, 2)
    cropped = turned.crop((*margins[:2], *(image.size - margins[2:]))).rotate(180 * rng.integers(2))
    copy = ImageOps.mirror(cropped) if rng.random() < 0.5 else cropped
    return ImageEnhance.Color(ImageEnhance.Brightness(copy).enhance(rng.uniform(0.7, 1.2))).enhance(0.8)


def keypoints(image):
    """Places and descriptors, the strongest first. Skin is smooth, so its faint texture must count."""
    grey = cv2.createCLAHE(3, (4, 4)).apply(np.asarray(image.resize(SIZE).convert("L")))
    points, descriptors = cv2.SIFT_create(KEYPOINTS, contrastThreshold=0.01).detectAndCompute(grey, None)
    order = np.argsort([-point.response for point in points])
    return np.float32([point.pt for point in points])[order], descriptors[order].astype(np.uint8)


def mirrored(places, descriptors):
    """SIFT's 4 by 4 cells of 8 directions, as they would be in the mirror image."""
    cells = descriptors.reshape(-1, 4, 4, 8)[:, ::-1][..., -np.arange(8)]
    return places * np.float32([-1, 1]), cells.reshape(-1, 128)


def agreeing(first, second):
    """How many keypoints one turn, shift, scale and stretch carries from one image to the other."""
    found = cv2.BFMatcher().knnMatch(np.float32(first[1]), np.float32(second[1]), k=2)
    clear = [best for best, runner_up in found if best.distance < 0.85 * runner_up.distance]
    pairs = {tuple(second[0][match.trainIdx].round()): first[0][match.queryIdx] for match in clear}
    if len(pairs) < 6:
        return 0
    sources, targets = np.float32(list(pairs.values())), np.float32(list(pairs))
    matrix, inliers = cv2.estimateAffine2D(sources, targets, ransacReprojThreshold=5, maxIters=500)
    is_plausible = matrix is not None and np.linalg.cond(matrix[:, :2]) < 2
    return int(inliers.sum()) if is_plausible else 0


def by_keypoints(described):
    """Each keypoint, and its mirror image, votes for the image that holds its nearest likeness."""
    own = [descriptors[:VOTING_KEYPOINTS] for _, descriptors in described]
    mirrors = [mirrored(*each)[1][:VOTING_KEYPOINTS] for each in described]
    owners = np.repeat(np.arange(len(own)), list(map(len, own)))
    index = cv2.flann_Index(every := np.float32(np.concatenate(own)), {"algorithm": 1, "trees": 2})
    proposed = set()
    # An unmirrored keypoint is nearest to itself.
    for queries, rank in ((every, 2), (np.float32(np.concatenate(mirrors)), 1)):
        nearest = index.knnSearch(queries, rank, params={"checks": 24})[0][:, -1]
        votes = pd.DataFrame(np.sort([owners, owners[nearest]], axis=0).T).value_counts()
        proposed |= {(a, b) for a, b in votes.index[votes >= LEAST_VOTES] if a != b}
    return proposed


def likenesses(vectors, people):
    """Cosines, for the pairs that could be one person by sex and age."""
    unit = torch.nn.functional.normalize(vectors - vectors.mean(0))
    sex, age = pd.factorize(people["sex"])[0], people["age"].to_numpy()
    differ = (sex[:, None] != sex) | (np.abs(age[:, None] - age) > AGE_STEP)
    return (unit @ unit.T).fill_diagonal_(-1).masked_fill(torch.tensor(differ), -1)


def by_likeness(likeness):
    nearest = likeness.topk(NEIGHBOURS).indices.tolist()
    return {tuple(sorted((row, other))) for row, others in enumerate(nearest) for other in others}


def describe(read, count):
    dtype = torch.bfloat16 if uses_bf16(torch.device("cpu"), "auto") else torch.float32
    encoder = (
        timm.create_model(ENCODER, pretrained=True, num_classes=0, img_size=ENCODED_SIDE).eval().to(dtype)
    )

    @torch.no_grad()
    def one(row):
        image = read(row)
        levels = torch.tensor(np.asarray(image.resize((ENCODED_SIDE,) * 2))).permute(2, 0, 1)[None] / 255
        return keypoints(image), encoder(((levels - 0.45) / 0.225).to(dtype))[0].float()

    with one_thread_each():
        points, vectors = zip(*map_on_cores(one, range(count), "Describing"), strict=True)
    return points, torch.stack(vectors)


def scored_pairs(points, likeness):
    searches = {"by_keypoints": by_keypoints(points), "by_likeness": by_likeness(likeness)}
    proposed = sorted(set.union(*searches.values()))

    def score(pair):
        first, second = (points[row] for row in pair)
        return max(agreeing(first, second), agreeing(mirrored(*first), second))

    pairs = pd.DataFrame(proposed, columns=["first", "second"])
    pairs["agreeing"] = list(map_on_cores(score, proposed, "Checking"))
    pairs["likeness"] = likeness.numpy()[pairs["first"], pairs["second"]]
    return pairs.assign(**{name: [pair in own for pair in proposed] for name, own in searches.items()})


def draw_sheets(pairs, ranking, read, work):
    pairs = pairs.sort_values(ranking, ascending=False, kind="stable")
    for number, start in enumerate(range(0, SHOWN, PAIRS_A_SHEET)):
        sheet = Image.new("RGB", (1230, 800))
        for place, pair in enumerate(pairs[start : start + PAIRS_A_SHEET].itertuples()):
            left, top = place % 3 * 410, place // 3 * 160
            for shift, row in ((0, pair.first), (200, pair.second)):
                sheet.paste(read(row).resize((200, 150)), (left + shift, top))
            caption = f"{pair.Index}: {pair.agreeing}, {pair.likeness:.2f}"
            ImageDraw.Draw(sheet).text(
                (left, top), caption, font_size=14, stroke_width=2, stroke_fill="black"
            )
        sheet.save(work / f"{ranking}-{number}.png")


if __name__ == "__main__":
    (work := Path(sys.argv[1])).mkdir(exist_ok=True)
    cv2.setNumThreads(1)
    ids = (rows := read_official_tables()[0])["image_id"]
    files, originals = match_files(ids, find_images()), np.random.default_rng(0).choice(len(ids), PLANTED)

    def read(row):
        if row < len(ids):
            return read_image(files[row])
        return edited(read(originals[row - len(ids)]), np.random.default_rng(row))

    points, vectors = describe(read, len(ids) + PLANTED)
    pairs = scored_pairs(points, likenesses(vectors, pd.concat([rows, rows.iloc[originals]])))
    planted = pd.DataFrame({"first": originals, "second": len(ids) + np.arange(PLANTED)})
    print(
        "Agreeing keypoints of the planted copies:",
        sorted(planted.merge(pairs, "left")["agreeing"].fillna(0)),
    )
    real = pairs[pairs["second"] < len(ids)]
    for ranking in ("agreeing", "likeness"):
        draw_sheets(real, ranking, read, work)
    real.assign(first=ids.to_numpy()[real["first"]], second=ids.to_numpy()[real["second"]]).to_csv(
        work / "pairs.csv"
    )
