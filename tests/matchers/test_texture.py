import cv2
import numpy as np
import pytest
import skimage.data

from artiste_sw.matchers import texture


def described(grey):
    return texture.describe(np.dstack([np.uint8(grey)] * 3))["texture"]


def scores(example, pictures):
    return texture.likeness(described(example), np.array([described(each) for each in pictures]))


def stripes(degrees, period=10):
    y, x = np.indices((256, 256))
    along = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    return 128 + 60 * np.sin(along * 2 * np.pi / period)


@pytest.fixture(scope="module")
def surfaces():
    return [skimage.data.brick(), skimage.data.grass(), skimage.data.gravel(), skimage.data.moon()]


def test_one_half_finds_the_other_in_dimmer_light(surfaces):
    for at, surface in enumerate(surfaces[:3]):
        found = scores(surface[256:] * 0.5, [each[:256] for each in surfaces])
        assert found.argmax() == at
        assert found[at] > 0.6


def test_directions_and_both_slants_differ():
    all_ways = [stripes(degrees) for degrees in (0, 45, 90, 135)]
    for at, example in enumerate(all_ways):
        found = scores(example, all_ways)
        assert found[at] == 1
        assert np.delete(found, at).max() < 0.1


def test_another_magnification_is_found_and_costs_a_little(surfaces):
    small = cv2.resize(surfaces[2], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert scores(small, surfaces)[2] == pytest.approx(0.79, abs=0.03)
    assert scores(surfaces[2], [small])[0] == pytest.approx(0.79, abs=0.03)


def test_a_texture_is_found_in_a_corner(surfaces):
    brick, grass, *_ = surfaces
    patched = brick.copy()
    patched[:200, :200] = grass[:200, :200]
    found = scores(grass[300:, 300:], [patched, brick])
    assert found[0] > 0.5 > 0.1 > found[1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 90), (1, 200_000), (200_000, 1)])
def test_a_flat_picture_of_any_shape_is_like_a_flat_one(shape):
    found = scores(np.full(shape, 90), [np.full((99, 99), 100), skimage.data.grass()])
    assert found[0] > 0.9 > 0.05 > found[1]
