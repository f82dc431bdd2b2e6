import numpy as np
import pytest

from artiste_sw.matchers.fusion import region_level


def test_each_region_has_its_own_hue_and_grey_has_none():
    pixels = np.array([[(255, 0, 0), (0, 0, 255), (90, 90, 90)]], np.uint8)
    red, blue, grey = region_level.hues(pixels, np.array([[0, 1, 2]])) ** 2
    assert red[[63, 0, 1]] == pytest.approx([0.25, 0.5, 0.25])
    assert blue.argmax() == 64 * 2 // 3
    assert not grey.any()


def test_patterns_ignore_brightness_and_tell_directions_apart():
    ramp, whole = np.tile(np.arange(50, dtype=np.uint8), (50, 1)), np.zeros((50, 50), int)
    (across,), (brighter,), (down,) = (
        region_level.binary_patterns(grey, whole) for grey in (ramp, 3 * ramp + 40, ramp.T)
    )
    assert across.shape == (59,)
    assert across.tolist() == brighter.tolist()
    assert across @ down == pytest.approx(1 / 50)
