import numpy as np
import pytest

from artiste_sw.matchers.fusion import levels


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 2), (300, 400)])
@pytest.mark.parametrize("tones", [1, 256])
def test_any_shape_is_described_blank_or_not(shape, tones):
    pixels = np.random.default_rng(0).integers(tones, size=(*shape, 3), dtype=np.uint8)
    features = levels.local_features(pixels)
    assert [rows.shape[1] for rows in features.values()] == [9, 80, 128, 64, 59]
    assert len(features["colour"]) == len(features["gabor"]) == pytest.approx(192, abs=4)
    assert all(np.isfinite(rows).all() for rows in features.values())


def test_the_concept_is_the_mean_word_of_the_objects_found(painting):
    features = levels.local_features(np.dstack([painting(seed) for seed in range(3)]))
    words = np.array([[1.0, 0], [0, 1], [9, 9]])
    lexicon = levels.learn_lexicon([features], words, np.random.default_rng(0))
    found = np.array([0.9, 0.3, 0])
    *_, objects, concept = levels.level_vectors(features | {"objects": found}, lexicon)
    assert objects == pytest.approx(found)
    assert concept == pytest.approx([0.75, 0.25])
