import numpy as np
import pytest

from artiste_sw.matchers.fusion import segments


def test_j_is_the_scatter_between_classes_over_that_within():
    classes = np.random.default_rng(0).integers(3, size=(9, 9))
    places = [np.argwhere(classes == each) for each in range(3)]
    total = ((np.vstack(places) - 4) ** 2).sum()
    within = sum(((each - each.mean(axis=0)) ** 2).sum() for each in places)
    assert segments.j_image(classes)[4, 4] == pytest.approx((total - within) / within)


def test_a_texture_is_one_region_and_its_neighbour_another():
    pixels = np.full((96, 128, 3), (40, 160, 60), np.uint8)
    checks = np.indices((24, 16)).sum(axis=0).repeat(4, axis=0).repeat(4, axis=1) % 2
    pixels[:, :64] = np.array([(200, 30, 30), (20, 20, 220)])[checks]
    regions = segments.segment(pixels)
    assert regions.max() == 1
    assert (regions[:, :58] == regions[0, 0]).all()
    assert (regions[:, 70:] != regions[0, 0]).all()


def test_a_noisy_ground_is_one_region():
    pixels = np.random.default_rng(0).normal(120, 2, (96, 128, 3)).astype(np.uint8)
    assert not segments.segment(pixels).any()
