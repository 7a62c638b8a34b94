"""Drawn things that are not the lesion: pen marks, stickers, rulers, glare, hair, freckles and shadows.

Each takes and returns a square of RGB levels as floats. `place` is the lesion's centre and radii.
"""

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

SIDE = 256
FINER = 2  # Shapes are drawn this much larger, which smooths their edges.
VIOLET, INDIGO, BLUE, NAVY = (85, 45, 140), (50, 35, 130), (40, 75, 165), (35, 35, 75)
PURPLE, BLACK, GREEN = (125, 55, 140), (30, 28, 32), (30, 110, 90)
INKS = [VIOLET, VIOLET, INDIGO, INDIGO, INDIGO, BLUE, NAVY, PURPLE, BLACK, BLACK, GREEN]
PAPERS = [(40, 90, 200), (90, 170, 225), (50, 160, 90), (240, 215, 50), (250, 140, 30), (245, 245, 245)]
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)


def noise(rng, grain):
    """Smooth noise of unit spread, with blobs about `grain` pixels wide. Two grains give streaks."""
    cells = np.maximum(SIDE / np.broadcast_to(grain, 2), 2).astype(int)
    coarse = Image.fromarray(rng.standard_normal(cells, np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def blended(pixels, colour, cover):
    return pixels + cover[..., None] * (np.asarray(colour, np.float32) - pixels)


def direction(angle):
    return np.stack([np.cos(angle), np.sin(angle)], -1)


class Pen:
    def __init__(self):
        self._sheet = Image.new("L", (SIDE * FINER,) * 2)
        self._draw = ImageDraw.Draw(self._sheet)

    def line(self, points, width):
        points = [tuple(point) for point in (np.asarray(points) * FINER).tolist()]
        self._draw.line(points, 255, max(round(width * FINER), 1), joint="curve")
        for end in (points[0], points[-1]):
            self._draw.circle(end, width * FINER / 2, 255)

    def cover(self):
        return np.asarray(self._sheet.reduce(FINER), np.float32) / 255


def furrows(rng):
    """Fine lines in two directions, from 0 to 1."""
    lines = np.zeros((SIDE, SIDE), np.float32)
    for _ in range(2):
        streaks = Image.fromarray(noise(rng, (rng.uniform(1.2, 2.5), rng.uniform(5, 14))))
        wide = streaks.resize((SIDE * 3 // 2,) * 2, Image.Resampling.BICUBIC).rotate(rng.uniform(0, 180))
        middle = np.asarray(wide)[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]
        lines = np.maximum(lines, (middle - 0.3).clip(0, 1))
    return lines


def ridges_of(pixels):
    """How far each pixel is lighter than its neighbours, with unit spread."""
    grey = pixels.mean(2)
    ridges = grey - gaussian_filter(grey, 2)
    return ridges / (ridges.std() + 0.1)


def inked(pixels, pen, width, rng):
    """Ink bleeds along the skin's furrows. Gentian violet dries with a pink sheen on the ridges."""
    lines, drawn = furrows(rng), pen.cover()
    soft = gaussian_filter(drawn, width * rng.uniform(0.06, 0.22))
    body = (soft * (1 + rng.uniform(0, 0.35) * noise(rng, rng.uniform(2, 6))) - 0.25) * 2.2
    bleeding = (5 * gaussian_filter(drawn, rng.uniform(1, 3))).clip(0, 1) * lines * rng.uniform(0, 1)
    cover = np.maximum(body.clip(0, 1) * min(rng.uniform(0.5, 1.5), 1), bleeding)

    ink = np.multiply(INKS[rng.integers(len(INKS))], rng.uniform(0.8, 1.2, 3) * rng.uniform(0.7, 1.25))
    relief = ridges_of(pixels) + rng.uniform(0, 0.8) * noise(rng, 1.4) - rng.uniform(0, 2) * (lines - 0.3)
    texture = np.exp(rng.uniform(0.03, 0.35) * relief.clip(-2.5, 2.5))
    shiny = (noise(rng, rng.uniform(15, 70)) + rng.uniform(-1, 1)).clip(0, 1)
    sheen = (shiny * (rng.uniform(0, 0.4) + 0.35 * relief)).clip(0, 1) * soft
    colour = blended(ink * texture[..., None], (225, rng.uniform(90, 170), 190), sheen)
    return blended(pixels, colour, cover)


def ringed(pixels, place, rng):
    """Dots, dashes or a line around the lesion, as a surgeon draws them."""
    centre, radii = place
    dashed_share = rng.choice([0, 0.35, 1])
    is_line = rng.random() < 0.4
    width = min(rng.triangular(2 if is_line else 5, 14, 30), 1.2 * radii.mean() + 2)
    reach = radii * rng.triangular(1, 1.15, 2.4) + width / 2 + rng.uniform(1, 12, 2)
    reach = np.minimum(reach, np.maximum(0.46 * SIDE, radii + width))
    middle = centre + (reach - radii - width / 2) * rng.uniform(-0.35, 0.35, 2)
    phases = rng.uniform(0, 7, 2)

    def around(angles):
        wobble = 1 + 0.06 * np.sin(2 * angles + phases[0]) + 0.05 * np.sin(3 * angles + phases[1])
        return middle + direction(angles) * reach * wobble[:, None]

    pen, start = Pen(), rng.uniform(0, 7)
    if is_line:
        for arc in np.array_split(start + np.linspace(0, rng.uniform(5, 7.5), 48), 6):
            pen.line(around(arc), width * rng.uniform(0.75, 1.15))
    else:
        most = int(np.clip(2 * np.pi * reach.mean() / (1.6 * width), 4, 14))
        step = 2 * np.pi / (marks := rng.integers(3, most + 1))
        for angle in start + step * (np.arange(marks) + rng.normal(0, 0.13, marks)):
            length = step * rng.uniform(0.2, 0.9) if rng.random() < dashed_share else 0
            points = around(angle + np.linspace(0, length, 4)) + rng.normal(0, width / 7, (4, 2))
            pen.line(points, width * rng.triangular(0.5, 0.85, 1.5))
    marked = inked(pixels, pen, width, rng)
    # The margin to cut may be drawn further out.
    return ringed(marked, (middle, reach + width), rng) if rng.random() < 0.1 else marked


def pointed_at(pixels, place, rng):
    """A stray dot, stroke or arrow beside the lesion."""
    centre, radii = place
    pen, width = Pen(), rng.uniform(2, 9)
    for _ in range(rng.integers(1, 4)):
        outward = direction(angle := rng.uniform(0, 7))
        tip = centre + outward * (radii + rng.uniform(16, 70))
        style = rng.choice(["dot", "dot", "stroke", "arrow"])
        if style == "dot":
            pen.line(tip + rng.normal(0, width / 3, (4, 2)), width * rng.uniform(1.5, 2.8))
        elif style == "stroke":
            pen.line([tip, tip + direction(angle + rng.uniform(-1.5, 1.5)) * rng.uniform(10, 60)], width)
        else:
            for turn, length in ((0, 55), (0.6, 20), (-0.6, 20)):
                pen.line([tip, tip + direction(angle + turn) * length], width * 0.7)
    return inked(pixels, pen, width, rng)


def _card(rng):
    """A ruler, or a label with an arrow or a number. Its top edge will face the lesion."""
    size = (int(rng.uniform(140, 700)), int(rng.uniform(70, 300)))
    paper = PAPERS[rng.integers(len(PAPERS))] if rng.random() < 0.25 else (int(rng.uniform(200, 255)),) * 3
    card = Image.new("RGBA", size)
    draw = ImageDraw.Draw(card)
    draw.rounded_rectangle((0, 0, *size), rng.uniform(0, 30), paper)
    ink = (int(rng.uniform(10, 70)),) * 3
    if rng.random() < 0.5:
        gap = rng.uniform(8, 40)
        for number, x in enumerate(np.arange(10, size[0], gap)):
            draw.line((x, 0, x, gap * (1.2 if number % 5 else 2.2)), ink, int(gap / 5) + 1)
    else:
        x, half = size[0] / 2, rng.uniform(10, 35)
        draw.polygon([(x, 8), (x - half, 8 + 3 * half), (x + half, 8 + 3 * half)], ink)
    draw.text((20, rng.uniform(40, 120)), str(rng.integers(10**6)), ink, font_size=rng.uniform(25, 60))
    return card


def _dot(rng):
    side = int(rng.uniform(40, 170))
    sticker = Image.new("RGBA", (side, side))
    colour = np.multiply(PAPERS[rng.integers(len(PAPERS))], rng.uniform(0.7, 1.05, 3)).clip(0, 255)
    shape = ImageDraw.Draw(sticker).ellipse if rng.random() < 0.7 else ImageDraw.Draw(sticker).rectangle
    shape((0, 0, side, side), tuple(colour.astype(int).tolist()))
    return sticker


def stickered(pixels, place, rng):
    centre, radii = place
    sticker = _card(rng) if rng.random() < 0.65 else _dot(rng)
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.03, 0.6]))
    distance = radii.max() + rng.uniform(8, 90) + sticker.height / FINER / 2
    turned = sticker.rotate(90 - np.degrees(angle), Image.Resampling.BILINEAR, expand=True).reduce(FINER)
    corner = centre + direction(angle) * distance - np.divide(turned.size, 2)
    layer = Image.new("RGBA", (SIDE, SIDE))
    layer.paste(turned, tuple(corner.astype(int).tolist()))
    layer = np.asarray(layer, np.float32)
    shadow = np.roll(gaussian_filter(layer[..., 3] / 255, 2), rng.integers(-3, 4, 2), (0, 1))
    paper = layer[..., :3] * (1 + 0.02 * noise(rng, 60))[..., None]
    return blended(pixels * (1 - rng.uniform(0, 0.5) * shadow)[..., None], paper, layer[..., 3] / 255)


def blot(centre, radii, rng, *, ragged=0.2, edge=0.2):
    """How far each pixel is covered by a rough ellipse."""
    distance = np.hypot((COLUMNS - centre[0]) / radii[0], (ROWS - centre[1]) / radii[1])
    distance += ragged * noise(rng, max(np.mean(radii) * 0.7, 2))
    return (0.5 + (1 - distance) / edge).clip(0, 1)


def glaring(pixels, place, rng):
    """A flash's reflection: white specks on the skin's ridges, within a bright patch."""
    patch = blot(rng.uniform(30, SIDE - 30, 2), rng.uniform(10, 60, 2), rng, edge=1.4)
    specks = (ridges_of(pixels) + noise(rng, 1.6) - rng.uniform(-0.5, 1)).clip(0, 2) / 2
    return blended(pixels, (250, 246, 246), patch * (rng.uniform(0, 0.35) + rng.uniform(0.3, 0.65) * specks))


def hairy(pixels, place, rng):
    pen, angle, length = Pen(), rng.uniform(0, 7), rng.choice([6, 40, 90])
    for _ in range(rng.integers(5, 60)):
        bends = angle + rng.normal(0, 0.6) + np.linspace(0, rng.normal(0, 1), 8)
        pen.line(rng.uniform(0, SIDE, 2) + np.cumsum(direction(bends), 0) * length / 8, rng.uniform(0.4, 1.2))
    colour = (40, 30, 25) if rng.random() < 0.7 else (230, 225, 215)
    return blended(pixels, colour, pen.cover() * rng.uniform(0.5, 1))


def mottled(pixels, place, rng):
    """Sun damage: brown freckles and red patches all over."""
    grain = rng.uniform(4, 16)
    freckles = (noise(rng, grain) + 0.5 * noise(rng, grain / 2.5) - rng.uniform(0.3, 1.8)).clip(0, 1)
    brown = freckles[..., None] * rng.uniform(0.05, 0.22) * np.array([0.6, 1, 1.5], np.float32)
    red = (
        noise(rng, rng.uniform(10, 50))[..., None]
        * rng.uniform(0, 0.035)
        * np.array([0.1, 1, 0.8], np.float32)
    )
    return pixels * np.exp(-brown - red)


def furrowed(pixels, place, rng):
    """The grain of skin under a sharp lens and a flash."""
    shine = (noise(rng, 50) + 0.5).clip(0, 1.5) * noise(rng, 1.4).clip(0, None) * rng.uniform(0, 0.15)
    return blended(pixels * (1 - rng.uniform(0.02, 0.14) * furrows(rng))[..., None], (250, 240, 235), shine)


def creased(pixels, place, rng):
    """Wrinkles and folds: a reddish shadow, with a highlight along it."""
    pen, angle, width = Pen(), rng.uniform(0, 7), rng.choice([1.5, 3, 8, 16])
    for _ in range(rng.integers(1, 2 + 20 // width)):
        bends = angle + rng.normal(0, 0.25) + np.linspace(0, rng.normal(0, 1.3), 16)
        pen.line(rng.uniform(0, SIDE, 2) + np.cumsum(direction(bends), 0) * rng.uniform(4, 14), width)
    fold = gaussian_filter(pen.cover(), width * rng.uniform(0.4, 0.9))
    beside = np.roll(fold, (direction(angle) * 2 * width).round().astype(int), (0, 1))
    clear_of_lesion = 1 - 0.7 * blot(*place, rng, edge=1)
    depth = (fold - 0.3 * beside) * clear_of_lesion * rng.uniform(0.15, 0.8)
    return pixels * np.exp(-depth[..., None] * np.array([0.7, 1.1, 1.15], np.float32))


def shadowed(pixels, place, rng):
    """The edge of a limb, a nostril or clothing, well clear of the lesion."""
    centre, radii = place
    size = rng.uniform(25, 200) * rng.uniform(0.8, 1.2, 2)
    distance = radii.max() + 1.3 * size.max() + rng.uniform(25, 70)
    cover = blot(
        centre + direction(rng.uniform(0, 7)) * distance, size, rng, ragged=0.05, edge=rng.uniform(0.03, 0.7)
    )
    colour = np.array([60, 25, 20]) * rng.uniform(0, 1.5) if rng.random() < 0.7 else rng.uniform(20, 200, 3)
    return blended(pixels, colour, cover)


def rounded(pixels, place, rng):
    """The lesion lies on a nose, an ear or a finger, which curves away into shadow or to a background."""
    centre, radii = place
    size = 1.3 * radii.max() + rng.uniform(25, 110, 2)
    middle = centre + (size - 1.3 * radii.max()) * rng.uniform(-0.5, 0.5, 2)
    lit = blot(middle, size, rng, ragged=0.08, edge=rng.uniform(0.4, 1.2))
    shaded = pixels * np.exp((lit - 1)[..., None] * rng.uniform(0.1, 0.9) * np.array([0.8, 1.1, 1.15]))
    beyond = 1 - blot(middle, 1.15 * size, rng, ragged=0.08, edge=rng.uniform(0.03, 0.3))
    one_side = (noise(rng, 128) + rng.uniform(-0.5, 1)).clip(0, 1)
    return blended(shaded, rng.uniform(0, 170) * rng.uniform(0.8, 1.2, 3), beyond * one_side)


def defocused(pixels, place, rng):
    """Only the skin near the lesion is sharp: the lens is close, or the rest was blurred for privacy."""
    centre, radii = place
    size = 1.3 * radii.max() + rng.uniform(12, 65) * rng.uniform(0.8, 1.2, 2)
    middle = centre + (size - 1.3 * radii.max()) * rng.uniform(-0.4, 0.4, 2)
    sharp = blot(middle, size, rng, ragged=0.04, edge=rng.uniform(0.2, 0.8))
    blur = rng.uniform(2, 9)
    return blended(furrowed(pixels, place, rng), gaussian_filter(pixels, (blur, blur, 0)), 1 - sharp)


def crusted(pixels, place, rng):
    """A scab or scale on part of the lesion, which is still the whole."""
    centre, radii = place
    size = radii.min() * rng.uniform(0.15, 0.45, 2) + 0.5
    cover = blot(centre + radii * rng.uniform(-0.35, 0.35, 2), size, rng, ragged=0.3, edge=0.4)
    scabs = [(70, 25, 22), (130, 35, 30), (165, 40, 40), (205, 165, 95), (230, 215, 195)]
    texture = 1 + 0.18 * noise(rng, 2.5)[..., None]
    return blended(pixels, scabs[rng.integers(len(scabs))] * texture, cover)
