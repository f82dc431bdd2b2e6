"""Lays a drawing over each picture in many ways, and scores how well they agree."""

from collections.abc import Mapping

import numpy as np

from artiste_sw.matchers.arrays import Array, kernel
from artiste_sw.matchers.sketch import layout, placing
from artiste_sw.matchers.sketch.drawing import Drawing

ASPECTS = np.array([0.4, 0.58, 0.77, 1, 1.3, 1.72, 2.5])
"""A picture is taken to have the nearest of these shapes."""
COLOUR_MOST = 0.65
"""Of a drawing in patches alone. Their borders count as lines, for the rest."""
HALF_ALIKE = 0.25, 0.38
"""The agreement that scores 0.5, for lines alone and for patches alone."""
BLOCK = 256
"""Pictures per matrix product, so that it stays in the processor's cache."""
UNIT = 2**21
"""A perfect product. Whole numbers this small are exact in float32, in whatever batch."""


class Sketch:
    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.poses: dict[int, tuple[Array, Array]] = {}

    def likeness(self, pictures: Mapping[str, Array]) -> Array:
        """For the `layout.FIELDS` of n pictures: from 0 to 1."""
        shapes = np.digitize(pictures["aspect"], np.sqrt(ASPECTS[1:] * ASPECTS[:-1]))
        agreement = np.zeros(len(shapes))
        for shape in np.unique(shapes).tolist():
            if shape not in self.poses:
                self.poses[shape] = self._poses(ASPECTS[shape])
            (vectors, odds), members = self.poses[shape], np.flatnonzero(shapes == shape)
            for first in range(0, len(members), BLOCK):
                block = members[first : first + BLOCK]
                stored = pictures["layout"][block, : len(vectors)].astype(np.float32)
                agreement[block] = _soft_best(stored @ vectors, odds)
        ratio = (agreement / np.interp(self.drawing.colour_weight, [0, 1], HALF_ALIKE)) ** 3
        return np.asarray(ratio / (1 + ratio))

    def _poses(self, aspect: float) -> tuple[Array, Array]:
        """A column for the drawing as each frame sees it, and the frames' odds."""
        drawing = self.drawing
        frames, odds = placing.frames(drawing, aspect)
        weight = COLOUR_MOST * drawing.colour_weight
        lines = layout.spectra(drawing.lines, frames, layout.LINE_WEIGHTS)
        parts = [lines * (1 - weight) / layout.LINE_LENGTH]
        if weight:
            colours = layout.spectra(drawing.colours, frames, layout.COLOUR_WEIGHTS)
            parts.append(colours * weight / layout.COLOUR_LENGTH)
        seen = np.sqrt(layout.share_within(drawing.marked, frames))
        return np.rint(UNIT * seen * np.hstack(parts).T).astype(np.float32), odds


@kernel
def _soft_best(products: Array, odds: Array) -> Array:
    """The mean of eighth powers: a true match holds in nearby frames too, and a fluke does not."""
    means = np.empty(len(products))
    for picture in range(len(products)):
        total = 0.0
        for pose in range(len(odds)):
            total += odds[pose] * (max(products[picture, pose], 0.0) / UNIT) ** 8
        means[picture] = np.sqrt(np.sqrt(np.sqrt(total)))
    return means
