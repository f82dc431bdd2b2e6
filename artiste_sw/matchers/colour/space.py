"""The perceptual space: Oklab, with lightness spaced as CIELAB's and chroma compressed.

Paint under varnish is far duller than a screen's colours. Compressing chroma brings a dull blue
nearer to a vivid one than to grey, and leaves hue as the thing that counts most.
"""

from functools import cache

import cv2
import numpy as np

from artiste_sw.matchers.arrays import Array

_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ],
    np.float32,
)
_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ],
    np.float32,
)
_LEVELS = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
FLARE = 0.004
"""Stray light, as in any gallery: it hides the hue of what is all but black."""
VIVID, HALF_VIVID = 0.62, 0.09
"""The radius that chroma tends to, and the Oklab chroma that reaches half of it."""


def oklab(rgb: Array) -> Array:
    """From (…, 3) sRGB bytes. Lightness runs from 0 for black to 1 for white."""
    lab = np.cbrt((_LINEAR[rgb] * (1 - FLARE) + FLARE) @ _TO_CONES.T) @ _TO_OKLAB.T
    black = FLARE ** (1 / 3)
    lab[..., 0] = (lab[..., 0] - black) / (1 - black)
    return np.asarray(lab, np.float32)


def points(rgb: Array) -> Array:
    """From (…, 3) sRGB bytes to the space in which colours are compared."""
    lab = oklab(rgb)
    lab[..., 1:] *= VIVID / (HALF_VIVID + np.hypot(lab[..., 1:2], lab[..., 2:]))
    return lab


def squared_distances(these: Array, those: Array) -> Array:
    return np.asarray(sum((these[:, None, axis] - those[:, axis]) ** 2 for axis in range(3)))


def codes(rgb: Array) -> Array:
    """Each colour's nearest in `lattice()`, so that any function of a colour can be a table."""
    red, green, blue = np.moveaxis((rgb.astype(np.uint16) * 31 + 127) // 255, -1, 0)
    return np.asarray(red << 10 | green << 5 | blue)


@cache
def lattice() -> Array:
    """32,768 colours as sRGB bytes."""
    return np.asarray(np.rint(np.indices((32,) * 3).reshape(3, -1).T * 255 / 31), np.uint8)


@cache
def lattice_points() -> Array:
    return points(lattice())


def thumbnail(rgb: Array, side: int) -> Array:
    return cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
