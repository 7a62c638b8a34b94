"""The labelling page, from the command through Chromium to the points file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from picking import PLACES, on_screen, shown_colour
from playwright.sync_api import expect

from ddicoco_bench import InputError, agreement, measure_contrast
from ddicoco_bench.contrast.images import list_images
from ddicoco_bench.contrast.points import COLUMNS, Label, Point, points_table, read_labels
from ddicoco_bench.files.reading import parse_table
from ddicoco_bench.files.writing import csv_text
from ddicoco_bench.picking import store
from ddicoco_bench.picking.server import create_app
from ddicoco_bench.picking.session import Session
from ddicoco_bench.picking.store import PointsStore


def test_the_whole_flow_survives_a_kill(browser, start, images, tmp_path):
    server, address = start()
    page, requested = browser.new_page(device_scale_factor=2), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    task = page.locator("#task")
    expect(task).to_have_text("Pick lesion point 1 of 3")
    page.mouse.click(*on_screen(page, 1, 1))
    page.keyboard.press("u")
    for place in PLACES:
        page.mouse.click(*on_screen(page, *place))
    expect(task).to_have_text("Saved. Enter goes on.")
    live = page.inner_text("#contrast")
    page.keyboard.press("Enter")

    # The second image is stored on its side. Zoomed and panned, a click picks the pixel that is shown.
    expect(page.locator("#name")).to_have_text("b")
    page.mouse.move(*on_screen(page, 150, 40))
    for _ in range(6):
        page.mouse.wheel(0, -200)
    page.mouse.down(), page.mouse.move(300, 300, steps=3), page.mouse.up()
    seen = shown_colour(page, [700, 500])
    page.mouse.click(700, 500)
    for key in ("ArrowRight", "ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(task).to_have_text("Pick lesion point 3 of 3")
    server.kill(), server.wait()
    page.mouse.click(600, 400)
    expect(page.locator("#error")).to_contain_text("Not saved")
    assert all(url.startswith((address, "data:")) for url in requested)

    points = pd.read_csv(file := tmp_path / "points-ada.csv")
    assert points[["x", "y"]].to_numpy().tolist()[:6] == [list(place) for place in PLACES]
    assert np.array_equal(points[["r", "g"]], points[["x", "y"]])
    assert points[["r", "g", "b"]].iloc[6].tolist() == pytest.approx(seen, abs=2)
    assert 160 < points["x"][6] < 190
    assert points[["x", "y"]].diff().iloc[7].tolist() == [2, -1]
    assert f"{measure_contrast(images, points=file)['contrast'][0]:.2f}" == live

    page.goto(start()[1])
    expect(task).to_have_text("Pick lesion point 3 of 3")
    page.keyboard.press("s")
    page.fill("#reason", "=blurred, sunspots")
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("c<i>")
    expect(page.locator("#progress")).to_contain_text("1 done, 1 skipped")
    assert measure_contrast(images, points=file)["reason"][1] == "skipped: =blurred, sunspots"
    assert "Another `label` command" in start()[0].stderr.read()
    page.goto(start("Bo")[1])
    expect(page.locator("#progress")).to_contain_text("0 done")


@pytest.fixture
def session(images, tmp_path):
    return Session(list_images(images), PointsStore(tmp_path / "points.csv", "Ada"))


def add_point(session, index, x, y):
    session.add_point(index, session.state(index)["version"], x, y)


def test_the_server_answers_only_its_own_page(session):
    client, own = create_app(session, "secret").test_client(), {"Origin": "http://localhost"}
    assert client.get("/secret/images/0/picture").mimetype == "image/jpeg"
    assert client.get("/secret/images/0/picture", headers={"Host": "localhost.example"}).status_code == 403
    for path in (
        "/images/0/picture",
        "/guess/images/0/picture",
        "/secret/images/3/picture",
        "/secret/static/../server.py",
    ):
        assert client.get(path).status_code == 404
    for headers, body, status in (
        ({}, {"x": 1, "y": 1}, 403),
        ({"Origin": "http://localhost:1"}, {"x": 1, "y": 1}, 403),
        (own, {"x": 240, "y": 1, "seen": session.state(0)["version"]}, 400),
        (own, {"x": 1, "y": 1, "seen": "another"}, 409),
        (own, {"x": "1"}, 400),
    ):
        assert client.post("/secret/images/0/point", json=body, headers=headers).status_code == status
    assert session.state(0)["points"] == []


def test_a_point_that_cannot_be_saved_is_not_shown(session, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left")

    monkeypatch.setattr(store, "write_file", full_disk)
    with pytest.raises(OSError, match="No space"):
        add_point(session, 0, 1, 1)
    assert session.state(0)["points"] == []


def test_going_back_to_earlier_images_keeps_every_point(session, images):
    for step, index in enumerate([0, 0, 1, 2, 0, 1, 1, 2]):
        add_point(session, index, step, 0)
    session.undo(0, session.state(0)["version"])
    resumed = Session(list_images(images), PointsStore(images.parent / "points.csv", "Ada"))
    assert [[point["x"] for point in resumed.state(index)["points"]] for index in range(3)] == [
        [0, 1],
        [2, 5, 6],
        [3, 7],
    ]


def test_another_labellers_file_is_never_taken_over(session, images):
    add_point(session, 0, 1, 1)
    with pytest.raises(InputError, match="the work of 'Ada'"):
        PointsStore(images.parent / "points.csv", "Bo")


def test_an_edit_to_the_file_is_kept_or_refused(session, tmp_path):
    add_point(session, 0, 1, 1), add_point(session, 1, 2, 2)
    file = tmp_path / "points.csv"
    pd.read_csv(file)[1:].to_csv(file, index=False)
    add_point(session, 1, 3, 3)
    assert pd.read_csv(file)["x"].tolist() == [2, 3]
    pd.read_csv(file).assign(note="mine").to_csv(file, index=False)
    with pytest.raises(InputError, match="other columns"):
        add_point(session, 1, 4, 4)
    assert "mine" in file.read_text()


def test_agreement_reads_points_files():
    def labelled(shift):
        regions = ["lesion"] * 3 + ["skin"] * 3
        labels = {
            f"i{n}": Label(
                tuple(Point(r, 0, 0, (200 if r == "skin" else 20 * n + shift,) * 3) for r in regions)
            )
            for n in range(8)
        }
        return points_table(labels, "Ada")

    result = agreement(labelled(0), labelled(2))
    assert (result.n, result.kappa.value) == (8, 1)
    assert result.bias.value > 0


points = st.builds(
    Point,
    st.sampled_from(["lesion", "skin"]),
    st.integers(0, 9999),
    st.integers(0, 9999),
    st.tuples(*[st.integers(0, 255)] * 3),
)
words = st.text("aé=@,;\"'0", min_size=1, max_size=8)


@given(
    st.dictionaries(
        words,
        st.builds(Label, st.lists(points, min_size=1, max_size=3).map(tuple), st.none() | words),
        min_size=1,
    ),
    words,
)
def test_points_round_trip(labels, labeller):
    text = csv_text(points_table(labels, labeller))
    assert read_labels(parse_table("p", text.encode(), COLUMNS)) == (labels, labeller)
