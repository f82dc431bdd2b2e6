import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artiste_sw.matchers.keypoints import hamming


def codes(rng, count):
    return rng.integers(2**64, size=(4, count), dtype=np.uint64)


def distances(ours, theirs):
    return np.bitwise_count(ours[:, :, None] ^ theirs[:, None, :]).sum(axis=0)


@given(st.integers(0, 999), st.integers(1, 200))
def test_nearest_is_exact(seed, count):
    rng = np.random.default_rng(seed)
    ours, theirs = codes(rng, 5), codes(rng, count)
    found, apart = hamming.nearest(ours, theirs)
    assert found.tolist() == distances(ours, theirs).argmin(axis=1).tolist()
    assert apart.tolist() == distances(ours, theirs).min(axis=1).tolist()


@pytest.mark.parametrize("words", [2, 4])
def test_lists_give_the_nearest_wanted_codes_within_their_spans(words):
    rng = np.random.default_rng(0)
    ours, theirs = codes(rng, 3), codes(rng, 500)
    owners, wanted = (np.arange(500) % 2).astype(np.uint16), np.array([True, False])
    spans = np.tile(np.array([[10, 200], [300, 305]]), (3, 1, 1))
    theirs, bounds = theirs[:words].copy(), np.full(3, hamming.FAR)
    found, apart = hamming.nearest_in_lists(ours, theirs, spans, 4, bounds, owners, wanted)
    allowed = [*range(10, 200, 2), 300, 302, 304]
    assert apart.tolist() == np.sort(distances(ours[:words], theirs)[:, allowed])[:, :4].tolist()
    assert set(found.ravel()) <= set(allowed)
    _, bounded = hamming.nearest_in_lists(
        ours, theirs, spans, 4, apart[:, 2].copy(), owners, wanted
    )
    assert bounded.tolist() == np.where(apart < apart[:, 2:3], apart, hamming.FAR).tolist()
