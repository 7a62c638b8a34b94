"""How long the labelling page keeps a user waiting, in Chromium, on 12-megapixel JPEGs."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from mask_contrast import draw_large
from measuring import COMMAND
from playwright.sync_api import sync_playwright

from ddicoco_bench.contrast.points import Label, Point, points_table
from ddicoco_bench.files.writing import write_csv

# From the key to the first frame after the page has changed.
TIMED_KEY = """([key, id]) => new Promise((done) => {
  const start = performance.now();
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))))
    .observe(document.getElementById(id), { childList: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def measure(browser, images, earlier):
    points = images.with_name(f"points-{earlier}.csv")
    finished = Label(tuple(Point(region, 1, 1, (9, 9, 9)) for region in ["lesion"] * 3 + ["skin"] * 3))
    write_csv(points, points_table({f"old{index}": finished for index in range(earlier)}, "a"))
    command = [*COMMAND, "label", images, "--labeller", "a", "--out", points, "--no-browser"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        (page := browser.new_page()).goto(server.stdout.readline())
        page.wait_for_selector("#task:not(:empty)")
        opening, clicks, turns = time.perf_counter() - start, [], []
        for _ in range(7):
            for _ in range(6):
                page.keyboard.press("ArrowRight")
                time.sleep(0.3)
                clicks.append(page.evaluate(TIMED_KEY, ["Enter", "task"]))
            turns.append(page.evaluate(TIMED_KEY, ["Enter", "name"]))
        server.kill()
    click, turn = statistics.median(clicks), statistics.median(turns)
    print(f"{earlier:,} done: start {opening:.1f} s, a point {click:.0f} ms, the next image {turn:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        images, _ = draw_large(Path(scratch), 8)
        for earlier in (656, 6560):
            measure(browser, images, earlier)
