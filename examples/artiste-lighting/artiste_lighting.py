"""artiste:litLike(example, image): do light and shadow fall in the same places?"""

import numpy as np
from PIL import Image

from artiste_sw.plugin import Array, Picture, vector_comparison

SIDE = 6


def describe(picture: Picture) -> Array:
    """The brightness of each cell of a grid, whatever the exposure and the contrast."""
    grid = Image.fromarray(picture.pixels).resize((SIDE, SIDE), Image.Resampling.BOX)
    cells = np.asarray(grid, float).ravel()
    cells -= cells.mean()
    return cells / max(1.0, float(np.linalg.norm(cells)))


def compare(example: Array, pictures: Array) -> Array:
    """Their correlation: 1 for the same lighting, 0 for the opposite."""
    return (1 + pictures @ example) / 2


OPERATORS = [
    vector_comparison(
        name="litLike",
        summary="Do light and shadow fall in that picture as in this one?",
        version="1",
        length=SIDE * SIDE,
        describe=describe,
        compare=compare,
        grey=True,
    )
]
