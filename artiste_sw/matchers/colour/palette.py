"""A picture's few main colours."""

from typing import NamedTuple

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.colour import basic, space

SWATCHES = 5
LEAST_SHARE = 0.015
SAME = 0.08
"""Colours nearer than this are one swatch, even if there is room for more."""
ACROSS_NAMES = 2
"""How much more it costs to merge colours of two names."""
ACCENT = 0.7
"""Shares weigh as this power of themselves, so that a small red cloak outlasts a fourth brown."""
AXES = np.array([1, 1.6, 1.6])
"""Hues differ more than shades do."""


class Swatch(NamedTuple):
    hex: str
    percent: int
    name: str


def palette(rgb: Array, shares: Array) -> list[Swatch]:
    """Merge (n, 3) colours by Ward's rule. The largest comes first, and the percents make 100."""
    rgb, shares = rgb.astype(np.float64), shares / shares.sum()
    places, names = space.points(_bytes(rgb)) * AXES, basic.name(_bytes(rgb))
    while len(shares) > 1:
        gaps = space.squared_distances(places, places)
        np.fill_diagonal(gaps, np.inf)
        weights = shares**ACCENT
        costs = gaps * weights * weights[:, None] / (weights + weights[:, None])
        costs[names != names[:, None]] *= ACROSS_NAMES
        if len(shares) <= SWATCHES:
            costs[(gaps > SAME**2) & (shares >= LEAST_SHARE)] = np.inf
        if np.isinf(costs.min()):
            break
        kept, gone = sorted(divmod(int(costs.argmin()), len(shares)), key=lambda at: -shares[at])
        shares[kept] += shares[gone]
        if names[gone] == names[kept]:  # Mixing any others would give mud.
            for values in rgb, places:
                values[kept] += (values[gone] - values[kept]) * shares[gone] / shares[kept]
        rest = np.arange(len(shares)) != gone
        rgb, places, names, shares = rgb[rest], places[rest], names[rest], shares[rest]
    order = np.argsort(-shares, kind="stable")
    colours, (percents, remainders) = _bytes(rgb[order]), np.divmod(100 * shares[order], 1)
    percents[np.argsort(-remainders, kind="stable")[: 100 - int(percents.sum())]] += 1
    return [
        Swatch(f"#{colour.tobytes().hex()}", int(percent), basic.NAMES[name])
        for colour, percent, name in zip(colours, percents, basic.name(colours), strict=True)
    ]


def dominant(swatches: list[Swatch]) -> str:
    """The name that covers most."""
    names = [swatch.name for swatch in swatches]
    return max(names, key=lambda name: sum(s.percent for s in swatches if s.name == name))


def _bytes(rgb: Array) -> Array:
    return np.asarray(np.rint(rgb), np.uint8)
