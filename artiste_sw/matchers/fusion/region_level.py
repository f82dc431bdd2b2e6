"""The region level: the hues and the local binary patterns of each segment."""

import cv2
import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.fusion.segments import tally

HUES = 64
_AROUND = (0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)
_CHANGES = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() for code in range(256)])
_PATTERN = np.where(_CHANGES <= 2, np.cumsum(_CHANGES <= 2), 0)
"""A bin for each of the 58 uniform patterns, and bin 0 for all the others."""


def hues(pixels: Array, regions: Array) -> Array:
    """For each region, the root of its hue histogram. Greys have no hue, and count for little."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL))
    counts = tally(regions, hue // (256 // HUES), HUES, saturation / 255)
    smooth = 2 * counts + np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)
    return np.asarray(np.sqrt(smooth / (4 * np.bincount(regions.ravel())[:, None])))


def binary_patterns(grey: Array, regions: Array) -> Array:
    """For each region, the root of its histogram of uniform 8-neighbour patterns."""
    padded, (height, width) = np.pad(grey, 1, mode="edge"), grey.shape
    codes: Array = np.zeros(grey.shape, np.uint8)
    for y, x in _AROUND:
        codes = codes << 1 | (padded[y : y + height, x : x + width] >= grey)
    counts = tally(regions, _PATTERN[codes], _PATTERN.max() + 1)
    return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True)))
