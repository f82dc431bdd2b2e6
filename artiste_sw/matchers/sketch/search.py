"""Lays a drawing over pictures in many ways, and scores the best."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.sketch import layout
from artiste_sw.matchers.sketch.drawing import Drawing

ASPECTS = np.array([0.55, 0.75, 1, 1.33, 1.8])
"""Pictures are taken to have the nearest of these shapes."""
ON_CANVAS, ON_MARKS = 16, 112
SHIFT, ZOOM, STRETCH = 0.035, 0.06, 0.06
ROOM = 0.45
UNLIKELY = 0.01
OFF_CANVAS = 0.05
MISSHAPEN = 0.1
COLOUR_MOST = 0.6
BLOCK = 1024
"""Pictures per matrix product, so that it stays in the processor's cache."""


class Sketch:
    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        weight = COLOUR_MOST * drawing.colour_weight
        self.weights = {"lines": 1 - weight} | ({"colours": weight} if weight else {})
        self._poses = cache(self._poses_for)

    def likeness(self, pictures: Mapping[str, Array]) -> Array:
        """For the `layout.FIELDS` of n pictures: from 0 to 1."""
        shapes = np.digitize(pictures["aspect"], np.sqrt(ASPECTS[1:] * ASPECTS[:-1]))
        best = np.zeros(len(shapes))
        for shape in np.unique(shapes):
            poses, members = self._poses(shape), np.flatnonzero(shapes == shape)
            for first in range(0, len(members), BLOCK):
                block = members[first : first + BLOCK]
                cosines = sum(_cosines(poses[name], pictures[name][block]) for name in poses)
                best[block] = np.max(cosines, axis=0)
        return best.clip(0, 1)

    def _poses_for(self, shape: int) -> dict[str, Array]:
        """The drawing's vectors within each frame, as whole numbers, shorter if it is unlikely."""
        drawing = self.drawing
        frames, odds = _frames(drawing, ASPECTS[shape])
        sources = {
            "lines": (drawing.lines, layout.LINE_WEIGHTS),
            "colours": (drawing.colours, layout.COLOUR_WEIGHTS),
        }
        ink, first = drawing.lines[:1], np.pad([[[1.0]]], [(0, 0), *[(0, layout.WAVES - 1)] * 2])
        odds = odds * np.sqrt(
            (2 * layout.spectra(ink, frames, first)[:, 0] / (ink.sum() + 1e-9)).clip(0, 1)
        )
        poses = {}
        for name, weight in self.weights.items():
            vectors = layout.spectra(sources[name][0], frames, sources[name][1])
            scale = UNIT * weight * odds / (np.linalg.norm(vectors, axis=1) + 1e-9)
            poses[name] = np.rint(vectors * scale[:, None]).astype(np.float32)
        return poses


UNIT = 4096


def _cosines(poses: Array, stored: Array) -> Array:
    """Whole numbers below 2**24 throughout, so that a score is the same in any batch."""
    vectors = stored.astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1)
    return np.asarray(poses @ vectors.T / (UNIT * lengths))


def _scattered(count: int) -> Array:
    """(count, 4) numbers from -1 to 1, spread evenly, the first being noughts."""
    steps = 1.1673039782614187 ** -np.arange(1, 5)
    return np.asarray((np.arange(count)[:, None] * steps + 0.5) % 1 * 2 - 1)


def _frames(drawing: Drawing, aspect: float) -> tuple[Array, Array]:
    """Where on the sheet a picture of this shape may lie, and how likely each place is."""
    shape = aspect / drawing.aspect
    canvas, marks = drawing.canvas, drawing.marks
    e = _scattered(ON_CANVAS)
    size = canvas[2:] * np.exp(ZOOM * e[:, 2:3])
    centre = canvas[:2] + canvas[2:] / 2 + SHIFT * e[:, :2] * size
    a = np.c_[centre - size / 2, size]
    oa = (
        1
        - UNLIKELY * (e[:, :3] ** 2).sum(1)
        - MISSHAPEN * abs(np.log(canvas[2] / canvas[3] / shape))
    )
    e = _scattered(ON_MARKS)
    width = max(marks[2], marks[3] * shape)
    size = np.array([width, width / shape]) * np.exp(
        ROOM * ((e[:, 2:3] + 1) / 2) ** 2 - 0.05 + STRETCH * e[:, 3:] * [1, -1]
    )
    slack = np.maximum(size - marks[2:], 0)
    centre = marks[:2] + marks[2:] / 2 + e[:, :2] * (SHIFT * size + SLACK * slack)
    b = np.c_[centre - size / 2, size]
    ob = 1 - OFF_CANVAS - UNLIKELY * (e[:, :2] ** 2).sum(1)
    return np.r_[a, b], np.r_[oa, ob]


SLACK = 0.3
