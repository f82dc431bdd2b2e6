"""Reads a sketch: what is ground, what is line, and what is a patch of colour."""

from typing import NamedTuple

import cv2
import numpy as np

from artiste_sw.errors import QueryError
from artiste_sw.matchers.arrays import Array, blurred, resized
from artiste_sw.matchers.colour import space
from artiste_sw.matchers.sketch import layout

GRID = 48
FAINTEST = 12
"""In grey levels: a mark that differs less from the ground is none."""
BROAD, BROAD_IF_GREY = 0.035, 0.075
"""A mark this wide, as a share of the sheet, is a patch of colour. Pens are mostly black."""
MARGIN = 0.3
"""The ground that is kept around the marks, as a share of their extent."""


class Drawing(NamedTuple):
    lines: Array
    colours: Array
    """Maps of the sheet: the part of the canvas around the marks."""
    colour_weight: float
    """From 0 for lines alone."""
    aspect: float
    canvas: Array
    marks: Array
    """x, y, width and height, as shares of the sheet's."""


def read(pixels: Array) -> Drawing:
    """From RGB on a white or paper-coloured ground."""
    pixels = _on_white(pixels)
    depth = _depth(pixels)
    if depth.max() < FAINTEST:
        raise QueryError("the sketch is blank: draw some lines, or some patches of colour")
    is_marked = depth >= min(FAINTEST, depth.max())
    x, y, width, height = cv2.boundingRect(is_marked.astype(np.uint8))
    margin = round(MARGIN * max(width, height)) + 2
    left, top = max(0, x - margin), max(0, y - margin)
    sheet = pixels[top : y + height + margin, left : x + width + margin]
    boxes = np.array([[0, 0, *pixels.shape[1::-1]], [x, y, width, height]]) - (left, top, 0, 0)
    canvas, marks = boxes / np.tile(sheet.shape[1::-1], 2)

    small = layout.at_working_size(sheet)
    is_patch, is_line = _patches_and_lines(small)
    small = np.where((is_line & ~is_patch)[..., None], np.uint8(0), small)
    lines = layout.line_maps(small, GRID, contrast=0.5)
    painted, drawn = np.sqrt(is_patch.mean()), 3 * np.sqrt((is_line & ~is_patch).mean())
    weight = float(painted / (painted + drawn + 1e-9))
    aspect = sheet.shape[1] / sheet.shape[0]
    return Drawing(lines, _colour_maps(small, is_patch), weight, aspect, canvas, marks)


def _depth(pixels: Array) -> Array:
    """How far each pixel is from white."""
    red, green, blue = cv2.split(pixels)
    return np.asarray(255 - np.minimum(np.minimum(red, green), blue))


def _on_white(pixels: Array) -> Array:
    """Whiten a sheet of paper, however unevenly lit, if all that it bears is thin."""
    small = resized(pixels, min(1, 256 / max(pixels.shape[:2])))
    paper = blurred(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8)), 3)
    light, a, b = space.oklab(paper[::4, ::4]).reshape(-1, 3).T
    is_white = np.mean(_depth(paper) < 3) > 0.2
    is_paper = light.min() > 0.5 and np.hypot(a, b).max() < 0.06 and max(a.std(), b.std()) < 0.008
    if is_white or not is_paper or np.abs(cv2.Laplacian(paper, cv2.CV_16S)).max() > 4:
        return pixels
    # A tenth darker than the paper is still its grain.
    return cv2.divide(pixels, cv2.resize(paper, pixels.shape[1::-1]), scale=255 / 0.9)


def _patches_and_lines(small: Array) -> tuple[Array, Array]:
    def disc(share: float) -> Array:
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(share * layout.SIDE) | 1,) * 2)

    depth = _depth(small)
    is_marked = (depth >= min(FAINTEST, depth.max() / 2)).astype(np.uint8)
    is_coloured = (small.max(axis=2) - (255 - depth) > 24).astype(np.uint8)
    is_patch = cv2.morphologyEx(is_marked, cv2.MORPH_OPEN, disc(BROAD_IF_GREY))
    is_patch = is_patch + cv2.morphologyEx(is_coloured, cv2.MORPH_OPEN, disc(BROAD))
    # A line is darker than what lies on both sides of it.
    darker = cv2.morphologyEx(depth, cv2.MORPH_TOPHAT, disc(BROAD_IF_GREY))
    is_rim = cv2.dilate(is_patch, disc(0.02)) > 0
    on_ground = darker >= max(1, 0.3 * darker[~is_rim].max(initial=FAINTEST))
    is_line = np.where(
        is_rim, (darker > 60) & (small.max(axis=2) < 110) & (is_coloured == 0), on_ground
    )
    return (is_patch > 0) & ~is_line, is_line


def _colour_maps(small: Array, is_patch: Array) -> Array:
    """Each patch spreads a little, since the gaps between them are not meant."""
    painted = is_patch.astype(np.float32)
    departures = (space.points(small) - layout.USUAL_COLOUR) * painted[..., None]
    sums, cover = (blurred(space.thumbnail(each, GRID), 1) for each in (departures, painted))
    return np.asarray(np.moveaxis(sums, -1, 0) / np.maximum(cover, 0.3))
