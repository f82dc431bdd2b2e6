"""The bins of the histogram: the perceptual space, cut by lightness, chroma and hue."""

from functools import cache

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.colour import space

LEVELS = 6
RADII = [0.07, 0.2, 0.33]
"""Where the rings around the grey axis begin."""
HUES = np.array([1, 6, 10, 12])
"""How many sectors the axis and each ring have."""
COUNT = 157


@cache
def of_lattice() -> Array:
    """The cell of each colour of the lattice. Those that sRGB does not reach have no number."""
    light, a, b = space.lattice_points().astype(np.float64).T
    level = np.clip(light * LEVELS, 0, LEVELS - 1).astype(int)
    ring = np.digitize(np.hypot(a, b), RADII)
    sector = (np.arctan2(b, a) / (2 * np.pi) % 1 * HUES[ring]).astype(int) % HUES[ring]
    place = level * HUES.sum() + np.cumsum([0, *HUES])[ring] + sector
    return np.asarray(np.unique(place, return_inverse=True)[1], np.uint8)


@cache
def centres() -> Array:
    return means(of_lattice(), space.lattice_points())


def means(cells: Array, values: Array) -> Array:
    """The mean of the (n, 3) values in each cell."""
    sums = np.stack([np.bincount(cells, column, COUNT) for column in values.T], axis=1)
    return np.asarray(sums / np.bincount(cells, minlength=COUNT).clip(1)[:, None], np.float32)
