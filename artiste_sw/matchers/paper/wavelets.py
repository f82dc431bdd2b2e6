"""Features of the pyramid wavelet transform, and the texture matcher made of them."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from artiste_sw.matchers.paper.method import Pixels, luminance
from artiste_sw.matchers.paper.multiscale import PATCH, PatchMatcher

SMALLEST_BAND = 4
BATCH_PIXELS = 1 << 17  # Stays in the processor's cache.
BLOCK = 32  # Coefficients per matrix product.

TEXTURE_WAVELET = "haar"
TEXTURE_BANDS = 13
WHITE_ENERGY = 255 * PATCH / SMALLEST_BAND  # A white patch's low band; no band has more.
TEXTURE_UNIT = 1 / 100  # Puts distances on the scale that the pyramid expects.


def band_energies(squares: NDArray[Any], wavelet: str) -> NDArray[np.float32]:
    """The mean magnitude of each sub-band of (n, side, side) pictures; side is a power of two.

    The low band is split until it is 4 x 4. The order is that of `pywt.wavedec2`: the low band,
    then the horizontal, vertical and diagonal detail of each level, coarsest first.
    """
    count = max(1, BATCH_PIXELS // squares[0].size)
    parts = (squares[first : first + count] for first in range(0, len(squares), count))
    return np.concatenate([_energies(part.astype(np.float32), wavelet) for part in parts])


def pyramid(low: NDArray[np.float32], wavelet: str) -> Iterator[NDArray[np.float32]]:
    """The levels of (n, side, side) pictures, finest first.

    A level's four bands are interleaved: odd lines hold the horizontal detail, odd columns the
    vertical, and where both are odd, the diagonal.
    """
    while low.shape[1] > SMALLEST_BAND:
        bands = _split(_split(low, wavelet), wavelet)
        low = bands[:, ::2, ::2].copy()
        yield bands


def _energies(squares: NDArray[np.float32], wavelet: str) -> NDArray[np.float32]:
    energies = []
    for bands in pyramid(squares, wavelet):
        side = bands.shape[1]
        alternate = np.tile(np.eye(2, dtype=np.float32), side // 2) / (side // 2)
        means = alternate @ np.abs(bands, out=bands) @ alternate.T
        energies += [means[:, 1, 1], means[:, 0, 1], means[:, 1, 0]]
    return np.stack([means[:, 0, 0], *reversed(energies)], axis=1)


def _split(squares: NDArray[np.float32], wavelet: str) -> NDArray[np.float32]:
    """Turn each column into a line of low and high coefficients in turn, wrapping at the ends.

    This is `pywt.dwt` in "periodization" mode as matrix products, which are many times quicker.
    """
    count, side, _ = squares.shape
    filters = _filters(wavelet, min(side, BLOCK))
    reach, block = filters.shape
    margin = (reach - block) // 2
    wrapped = squares.take(np.arange(-margin, side + margin), axis=1, mode="wrap")
    split = np.empty((count, side, side // block, block), np.float32)
    windows = sliding_window_view(wrapped, reach, axis=1)[:, ::block]
    np.matmul(windows, filters, out=split.swapaxes(1, 2))
    return split.reshape(squares.shape)


@cache
def _filters(wavelet: str, block: int) -> NDArray[np.float32]:
    """The matrix that gives `block` coefficients from the samples within their reach."""
    import pywt

    taps = np.transpose(pywt.Wavelet(wavelet).filter_bank[2:])
    filters = np.zeros((block + len(taps) - 2, block), np.float32)
    for first in range(0, block, 2):
        filters[first : first + len(taps), first : first + 2] = taps
    return filters


def _describe(pixels: Pixels, corners: NDArray[np.intp]) -> NDArray[np.uint8]:
    """The square roots of each patch's energies, so that faint textures differ too."""
    patches = sliding_window_view(luminance(pixels), (PATCH, PATCH))[corners[:, 1], corners[:, 0]]
    energies = band_energies(patches, TEXTURE_WAVELET)
    return np.asarray(np.rint(255 * np.sqrt(energies / WHITE_ENERGY)), np.uint8)


def _against(queries: NDArray[np.uint8]) -> Callable[[NDArray[np.uint8]], NDArray[np.float32]]:
    from artiste_sw.matchers.paper.loops import squared_distances

    table = np.ascontiguousarray(queries.T * TEXTURE_UNIT, np.float32)
    return lambda codes: squared_distances(codes.copy(), table, TEXTURE_UNIT)


WAVELET_TEXTURE = PatchMatcher(np.dtype(("u1", TEXTURE_BANDS)), _describe, _against)
