"""The picking page, as a hurried labeller uses it and with a server that fails."""

import shutil
import signal
import socket
import subprocess

import pandas as pd
import pytest
from drawing import COMMAND
from picking import PLACES, on_screen
from PIL import Image
from playwright.sync_api import expect


@pytest.fixture
def open_page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 560})

    def open_page(address):
        page = context.new_page()
        page.goto(address)
        expect(page.locator("#task")).not_to_be_empty()
        page.pick = lambda *places: [page.mouse.click(*on_screen(page, *place)) for place in places]
        page.press_keys = lambda *keys: [page.keyboard.press(key) for key in keys]
        page.shows = lambda text, where="#task": expect(page.locator(where)).to_contain_text(text)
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


def test_a_second_tab_is_refused_and_catches_up(start, open_page, points):
    first, second = map(open_page, [start()[1]] * 2)
    first.pick(*PLACES[:3])
    first.shows("skin point 1")
    second.pick((50, 50))
    second.shows("Not saved", "#error"), second.shows("skin point 1")
    assert len(points()) == 3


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


def test_a_lost_reply_or_a_double_click_makes_one_point(start, open_page, points):
    page = open_page(start()[1])
    page.route("**/point", lambda route: (route.fetch(), route.abort()), times=1)
    page.pick((50, 50))
    page.shows("Not saved", "#error")
    page.pick((60, 50))
    page.shows("lesion point 2")
    page.mouse.dblclick(*on_screen(page, 80, 80))
    page.pick((100, 100))
    page.shows("skin point 1")
    assert [point[2] for point in points()] == [50, 80, 100]


def test_keys_do_what_they_seem_to(start, open_page, points):
    page = open_page(start()[1])
    page.pick(*PLACES)
    page.shows("Enter goes on")
    page.pick((9, 9))
    page.shows("no more points", "#hint")
    page.press_keys("2")
    page.shows("lesion point 3")
    page.press_keys("Tab", "Tab", "ArrowRight", "Enter")
    page.shows("Enter goes on")
    assert [point[1:3] for point in points()[:2]] == [["lesion", 20], ["lesion", 100]]
    page.press_keys("Enter", "Enter")
    page.shows("b", "#name")
    page.press_keys("Enter")
    page.shows("Move to a spot", "#hint")
    assert len(points()) == 6
    box = page.locator("aside .keys").bounding_box()
    assert box["y"] + box["height"] <= 560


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
    server, address = start("Ada", "--port", port)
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
