"""Images and a running server for tests of the picking page."""

import subprocess

import numpy as np
import pytest
from drawing import COMMAND
from PIL import Image

# Each pixel's red is its x, and its green is its y.
UPRIGHT = np.dstack([*np.meshgrid(np.arange(240), np.arange(160)), np.full((160, 240), 90)]).astype(np.uint8)
PLACES = [(20, 30), (60, 31), (100, 90), (200, 10), (230, 150), (5, 155)]


@pytest.fixture
def images(tmp_path):
    (folder := tmp_path / "images").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(UPRIGHT).save(folder / "a.png")
    Image.fromarray(np.rot90(UPRIGHT)).save(folder / "b.png", exif=exif)
    Image.fromarray(UPRIGHT).save(folder / "c<i>.png")
    return folder


@pytest.fixture
def start(images, tmp_path):
    servers = []

    def start(labeller="Ada", *options, folder=images):
        command = [*COMMAND, "label", folder, "--labeller", labeller, "--no-browser", *options]
        servers.append(
            subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        return servers[-1], servers[-1].stdout.readline().strip()

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def replace_photograph(file, blue=200):
    """Another picture of the same size, told from the first by its blue."""
    pixels = UPRIGHT.copy()
    pixels[..., 2] = blue
    Image.fromarray(pixels).save(file)


def shown_colour(page, at):
    read = "at => [...stage.getContext('2d').getImageData(...at.map(x => x * devicePixelRatio), 1, 1).data]"
    return page.evaluate(read, at)[:3]


def on_screen(page, x, y):
    box = page.locator("#stage").bounding_box()
    scale = min(box["width"] / 240, box["height"] / 160)
    return box["width"] / 2 + (x + 0.5 - 120) * scale, box["height"] / 2 + (y + 0.5 - 80) * scale
