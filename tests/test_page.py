"""The picking page, as a hurried labeller uses it and with a server that fails."""

import io
import shutil
import signal
import socket
import subprocess

import pandas as pd
import pytest
from drawing import COMMAND
from picking import PLACES, on_screen, replace_photograph, shown_colour
from PIL import Image
from playwright.sync_api import expect

# Where the latest frame drew each mark's number.
RECORD_NUMERALS = """
const pen = CanvasRenderingContext2D.prototype, { reset, fillText } = pen;
pen.reset = function () { window.numerals = {}; reset.call(this); };
pen.fillText = function (text, x, y) { numerals[text] = [x, y]; fillText.call(this, text, x, y); };
"""
PATIENCE_MS = 15_000


@pytest.fixture
def open_page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 560})
    context.add_init_script(RECORD_NUMERALS)

    def open_page(address):
        page = context.new_page()
        page.goto(address)
        expect(page.locator("#task")).not_to_be_empty(timeout=PATIENCE_MS)
        page.pick = lambda *places: [page.mouse.click(*on_screen(page, *place)) for place in places]
        page.press_keys = lambda *keys: [page.keyboard.press(key) for key in keys]
        page.shows = lambda text, where="#task": expect(page.locator(where)).to_contain_text(
            text, timeout=PATIENCE_MS
        )
        return page

    yield open_page
    context.close()


@pytest.fixture
def points(tmp_path):
    def read():
        file = tmp_path / "points-ada.csv"
        return (
            pd.read_csv(file)[["image_id", "region", "x", "y"]].to_numpy().tolist() if file.exists() else []
        )

    return read


@pytest.fixture
def agrees(tmp_path):
    """Check that a page's swatches, and the numbers beside its marks, are the file's points for its image."""

    def agrees(page, places):
        rows = pd.read_csv(tmp_path / "points-ada.csv")
        rows = rows[rows["image_id"] == page.inner_text("#name")]
        assert list(zip(rows["x"], rows["y"], strict=True)) == list(places)
        colours = [f"rgb({r}, {g}, {b})" for r, g, b in rows[["r", "g", "b"]].to_numpy()]
        swatches = page.locator(".swatches [data-key]")
        shown = swatches.evaluate_all("all => all.map(each => each.style.backgroundColor)")
        assert shown == colours + [""] * (6 - len(colours))
        numerals = page.evaluate("numerals")
        assert list(numerals) == [str(number + 1) for number in range(len(places))]
        for drawn, place in zip(numerals.values(), places, strict=True):
            assert drawn == pytest.approx(on_screen(page, *place), abs=20)

    return agrees


def test_an_outdated_tab_takes_nothing_until_its_warning_is_seen(start, open_page, agrees):
    first, second = map(open_page, [start()[1]] * 2)
    first.pick(*PLACES[:3])
    first.shows("skin point 1")
    second.pick((50, 50))
    second.shows("Not saved", "#error"), second.shows("skin point 1")
    second.pick((70, 50), (90, 50))
    second.press_keys("ArrowLeft", "Enter", "u", "s", "n")
    second.shows("read the warning", "#hint")
    agrees(second, PLACES[:3])
    second.click("#seen")
    second.pick(PLACES[3]), second.shows("skin point 2")
    agrees(second, PLACES[:4])


def test_a_suspended_server_saves_the_first_click_and_the_page_shows_it(start, open_page, agrees):
    server, address = start()
    page = open_page(address)
    page.pick(*PLACES[:4]), page.shows("skin point 2")
    server.send_signal(signal.SIGSTOP)
    page.pick(PLACES[4], (50, 50))
    page.shows("Not saved", "#error")
    page.pick((90, 50))
    server.send_signal(signal.SIGCONT)
    page.shows("skin point 3"), page.shows("0 done", "#progress")
    expect(page.locator("#error")).to_be_hidden()
    agrees(page, PLACES[:5])

    page.pick(PLACES[5]), page.shows("Enter goes on")
    agrees(page, PLACES)
    server.send_signal(signal.SIGSTOP)
    page.press_keys("Enter")
    page.shows("does not answer", "#error")
    page.pick((50, 50))
    server.send_signal(signal.SIGCONT)
    page.shows("b", "#name")
    page.pick(PLACES[0]), page.shows("lesion point 2")
    agrees(page, PLACES[:1])


def test_a_redone_point_keeps_its_number_and_undo_restores_it(start, open_page, agrees):
    page = open_page(start()[1])
    page.pick(*PLACES)
    page.press_keys("1"), page.shows("point 1 again")
    agrees(page, PLACES)
    page.pick((40, 40)), page.press_keys("2"), page.pick((80, 80))
    page.press_keys("5"), page.shows("skin point 5 again")
    agrees(page, [(40, 40), (80, 80), *PLACES[2:]])
    page.press_keys("Escape"), page.shows("Enter goes on")
    page.press_keys("3", "u", "u", "4"), page.shows("point 4 again")
    agrees(page, [(40, 40), *PLACES[1:]])
    page.press_keys("u", "u", "u"), page.shows("skin point 3 of 3")
    agrees(page, PLACES[:5])


def test_a_replaced_photograph_is_shown_before_it_is_picked_on(start, open_page, images, agrees):
    def blue():
        return pytest.approx(shown_colour(page, on_screen(page, 150, 120))[2], abs=5)

    page = open_page(start()[1])
    page.pick(PLACES[0]), page.shows("point 2")
    assert blue() == 90
    for name in ("a.png", "b.png"):
        replace_photograph(images / name)
    page.shows("was replaced", "#error"), page.shows("has changed")
    assert blue() == 200
    page.press_keys("Escape", "u"), page.shows("point 1")

    # The next image had been fetched ahead.
    page.press_keys("n"), page.shows("b", "#name")
    assert blue() == 200
    replace_photograph(images / "b.png", blue=20)
    page.pick((50, 50))
    expect(page.locator("#error")).to_be_visible()
    assert blue() == 20
    page.press_keys("Escape"), page.pick(PLACES[1]), page.shows("point 2")
    agrees(page, PLACES[1:2])
    assert pd.read_csv(images.parent / "points-ada.csv")["b"].tolist() == [20]


def test_digits_and_rules_can_be_read_in_a_small_window(start, open_page, images, agrees):
    (images / "a.png").rename(images / "a name that is too long for the side panel to hold on one line.png")
    page = open_page(start()[1])
    page.pick(*(darkest := [(2, 2), *PLACES[1:]])), page.shows("Enter goes on")
    agrees(page, darkest)
    swatch = Image.open(io.BytesIO(page.locator("[data-key='1']").screenshot())).convert("L")
    assert swatch.crop((2, 2, swatch.width - 2, swatch.height - 2)).getextrema()[1] > 200
    for text in ("aside .keys", "aside ol"):
        expect(page.locator(text)).to_be_in_viewport(ratio=1)


def test_a_suspended_server_is_noticed_and_closing_warns(start, open_page):
    server, address = start()
    page = open_page(address)
    server.send_signal(signal.SIGSTOP)
    page.pick(*PLACES[:4])
    page.shows("Not saved", "#error")
    page.press_keys("ArrowLeft")
    expect(page.locator("#error")).to_be_visible()
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_a_lost_reply_or_a_double_click_makes_one_point(start, open_page, agrees):
    page = open_page(start()[1])
    page.route("**/point", lambda route: (route.fetch(), route.abort()), times=1)
    page.pick((50, 50))
    page.shows("Not saved", "#error")
    agrees(page, [(50, 50)])
    page.press_keys("Escape")
    page.mouse.dblclick(*on_screen(page, 80, 80))
    page.pick((100, 100))
    page.shows("skin point 1")
    agrees(page, [(50, 50), (80, 80), (100, 100)])


def test_keys_do_what_they_seem_to(start, open_page, points):
    page = open_page(start()[1])
    page.pick(*PLACES)
    page.shows("Enter goes on")
    page.pick((9, 9))
    page.shows("no more points", "#hint")
    page.press_keys("2")
    page.shows("lesion point 2 again")
    page.press_keys("Tab", "Tab", "ArrowRight", "Enter")
    page.shows("Enter goes on")
    assert [point[2] for point in points()[:3]] == [20, 10, 100]
    page.press_keys("Enter", "Enter")
    page.shows("b", "#name")
    page.press_keys("Enter")
    page.shows("Move to a spot", "#hint")
    assert len(points()) == 6


def test_skipping(start, open_page, points):
    page = open_page(start()[1])
    page.press_keys("n"), page.shows("b", "#name"), page.pick((50, 50)), page.shows("point 2")
    page.press_keys("p"), page.shows("a", "#name")
    page.press_keys(*"sblur", "Enter", "u")
    page.shows("Pick lesion point 1"), page.wait_for_timeout(300), page.shows("a", "#name")
    assert points() == [["b", "lesion", 50, 50]]

    held = []
    page.route("**/images/1", lambda route: held.append(route), times=1)
    page.press_keys(*"nsunsure")
    page.wait_for_timeout(100), held[0].continue_(), page.shows("b", "#skipping")
    page.press_keys("Enter")
    page.shows("0 done, 1 skipped", "#progress"), page.shows("c", "#name")
    page.press_keys("k")
    page.shows("Skipped: unsure.")
    assert points()[0] == ["b", "lesion", 50, 50]


def test_a_restart_keeps_odd_names_and_sees_another_photograph(start, open_page, images):
    for name in ("b.png", "c<i>.png"):
        (images / name).unlink()
    shutil.move(images / "a.png", file := images / "b lesion .png")
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = str(holder.getsockname()[1])
        busy = subprocess.run(
            [*COMMAND, "label", images, "--port", port],
            cwd=images.parent,
            capture_output=True,
            text=True,
            check=False,
        )
    assert "is in use" in busy.stderr
    server, address = start("Ada", "--port", port)
    old = open_page(address)
    old.pick(*PLACES), old.shows("All images are done")
    server.kill(), server.wait()
    server, address = start("ada", "--port", port)
    open_page(address).shows("All images are done")
    old.press_keys("u"), old.shows("restarted", "#error")
    server.kill(), server.wait()
    Image.new("RGB", (240, 160), "brown").save(file)
    page = open_page(start()[1])
    page.shows("has changed"), page.shows("0 done", "#progress")
    page.press_keys("u"), page.shows("lesion point 1")


def test_a_damaged_image_can_be_skipped_and_zoom_follows_the_wheel(start, open_page, images):
    (images / "a.png").write_bytes(b"nothing")
    page = open_page(start()[1])
    page.shows("Press S to skip", "#error")
    page.press_keys(*"sx", "Enter"), page.shows("b", "#name")
    page.mouse.move(*on_screen(page, 120, 80))
    for _ in range(10):
        page.mouse.wheel(0, -2)
    page.pick((220, 80)), page.shows("point 2")
    assert 212 < pd.read_csv(images.parent / "points-ada.csv")["x"][1] < 219
