"""A picture's lines and colours as coarse maps, and those as their low spatial frequencies.

Keeping only low frequencies blurs the maps, which forgives a shaky hand, and makes the likeness of
two layouts a short dot product.
"""

import cv2
import numpy as np

from artiste_sw.matchers.arrays import Array, blurred, resized
from artiste_sw.matchers.colour import space

SIDE = 192
"""Edges are found in a picture of this many pixels squared."""
GRID = 32
CHROMA = np.array([1, 1.5, 1.5], np.float32)
"""An edge between two hues is drawn even if they are as light as each other."""
USUAL_COLOUR = np.array([0.42, 0.02, 0.10], np.float32)
"""Colours are mapped as departures from this, a painting's grey brown."""

WAVES = 12
_FREQUENCY = np.hypot(*np.indices((WAVES, WAVES)))


def _weights(channels: list[tuple[float, float]], common: float, fine: float) -> Array:
    """For channels of a weight and a highest frequency. All pictures have the lowest in common."""
    band = (
        (_FREQUENCY + 0.5) / np.hypot(_FREQUENCY, common) * np.exp(-((_FREQUENCY / fine) ** 2) / 2)
    )
    return np.array([band * weight * (top > _FREQUENCY) for weight, top in channels], np.float32)


LINE_WEIGHTS = _weights([(0.6, 10), (1, 11), (1, 11), (0.8, 7), (0.8, 7)], common=3, fine=9)
LINE_WEIGHTS[0, 0, 0] = 0  # How much is drawn says nothing.
COLOUR_WEIGHTS = _weights([(1, 7), (1, 6), (1, 6)], common=2, fine=9)
FIELDS = [
    ("lines", "i1", np.count_nonzero(LINE_WEIGHTS)),
    ("colours", "i1", np.count_nonzero(COLOUR_WEIGHTS)),
    ("aspect", "<f4", ()),
]
LENGTH = 400
"""Of a stored vector. Sums of products of such whole numbers are exact in float32."""


def describe(pixels: Array) -> dict[str, Array]:
    """The FIELDS of an RGB picture."""
    small, whole = at_working_size(pixels), np.array([[0.0, 0, 1, 1]])
    colours = np.moveaxis(space.points(space.thumbnail(small, GRID)) - USUAL_COLOUR, -1, 0)
    return {
        "lines": _stored(spectra(line_maps(small, GRID, contrast=1), whole, LINE_WEIGHTS)[0]),
        "colours": _stored(spectra(colours, whole, COLOUR_WEIGHTS)[0]),
        "aspect": np.array(pixels.shape[1] / pixels.shape[0]),
    }


def _stored(vector: Array) -> Array:
    """As bytes that use their range. The score divides by the length."""
    return np.asarray(np.rint(vector * 127 / max(np.abs(vector).max(), 1e-6)))


def at_working_size(pixels: Array) -> Array:
    height, width = pixels.shape[:2]
    return resized(pixels, min(SIDE / (height * width) ** 0.5, 4 * SIDE / max(height, width)))


def line_maps(pixels: Array, grid: int, contrast: float) -> Array:
    """(5, grid, grid): how much edge there is, and four harmonics of its direction.

    An edge counts as its strength to the power of `contrast`.
    """
    soft = blurred(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb) * CHROMA, 1.5)
    dx, dy = cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)
    xx, yy, xy = (cv2.transform(each, np.ones((1, 3))) for each in (dx * dx, dy * dy, dx * dy))
    tensor = xx + yy, xx - yy, 2 * xy
    edges = _ridges(*tensor) * tensor[0] ** (contrast / 2)
    energy, cos, sin = (blurred(each, 1.5) for each in tensor)
    cos, sin = cos / (energy + 1e-3), sin / (energy + 1e-3)
    harmonics = 1, cos, sin, cos * cos - sin * sin, 2 * cos * sin
    maps = np.stack([space.thumbnail(edges * each, grid) for each in harmonics])
    # The root, so that one bold edge does not drown the rest.
    return np.asarray(maps / np.sqrt(maps[0] + 0.1 * maps[0].mean() + 1e-9))


def _ridges(energy: Array, cos: Array, sin: Array) -> Array:
    """Canny's edges, among the strongest fifth of the gradients."""
    strength, angle = np.sqrt(energy), np.arctan2(sin, cos) / 2
    floor = max(np.percentile(strength[::3, ::3], 80), 4.0)
    dx, dy = ((8 * strength * part(angle)).astype(np.int16) for part in (np.cos, np.sin))
    return np.asarray(cv2.Canny(dx, dy, 8 * 0.6 * floor, 8 * floor, L2gradient=True) > 0)


def spectra(maps: Array, frames: Array, weights: Array) -> Array:
    """The weighted cosine transform of the maps within each frame: x, y, w, h as their shares."""
    count, (channels, grid, _) = len(frames), maps.shape
    across, down = (_waves(grid, frames[:, axis], frames[:, axis + 2]) for axis in (0, 1))
    halfway = down.reshape(-1, grid) @ maps.transpose(1, 0, 2).reshape(grid, -1)
    waves = halfway.reshape(count, -1, grid) @ across.transpose(0, 2, 1)
    waves = waves.reshape(count, WAVES, channels, WAVES).transpose(0, 2, 1, 3)
    return np.asarray((waves * weights)[:, weights > 0])


def _waves(grid: int, starts: Array, lengths: Array) -> Array:
    places = (((np.arange(grid) + 0.5) / grid - starts[:, None]) / lengths[:, None])[:, None]
    inside = ((0.5 - np.abs(places - 0.5)) * lengths[:, None, None] * grid + 0.5).clip(0, 1)
    waves = np.cos((np.pi * np.arange(WAVES)[:, None] * places).astype(np.float32))
    waves[:, 0] = 0.5**0.5
    return np.asarray(waves * inside.astype(np.float32))
