"""Changed copies of a photograph, for fitting the finder: reframed, faded, on other skin, and cluttered."""

import io
from dataclasses import dataclass

import finder_clutter as clutter
import numpy as np
from finder_clutter import SIDE, blot, noise
from PIL import Image, ImageEnhance, ImageFilter
from scipy.ndimage import gaussian_filter

from ddicoco_bench.contrast.editing import Lesion

# A lesion's difference from its skin, in levels of the channel that differs most. Under the first it is not
# faded further. Between the two others it may get a crust, and under the last it is more often marked.
BARELY_SEEN, SEEN, FAINT = 10, 15, 45
# What a lesion does to the skin's red, green and blue, as logarithms. Blue lesions are real too.
PINK, BROWN, PALE = (-0.02, -0.22, -0.14), (-0.45, -0.65, -0.8), (0.06, 0.13, 0.22)
SLATE, BLUE, WINE = (-0.95, -0.65, -0.35), (-1.1, -0.7, -0.1), (-0.5, -1.1, -0.65)
TINTS = np.array([PINK, PINK, PINK, BROWN, PALE, SLATE, BLUE, WINE])


@dataclass(frozen=True)
class Source:
    name: str
    mask: Image.Image  # At the photograph's size.
    lesion: Lesion

    @property
    def has_bare_skin(self):
        left, top, right, bottom = self.mask.getbbox()
        return max(right - left, bottom - top) < 0.4 * min(self.mask.size)


def _folded(length, first, last, margin):
    """Indices that go on past both ends by mirroring, back and forth, what lies outside first to last."""

    def there_and_back(band):
        return np.resize(np.r_[np.arange(band), np.arange(band)[::-1]], margin)

    before, after = there_and_back(max(first, 3)), there_and_back(max(length - last, 3))
    return np.r_[before[::-1], np.arange(length), length - 1 - after]


def _framed(image, mask, zoom, centre, rng):
    """Turned and scaled, with the lesion at `centre`. The skin goes on beyond the photograph's edge."""
    size = (round(image.width * zoom), round(image.height * zoom))
    image, mask = image.resize(size, Image.Resampling.LANCZOS), mask.resize(size, Image.Resampling.BILINEAR)
    left, top, right, bottom = mask.getbbox()
    clear = 0.2 * (right - left) + 3
    rows = _folded(size[1], int(top - clear), int(bottom + clear), SIDE)
    columns = _folded(size[0], int(left - clear), int(right + clear), SIDE)
    angle = rng.uniform(0, 7) if rng.random() < 0.5 else rng.integers(4) * np.pi / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = rng.uniform(0.85, 1.2)  # The network sees every photograph as a square.
    matrix = turn * [stretch * rng.choice([-1, 1]), 1 / stretch]
    shift = SIDE + np.array([left + right, top + bottom]) / 2 - matrix @ centre
    affine = np.c_[matrix, shift].ravel().tolist()

    def moved(picture):
        wide = Image.fromarray(np.asarray(picture).take(rows, 0).take(columns, 1))
        placed = wide.transform((SIDE, SIDE), Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC)
        return np.asarray(placed, np.float32)

    return moved(image), moved(mask) / 255


def bare_skin(source, rng):
    """The widest strip beside the lesion, mirrored to fill the square."""
    image, (left, top, right, bottom) = source.lesion.image, source.mask.getbbox()
    pixels = np.asarray(image)
    strips = [pixels[:top], pixels[bottom:][::-1], pixels[:, :left].swapaxes(0, 1)]
    strips.append(pixels[:, right:][:, ::-1].swapaxes(0, 1))
    strip = max(strips, key=lambda each: (len(each) + 1) * rng.uniform(0.7, 1))
    strip = strip[: max(int(0.8 * len(strip)), 1)]
    side = int(rng.uniform(200, 420))
    tiled = np.pad(strip, ((0, 2 * side), (0, 2 * side), (0, 0)), "symmetric")[: 2 * side, : 2 * side]
    turned = Image.fromarray(tiled).rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC)
    middle = (side / 2, side / 2, 1.5 * side, 1.5 * side)
    return np.asarray(turned.resize((SIDE, SIDE), Image.Resampling.LANCZOS, middle), np.float32)


def _no_lesion(other, rng):
    """Mostly a real corner of the photograph, as mirrored skin is too easy to know."""
    image, (left, top, _, _) = other.lesion.image, other.mask.getbbox()
    side = int(0.85 * max(left, top))
    if rng.random() < 0.5 and side > 60:
        corner = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, (0, 0, side, side))
        return np.asarray(corner.transpose(Image.Transpose(int(rng.integers(7)))), np.float32)
    return bare_skin(other, rng) if rng.random() < 0.7 else _plain_skin(rng)


def _radius(mask):
    return np.sqrt(np.count_nonzero(mask) / np.pi)


def _zoom(source, radius, least=0.08):
    return float(np.clip(radius / _radius(source.mask), least, 2.2))


def _grafted(skin, source, radius, centre, strength, rng):
    """The source's lesion on other skin. It changes that skin as it did its own, times `strength`."""
    pixels, mask = _framed(source.lesion.image, source.mask, _zoom(source, radius), centre, rng)
    spread = 0.12 * _radius(mask > 0.5) + 0.5
    cover = (1.6 * gaussian_filter(mask, spread)).clip(0, 1)[..., None]
    change = np.log((pixels + 8) / (source.lesion.skin + 8)).astype(np.float32)
    return (skin + 8) * np.exp(strength * cover * change) - 8, mask


def _painted(skin, radius, centre, rng):
    """A plain blot of any colour that lesions have."""
    cover = blot(
        centre,
        radius * rng.uniform(0.8, 1.2, 2),
        rng,
        ragged=rng.uniform(0, 0.2),
        edge=rng.uniform(0.03, 0.7),
    )
    tint = TINTS[rng.integers(len(TINTS))] * rng.uniform(0.3, 1.3) + rng.normal(0, 0.02, 3)
    uneven = 1 + rng.uniform(0, 0.3) * noise(rng, rng.uniform(3, 12))
    return skin * np.exp((cover * uneven)[..., None] * tint), (cover > 0.45).astype(np.float32)


def _plain_skin(rng):
    colour = np.array([240, 200, 180]) * rng.uniform(0.3, 1) ** np.array([0.85, 1.05, 1.2])
    return colour + rng.normal(0, rng.uniform(0, 7), (SIDE, SIDE, rng.choice([1, 3])))


def _lesion_on_skin(source, other, centre, rng):
    """The levels and the mask of a scene before any clutter, and its lesion's difference from the skin."""
    least, most = (0.035, 0.28) if rng.random() < 0.75 else (0.009, 0.45)
    radius = SIDE * np.exp(rng.uniform(np.log(least), np.log(most)))
    difference = max(np.abs(source.lesion.colour - source.lesion.skin).max(), 1)
    faintest = min(BARELY_SEEN / difference, 1)
    kind = rng.choice(["own", "grafted", "painted", "drawn"], p=[0.62, 0.25, 0.07, 0.06])
    if kind == "own":
        faded, lighter = max(rng.uniform(0.15, 0.8), faintest), -rng.uniform(0.2, 0.7)
        strength = rng.choice([1, faded, lighter], p=[0.64, 0.32, 0.04])
        # Much mirrored skin would show where the lesion is, so the photograph fills most of the square.
        zoom = _zoom(source, radius, least=rng.uniform(0.65, 1) * SIDE / source.mask.height)
        pixels, mask = _framed(source.lesion.faded(1 - strength), source.mask, zoom, centre, rng)
        return pixels, mask, difference * abs(strength)
    if kind == "grafted":
        strength = max(rng.uniform(0.35, 1.1), faintest)
        pixels, mask = _grafted(bare_skin(other, rng), source, radius, centre, strength, rng)
        return pixels, mask, difference * strength
    skin = bare_skin(other, rng) if kind == "painted" else _plain_skin(rng)
    return *_painted(skin, radius, centre, rng), FAINT


def _place(mask):
    rows, columns = np.nonzero(mask > mask.max() / 2)
    corners = np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
    return corners.mean(0), np.ptp(corners, axis=0) / 2


def _with_bystander(pixels, place, other, rng):
    """A smaller spot far from the middle, which may well be darker than the lesion."""
    centre, radii = place
    spot = SIDE / 2 + clutter.direction(rng.uniform(0, 7)) * rng.uniform(75, 135)
    radius = radii.mean() * rng.uniform(0.2, 0.7)
    if np.linalg.norm(spot - centre) < 1.3 * radii.max() + 2 * radius:
        return pixels
    if rng.random() < 0.5 or radius < 0.08 * _radius(other.mask):
        return _painted(pixels, radius, spot, rng)[0]
    return _grafted(pixels, other, radius, spot, rng.uniform(0.4, 1), rng)[0]


def _photographed(pixels, rng):
    """Under another light, through another camera. Dim light and dark skin both bend the levels."""
    shading = np.exp(rng.uniform(0, 0.12) * noise(rng, 128))[..., None]
    levels = (pixels * shading).clip(0, 255).astype(np.uint8)
    curve = (np.arange(256) / 255) ** rng.uniform(0.8, 1.35) * rng.triangular(0.4, 1.1, 1.3) * 255
    gains = rng.uniform(0.92, 1.05, 3) * np.array([1, 0.9, 0.75]) ** rng.uniform(-0.3, 1)
    image = Image.fromarray(levels).point(np.outer(gains, curve).round().clip(0, 255).ravel().tolist())
    image = ImageEnhance.Color(image).enhance(rng.uniform(0.75, 1.35))
    if rng.random() < 0.2:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.5)))
    else:
        image = ImageEnhance.Sharpness(image).enhance(rng.uniform(1, 3))
    image.save(buffer := io.BytesIO(), "JPEG", quality=int(rng.uniform(75, 100)))
    return Image.open(buffer)


def scene(source, other, rng):
    """A picture and its lesion's mask. `other` lends its skin, or a second spot."""
    is_central = rng.random() < 0.75
    centre = rng.normal(SIDE / 2, 13, 2) if is_central else rng.uniform(0.14, 0.86, 2) * SIDE
    pixels, mask, difference = _lesion_on_skin(source, other, centre, rng)
    place = _place(mask)
    is_ringed = rng.random() < (0.3 if difference < FAINT else 0.12) and 0.025 < place[1].max() / SIDE < 0.3

    if rng.random() < (0.2 if is_ringed else 0.065):
        pixels = _no_lesion(other, rng)
        # A ring of marks shows where a lesion is, even if nothing can be seen there.
        mask = mask * is_ringed
    elif SEEN < difference < FAINT and rng.random() < 0.15:
        pixels = clutter.crusted(pixels, place, rng)
    if (is_central or is_ringed) and mask.any():
        for _ in range(rng.choice([0, 1, 3], p=[0.7, 0.2, 0.1])):
            pixels = _with_bystander(pixels, place, other, rng)
    chances = {
        clutter.mottled: 0.3,
        clutter.furrowed: 0.35,
        clutter.creased: 0.18,
        clutter.ringed: is_ringed,
        clutter.pointed_at: 0.1,
        clutter.glaring: 0.18,
        clutter.hairy: 0.1,
        clutter.shadowed: 0.12,
        clutter.rounded: 0.15,
        clutter.defocused: 0.17,
        clutter.stickered: 0.15,
    }
    for add, chance in chances.items():
        if rng.random() < chance:
            pixels = add(pixels.clip(1, 255), place, rng)
    return _photographed(pixels, rng), Image.fromarray((mask * 255).clip(0, 255).astype(np.uint8))
