"""What is measured in a picture at each level, and how that becomes vectors."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.fusion import pixel_level, region_level, words
from artiste_sw.matchers.fusion.segments import segment

Features = Mapping[str, Array]
"""The `local_features`, and under "objects" each detector's confidence from 0 to 1."""

LEVELS = "pixel", "region", "object", "concept"
PIXEL_KINDS, REGION_KINDS = ("colour", "gabor", "sift"), ("hue", "lbp")
LOCAL_KINDS = *PIXEL_KINDS, *REGION_KINDS


def local_features(pixels: Array) -> dict[str, Array]:
    """For HxWx3 RGB of any size: of each kind, a row for each block, point or region."""
    pixels = pixel_level.in_whole_blocks(pixels)
    grey, regions = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), segment(pixels)
    found = {
        "colour": pixel_level.colour_moments(pixels),
        "gabor": pixel_level.gabor_energies(grey),
        "sift": pixel_level.sift(grey),
        "hue": region_level.hues(pixels, regions),
        "lbp": region_level.binary_patterns(grey, regions),
    }
    return {kind: np.ascontiguousarray(rows, np.float16) for kind, rows in found.items()}


def learn_lexicon(
    sample: Sequence[Features], word_vectors: Array, rng: np.random.Generator
) -> dict[str, Array]:
    """A vocabulary for each local kind, and a word vector for each object."""
    pooled = ((kind, np.vstack([each[kind] for each in sample])) for kind in LOCAL_KINDS)
    lexicon = {kind: words.centres(rows, words.WORDS, rng) for kind, rows in pooled}
    return lexicon | {"concept": word_vectors}


def level_vectors(features: Features, lexicon: Mapping[str, Array]) -> list[Array]:
    """One for each of the `LEVELS`."""
    pixel, region = (
        np.concatenate([words.bag(features[kind], lexicon[kind]) for kind in kinds])
        for kinds in (PIXEL_KINDS, REGION_KINDS)
    )
    objects = features["objects"].astype(np.float32)
    return [pixel, region, objects, objects @ lexicon["concept"] / max(objects.sum(), 1e-6)]
