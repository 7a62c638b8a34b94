import os
import shutil

import pytest
from click.testing import CliRunner
from drawing import drawn_scores
from hypothesis import settings
from picking import images, start  # noqa: F401
from real_data import DATA
from small_milk10k import isic_host  # noqa: F401
from tiny_runs import isic, small  # noqa: F401

from ddicoco_bench.benchmark.demo import draw_benchmark
from ddicoco_bench.benchmark.loading import load_benchmark
from ddicoco_bench.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, images or annotations."""
    for name in [name for name in os.environ if name.startswith("DDICOCO_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DDICOCO_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def workbook(data):
    return data / "ddicoco" / "DDI-CoCo.xlsx"


@pytest.fixture(scope="session")
def ddicoco(workbook):
    return load_benchmark(annotations=workbook)


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """The drawn benchmark. Tests share it: copy it before changing it."""
    folder = tmp_path_factory.mktemp("shared") / "demo"
    draw_benchmark(folder)
    return folder


@pytest.fixture(scope="session")
def demo(demo_folder):
    return load_benchmark(demo_folder)


@pytest.fixture
def scores(demo):
    """Predictions of AUC about 0.76 on the drawn benchmark."""
    return drawn_scores(demo)


@pytest.fixture
def cli():
    """Run a command in this process. An exception that would show a traceback fails the test."""

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
