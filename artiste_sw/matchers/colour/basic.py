"""The eleven basic colour names. Their borders are model-drawn, on charts and on paintings."""

from functools import cache

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.colour import space

NAMES = (
    *("black", "grey", "white", "brown", "red", "orange"),
    *("yellow", "green", "blue", "purple", "pink"),
)


def name(rgb: Array) -> Array:
    """For (…, 3) sRGB bytes, places in NAMES."""
    light, a, b = np.moveaxis(space.oklab(rgb), -1, 0)
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360

    def within(first: Array | float, last: Array | float) -> Array:
        return np.asarray((hue - first) % 360 < (last - first) % 360)

    # Old whites and greys are warm, so it takes more to make a yellow than a blue.
    is_neutral = chroma < np.where(within(50, 120), 0.014 + 0.04 * light**2, 0.018)
    green_from = np.interp(light, [0.4, 0.75], [97, 113])
    # The nearer to orange, the stronger a red must be not to look brown.
    is_strong = chroma > 0.025 + 0.13 * light + 0.002 * (hue % 358 - 27).clip(0, 13)
    rules = [
        ("black", chroma < np.interp(light, [0.07, 0.19, 0.2], [0.045, 0.02, 0])),
        ("white", is_neutral & (light > 0.8)),
        ("grey", is_neutral),
        ("green", within(green_from, 190)),
        ("blue", within(190, 288)),
        ("pink", within(320, 15) & (light > 0.55) | within(15, 40) & (light > 0.66)),
        ("purple", within(288, 358)),
        ("red", within(358, 39) & is_strong),
        ("pink", within(358, 30) & (light > 0.48)),
        ("pink", within(30, 58) & (light > 0.6) & (chroma < 0.08)),
        ("orange", within(30, 76) & (light > 0.48) & (chroma > 0.1)),
        ("orange", within(30, 76) & (light > 0.68) & (chroma > 0.07)),
        ("yellow", within(76, 113) & (light > 0.52) & (chroma > 0.075)),
        ("yellow", within(70, 113) & (light > 0.72)),
        ("pink", within(30, 70) & (light > 0.72)),
    ]
    places = [NAMES.index(each) for each, _ in rules]
    return np.select([holds for _, holds in rules], places, NAMES.index("brown"))


@cache
def lattice_names() -> Array:
    return name(space.lattice())
