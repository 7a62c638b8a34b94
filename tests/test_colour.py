import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2lab

from ddicoco_bench.colour import (
    ciede2000,
    contrast_groups,
    delta_e,
    mean_colour,
    released_contrast,
    wcag_contrast,
)

colours = st.lists(st.integers(0, 255), min_size=3, max_size=3)


@pytest.mark.parametrize(
    ("colour", "ratio"), [((0, 0, 0), 21), ((118, 118, 118), 4.54), ((255, 0, 0), 4.0), ((0, 0, 255), 8.59)]
)
def test_wcag_gives_the_well_known_ratios_against_white(colour, ratio):
    assert wcag_contrast(colour, (255, 255, 255)) == pytest.approx(ratio, abs=0.005)


@given(colours, colours)
def test_wcag_is_symmetric_and_bounded(first, second):
    assert wcag_contrast(first, second) == wcag_contrast(second, first)
    assert 1 <= wcag_contrast(first, second) <= 21 + 1e-9


def test_the_cut_itself_is_low_and_no_value_has_no_group():
    assert contrast_groups([1.5, 1.51, np.nan], 1.5).tolist() == ["low", "high", ""]


def test_every_released_score_recomputes_from_the_sampled_colours(workbook):
    sheet = pd.read_excel(workbook, engine="openpyxl")
    lesion, skin = (
        np.stack([sheet[[f"{channel}{point}_{region}" for channel in "RGB"]] for point in "123"], axis=1)
        for region in ("fgd", "bgd")
    )
    assert len(sheet) == 656
    np.testing.assert_allclose(
        released_contrast(mean_colour(lesion), mean_colour(skin)), sheet["contrast"], rtol=1e-12
    )
    for i, j in np.ndindex(3, 3):
        np.testing.assert_allclose(
            released_contrast(lesion[:, i], skin[:, j]), sheet[f"contrast_{i + 1}{j + 1}"], rtol=1e-12
        )


def test_delta_e_equals_scikit_images():
    first, second = np.random.default_rng(0).integers(256, size=(2, 2000, 3))
    first[:50] = first[:50, :1]  # Greys have no hue.
    expected = deltaE_ciede2000(rgb2lab(first / 255), rgb2lab(second / 255))
    np.testing.assert_allclose(ciede2000(rgb2lab(first / 255), rgb2lab(second / 255)), expected, atol=1e-9)
    np.testing.assert_allclose(delta_e(first[50:], second[50:]), expected[50:], atol=0.03)
