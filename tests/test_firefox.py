"""The picking page in a stock Firefox, which Playwright cannot drive."""

import shutil

import pandas as pd
import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from picking import PLACES

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("needs Firefox on PATH")
    driver = Marionette(bin=FIREFOX, headless=True, gecko_log=str(tmp_path / "gecko.log"))
    driver.start_session()
    yield driver
    driver.cleanup()


def test_picking_a_double_click_keys_and_a_stopped_server(firefox, start, tmp_path):
    def shows(text, where="task"):
        Wait(firefox, 10).until(lambda _: text in firefox.find_element(By.ID, where).text)

    def click(x, y, times=1):
        box = firefox.find_element(By.ID, "stage").rect
        scale = min(box["width"] / 240, box["height"] / 160)
        at = (
            round(box["width"] / 2 + (x + 0.5 - 120) * scale),
            round(box["height"] / 2 + (y + 0.5 - 80) * scale),
        )
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).pointer_move(*at)
        for _ in range(times):
            mouse.pointer_down().pointer_up()
        mouse.perform()

    def press(*keys):
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    server, address = start()
    firefox.navigate(address), shows("lesion point 1")
    for place in PLACES:
        click(*place, times=2)
    shows("Enter goes on"), press(Keys.ENTER, Keys.ENTER), shows("b", "name")
    press(*"sblur", Keys.ENTER), shows("1 skipped", "progress"), shows("c", "name")
    press("u"), shows("b", "name"), shows("lesion point 1")
    assert pd.read_csv(tmp_path / "points-ada.csv")[["x", "y"]].to_numpy().tolist() == list(map(list, PLACES))
    server.kill(), server.wait()
    click(50, 50), shows("Not saved", "error")
