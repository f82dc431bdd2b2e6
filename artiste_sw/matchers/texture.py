"""Texture, as statistics of the pyramid wavelet transform's bands.

A picture is described whole at four sizes, half an octave apart, and at the largest in nine tiles
as well. So an example finds its texture at another magnification, and in one part of a picture.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from artiste_sw.matchers.arrays import Array, kernel, resized
from artiste_sw.matchers.paper.multiscale import PATCH
from artiste_sw.matchers.paper.wavelets import TEXTURE_WAVELET, pyramid

MAX_PIXELS = 512 * 512
SIZES, TILES, FEATURES = 4, 3, 32
FIELDS = [("texture", "i1", (SIZES + TILES**2, FEATURES))]

FAINTEST = 0.25
"""In grey levels: detail below this is rounding."""
LEVEL_WEIGHTS = np.array([1.2, 1.05, 0.85, 0.6])
"""Coarse levels have fewer coefficients, and tell more of the subject than of the surface."""
HALF_ALIKE = 65**2
"""The squared distance that scores 0.5."""
_HALF_OCTAVES = np.array([*range(SIZES), *[0] * TILES**2])
_IS_TILE = np.arange(SIZES + TILES**2) >= SIZES
COSTS = (700 * (_HALF_OCTAVES[:SIZES, None] + _HALF_OCTAVES) + 500 * _IS_TILE).astype(np.int32)
"""Added to it, for each size of the example and each part of the picture."""


def describe(pixels: Array) -> dict[str, Array]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    sizes = [grey, resized(grey, 0.5**0.5)]
    sizes += [resized(size, 0.5) for size in sizes]
    grids = [_patch_statistics(size) for size in sizes]
    down, across = ([_third(n, at) for at in range(TILES)] for n in grids[0].shape[:2])
    tiles = [grids[0][lines, columns] for lines in down for columns in across]
    features = [_features(part.reshape(-1, *part.shape[2:])) for part in (*grids, *tiles)]
    return {"texture": np.rint(features).clip(-127, 127).astype(np.int8)}


def _third(count: int, at: int) -> slice:
    return slice(at * count // TILES, -(-(at + 1) * count // TILES))


def _patch_statistics(grey: Array) -> Array:
    """(lines, columns, levels, 7): brightness, five mean magnitudes, and the mean root of one."""
    grey = grey[:, : MAX_PIXELS // PATCH][: MAX_PIXELS // PATCH]  # A thread would swell 64-fold.
    grey = np.pad(grey, [(0, max(0, PATCH - side)) for side in grey.shape], "symmetric")
    ys, xs = (np.linspace(0, n - PATCH, round(n / PATCH), dtype=int) for n in grey.shape)
    patches = sliding_window_view(grey, (PATCH, PATCH))[np.ix_(ys, xs)].reshape(-1, PATCH, PATCH)
    levels = [
        _band_means(bands) / [*[2**level] * 6, 2 ** (level / 2)]  # Back to grey levels.
        for level, bands in enumerate(pyramid(patches.astype(np.float32), TEXTURE_WAVELET), 1)
    ]
    return np.stack(levels, axis=1).reshape(len(ys), len(xs), len(levels), -1)


@kernel
def _band_means(bands: Array) -> Array:
    """The sum and the difference of two bands tell one slant from the other, which none does."""
    means = np.empty((len(bands), 7), np.float32)
    half = bands.shape[1] // 2
    for patch in range(len(bands)):
        low = flat = upright = rising = falling = diagonal = root = np.float32(0)
        for y in range(half):
            even, odd = bands[patch, 2 * y], bands[patch, 2 * y + 1]
            for x in range(half):
                horizontal, vertical = odd[2 * x], even[2 * x + 1]
                low += even[2 * x]
                flat += abs(horizontal)
                upright += abs(vertical)
                rising += abs(horizontal + vertical)
                falling += abs(horizontal - vertical)
                diagonal += abs(odd[2 * x + 1])
                root += np.sqrt(abs(horizontal) + abs(vertical))
        means[patch] = low, flat, upright, rising, falling, diagonal, root
    return means / np.float32(half * half)


def _features(patches: Array) -> Array:
    """Eight for each level, all ratios, so that exposure cancels. The factors are their weights."""
    low, flat, upright, rising, falling, diagonal, root = patches.mean(axis=0).T
    energy = flat + upright + FAINTEST
    logs = np.log(energy)
    contrast = logs - np.log(low + 8) + 2.5
    grain = logs - logs.mean()
    direction = (flat - upright) / energy
    slant = (rising - falling) / (rising + falling + FAINTEST)
    speckle = np.log((4 * diagonal + FAINTEST) / energy)
    density = (root**2 + FAINTEST) / energy - 0.8
    unevenness = (patches[..., 1] + patches[..., 2]).std(axis=0) / energy - 0.5
    swirl = (patches[..., 1] - patches[..., 2]).std(axis=0) / energy
    features = [contrast, grain, direction, slant, speckle, density, unevenness, swirl]
    weights = np.outer([40, 200, 140, 250, 150, 420, 85, 120], LEVEL_WEIGHTS)
    return np.asarray(features * weights).ravel()


def likeness(example: Array, textures: Array) -> Array:
    """Of one picture's "texture" field to each of n: 1 for the same, and towards 0."""
    return np.asarray(0.5 ** (_least_distances(example[:SIZES], textures, COSTS) / HALF_ALIKE))


@kernel
def _least_distances(views: Array, textures: Array, costs: Array) -> Array:
    least = np.empty(len(textures), np.int32)
    for picture in range(len(textures)):
        best = np.int32(2**30)
        for part in range(textures.shape[1]):
            for view in range(len(views)):
                total = costs[view, part]
                for at in range(textures.shape[2]):
                    gap = np.int32(textures[picture, part, at]) - np.int32(views[view, at])
                    total = np.int32(total + gap * gap)
                best = min(best, total)
        least[picture] = best
    return least
