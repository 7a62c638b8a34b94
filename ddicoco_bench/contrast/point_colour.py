"""Reading a picked point's colour from the original pixels."""

from PIL import Image

from ddicoco_bench.contrast.points import Label, Point
from ddicoco_bench.errors import InputError
from ddicoco_bench.files.images import StoredFile, as_rgb, as_srgb, open_image

# JPEG decoders may round differently.
TOLERANCE = 3


def pick(image: Image.Image, region: str, x: int, y: int) -> Point:
    if not (0 <= x < image.width and 0 <= y < image.height):
        raise InputError(f"the point ({x}, {y}) is outside the {image.width}x{image.height} image")
    return Point(region, x, y, tuple(image.crop((x, y, x + 1, y + 1)).tobytes()))


def coloured(label: Label, file: StoredFile) -> Label:
    """The label with every point's colour in sRGB. Saved colours must still be the image's."""
    opened = open_image(file)
    image, points = as_srgb(opened, file), []
    for saved in label.points:
        seen = pick(image, *saved[:3])
        if _is_same_colour(saved, seen):
            points.append(saved)
        # Colours may have been saved without the photograph's profile.
        elif not saved.colour or _is_same_colour(saved, pick(as_rgb(opened, file), *saved[:3])):
            points.append(seen)
        else:
            raise InputError(
                f"the colour at ({saved.x}, {saved.y}) is not the saved one: the image has changed"
            )
    return Label(tuple(points), label.skipped)


def fits(label: Label, file: StoredFile) -> bool:
    """Whether the points can have been picked on this photograph."""
    try:
        coloured(label, file)
    except InputError:
        return False
    return True


def has_its_colours(label: Label, image: Image.Image) -> bool:
    return all(_is_same_colour(saved, pick(image, *saved[:3])) for saved in label.points)


def _is_same_colour(first: Point, second: Point) -> bool:
    if not (first.colour and second.colour):
        return False
    return all(abs(a - b) <= TOLERANCE for a, b in zip(first.colour, second.colour, strict=True))
