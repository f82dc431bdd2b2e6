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
CONTRAST, GRAIN, DIRECTION, DIAGONAL, SPARSENESS, UNEVENNESS = 30, 100, 200, 150, 500, 40
"""The steps of a byte for a unit of each feature, which are also their weights."""
HALF_ALIKE = 90**2
"""The squared distance that scores 0.5."""
RESIZED, TILED = 0.06, 0.12
"""What is added to it, in those units, for each half octave, and for matching only a tile."""


def describe(pixels: Array) -> dict[str, Array]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    sizes = [grey]
    for size in range(1, SIZES):
        is_tiny = sizes[-1].size < PATCH**2
        factor, source = (0.5, sizes[-2]) if size > 1 else (0.5**0.5, grey)
        sizes.append(sizes[-1] if is_tiny else resized(source, factor))
    grids = [_patch_statistics(size) for size in sizes]
    down, across = ([_third(n, at) for at in range(TILES)] for n in grids[0].shape[:2])
    tiles = [grids[0][lines, columns] for lines in down for columns in across]
    features = [_features(part.reshape(-1, *part.shape[2:])) for part in (*grids, *tiles)]
    return {"texture": np.rint(features).clip(-127, 127)}


def _third(count: int, at: int) -> slice:
    return slice(at * count // TILES, -(-(at + 1) * count // TILES))


def _patch_statistics(grey: Array) -> Array:
    """(lines, columns, levels, 7): brightness, five mean magnitudes, and the mean root of one."""
    grey = grey[:, : MAX_PIXELS // PATCH][: MAX_PIXELS // PATCH]  # A thread would swell 64-fold.
    grey = np.pad(grey, [(0, max(0, PATCH - side)) for side in grey.shape], "symmetric")
    ys, xs = (np.linspace(0, n - PATCH, round(n / PATCH), dtype=int) for n in grey.shape)
    patches = sliding_window_view(grey, (PATCH, PATCH))[np.ix_(ys, xs)].reshape(-1, PATCH, PATCH)
    levels = [
        _band_means(bands) / 2**level
        for level, bands in enumerate(pyramid(patches.astype(np.float32), TEXTURE_WAVELET), 1)
    ]
    for level, means in enumerate(levels, 1):
        means[:, -1] *= 2 ** (level / 2)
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
    """Ratios all, so that exposure cancels."""
    low, flat, upright, rising, falling, diagonal, root = patches.mean(axis=0).T
    energy = flat + upright + FAINTEST
    each = patches[..., 1] + patches[..., 2] + FAINTEST
    logs = np.log(energy)
    features = [
        CONTRAST * (logs - np.log(low + 8) + 2.5),
        GRAIN * (logs - logs.mean()),
        DIRECTION * (flat - upright) / energy,
        DIRECTION * (rising - falling) / (rising + falling + FAINTEST),
        DIAGONAL * np.log((diagonal + FAINTEST / 4) / energy * 4),
        SPARSENESS * ((root**2 + FAINTEST) / energy - 0.8),
        UNEVENNESS * each.std(axis=0) / energy,
    ]
    return np.concatenate([*features, np.zeros(4)])


def likeness(example: Array, textures: Array) -> Array:
    """Of one picture's "texture" field to each of n: 1 for the same, and towards 0."""
    octaves = np.array([*range(SIZES), *[0] * TILES**2])
    costs = RESIZED * (np.arange(SIZES)[:, None] + octaves) + TILED * (
        np.arange(len(octaves)) >= SIZES
    )
    least = _least_distances(
        example[:SIZES], textures, np.rint(costs * HALF_ALIKE).astype(np.int32)
    )
    return np.asarray(0.5 ** (least / HALF_ALIKE))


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
