"""Where on a drawing the picture that was meant may lie."""

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.sketch.drawing import Drawing

ON_CANVAS, ON_MARKS = 12, 36
SHIFT, ZOOM, STRETCH = 0.035, 0.06, 0.06
"""How far a hand is off, as shares of the picture's size."""
TIGHTEST, ROOMIEST = 0.93, 1.45
"""The picture's size, against the least that holds the marks. Most are near the first."""
SLACK = 0.35
"""How far the marks may move from the middle, as a share of the room around them."""
CANVAS_ODDS = 1.5
MISSHAPEN = 0.4
"""The logarithm of a stretch from canvas to picture that makes it a third as likely."""


def frames(drawing: Drawing, aspect: float) -> tuple[Array, Array]:
    """Boxes on the sheet for a picture of this shape, and the odds of each.

    Either the canvas stands for the picture, or it is just paper and the marks tell where it is.
    """
    shape = aspect / drawing.aspect
    stretch = np.log(drawing.canvas[2] / drawing.canvas[3] / shape)
    odds = [CANVAS_ODDS * np.exp(-((stretch / MISSHAPEN) ** 2))] * ON_CANVAS + [1] * ON_MARKS
    boxes = np.r_[_on_canvas(drawing.canvas), _on_marks(drawing.marks, shape)]
    return boxes, np.array(odds) / (CANVAS_ODDS * ON_CANVAS + ON_MARKS)


def _on_canvas(canvas: Array) -> Array:
    shift, zoom, _ = _scattered(ON_CANVAS)
    size = canvas[2:] * np.exp(ZOOM * zoom)
    return _around(canvas, size, SHIFT * size * shift)


def _on_marks(marks: Array, shape: float) -> Array:
    shift, zoom, stretch = _scattered(ON_MARKS)
    least = max(marks[2], marks[3] * shape) / np.array([1, shape])
    room = TIGHTEST + (ROOMIEST - TIGHTEST) * ((zoom + 1) / 2) ** 2
    size = least * room * np.exp(STRETCH * stretch * [1, -1])
    return _around(marks, size, (SHIFT * size + SLACK * (size - marks[2:]).clip(0)) * shift)


def _around(box: Array, size: Array, offset: Array) -> Array:
    return np.asarray(np.c_[box[:2] + (box[2:] - size) / 2 + offset, size])


def _scattered(count: int) -> list[Array]:
    """Columns of two, one and one numbers, spread evenly from -1 to 1. The first row is noughts."""
    steps = 1.1673039782614187 ** -np.arange(1, 5)  # The golden ratio's kin in four dimensions.
    return np.split((np.arange(count)[:, None] * steps + 0.5) % 1 * 2 - 1, [2, 3], axis=1)
