"""A few drawn images and a tiny model, for tests of training."""

import os
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from drawing import write_benchmark
from PIL import Image

TINY = ["--model", "test_resnet", "--image-size", "32", "--batch-size", "8", "--precision", "fp32"]


def draw_images(folder, names, labels, seed):
    """Malignant images are the redder ones."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(seed)
    for name, label in zip(names, labels, strict=True):
        pixels = rng.integers(150, size=(40, 50, 3)) + np.array([100 * label, 30, 30])
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{name}.png")


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    folder, labels = tmp_path_factory.mktemp("small"), np.arange(63) % 2
    ids = [f"b{number:02d}" for number in range(63)]
    draw_images(folder / "images", ids, labels, 0)
    paths = [f"images/{name}.png" for name in ids]
    return write_benchmark(folder, image_id=ids, label=labels, path=paths, fold=np.arange(63) % 5)


@pytest.fixture
def isic(tmp_path):
    ids, labels = [f"ISIC_{number:02d}" for number in range(40)], np.arange(40) % 2
    draw_images(tmp_path / "isic" / "ISIC_2019_Training_Input", ids, labels, 1)
    others = dict.fromkeys(["BCC", "AK", "BKL", "DF", "VASC", "SCC"], 0)
    truth = pd.DataFrame({"image": ids, "MEL": labels, "NV": 1 - labels, **others})
    truth.to_csv(tmp_path / "isic" / "ISIC_2019_Training_GroundTruth.csv", index=False)
    return tmp_path / "isic"


def arguments(benchmark, out, *options):
    """`options` take the place of the tiny model's own."""
    pairs = zip(TINY[::2], TINY[1::2], strict=True)
    tiny = [part for pair in pairs if pair[0] not in options for part in pair]
    return ["baseline", *tiny, "--random-weights", "--benchmark", benchmark.folder, "--out", out, *options]


def run_on_two_processes(*options):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    with socket.create_server(("127.0.0.1", 0)) as free:  # Two test files may launch at once.
        port = str(free.getsockname()[1])
    command = [*launch, "--main_process_port", port, "-m", "ddicoco_bench", *map(str, options)]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
