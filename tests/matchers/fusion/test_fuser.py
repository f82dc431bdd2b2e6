import numpy as np
import pytest

from artiste_sw.matchers.fusion.fuser import Scaling


def test_scaling_maps_the_training_range_to_0_and_1_and_clips_the_rest():
    scaling = Scaling.of(np.array([[-2.0, 10, 7], [2, 30, 7]]))
    scaled = scaling(np.array([[-2.0, 30, 7], [1, 99, 8], [-9, 15, 6]]))
    assert scaled == pytest.approx(np.array([[0, 1, 0], [0.75, 1, 0], [0, 0.25, 0]]))
