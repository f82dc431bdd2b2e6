"""The crack map: the network over the picture, coloured by class, beside a legend and a rose."""

import textwrap
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from artiste_sw.conservation.canvas import Canvas, Png, Svg
from artiste_sw.conservation.examining import Examined
from artiste_sw.errors import QueryError
from artiste_sw.matchers.arrays import Array, resized
from artiste_sw.matchers.cracks import ANGLES, Analysis, Trace
from artiste_sw.pictures import Box

CANVASES: dict[str, type[Canvas]] = {"png": Png, "svg": Svg}
SIZE, SIZES = 2000, range(256, 8001)
"""The picture's longer side on a map: by default at most `SIZE`."""

# Bright enough to stand out from the dimmed picture.
COLOURS = {
    "SpiderWeb": "#ff7a1a",
    "Circular": "#f0e442",
    "Rectangular": "#56b4e9",
    "Unidirectional": "#00d69b",
    "Random": "#ff8fd0",
    "Uncracked": "#bbbbbb",
}
_INK, _FAINT = "#ffffff", "#777777"
_LEAST_SIZE = 768
_PANEL_WIDTH, _PANEL_HEIGHT = 280, 560


class Overlay(Svg):
    """To lie over the picture in a viewer: it dims it, and its lines stay thin at any zoom."""

    def __init__(self, width: int, height: int) -> None:
        self.parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            'preserveAspectRatio="none" font-family="sans-serif" stroke-linejoin="round">',
            "<style>path { vector-effect: non-scaling-stroke }</style>",
            f'<rect width="{width}" height="{height}" opacity="0.35"/>',
        ]


def draw(examined: Examined, suffix: str, size: int | None = None, cap: int | None = None) -> bytes:
    """The suffix may also be "overlay". Nothing is finer than a picture of `cap` pixels shows."""
    picture, found, traces, context = examined
    if size is not None and size not in SIZES:
        raise QueryError(f"a map's size is from {SIZES[0]} to {SIZES[-1]} pixels, not {size}")
    analysis, longer = context.applied_to(found), max(picture.width, picture.height)
    size, pixels = size or min(max(longer, _LEAST_SIZE), SIZE), picture.pixels
    cracks = _cracks(analysis, traces)
    if cap:
        size, pixels = min(size, cap), resized(pixels, min(1, cap / max(pixels.shape[:2])))
        step = longer / cap
        cracks = {n: [(r // step + 0.5) * step for r in rings] for n, rings in cracks.items()}
    ground = resized(pixels, size / max(pixels.shape[:2]))
    height, width = ground.shape[:2]
    zoom, unit = size / longer, max(1, size / 1100)
    sheet = width + round(_PANEL_WIDTH * unit), max(height, round(_PANEL_HEIGHT * unit))
    canvas: Canvas
    if suffix == "overlay":
        canvas = Overlay(width, height)
    else:
        canvas = CANVASES[suffix](cv2.convertScaleAbs(ground, alpha=0.55), *sheet)
    for pattern, rings in cracks.items():
        canvas.lines([ring * zoom for ring in rings], COLOURS[pattern], 1.4)
    _regions(canvas, analysis, context.excluded, zoom, unit)
    if suffix != "overlay":
        _panel(canvas, analysis, context.grain, width, unit)
    return canvas.encoded()


def _regions(
    canvas: Canvas, analysis: Analysis, excluded: Sequence[Box], zoom: float, unit: float
) -> None:
    for number, region in enumerate(analysis.regions, 1):
        canvas.lines([edge * zoom for edge in _edges(region.tiles)], _INK, unit)
        x, y = (np.array(min(region.tiles)[:2]) * zoom).tolist()
        tag = Box(round(x), round(y), round((10 + 9 * len(str(number))) * unit), round(20 * unit))
        canvas.fill([_corners(tag)], COLOURS[region.pattern or ""])
        canvas.text(str(number), x + 5 * unit, y + 15 * unit, "#000000", round(14 * unit))
    for box in excluded:
        corners = _corners(box) * zoom
        canvas.lines([corners, corners[[0, 2]], corners[[1, 3]]], COLOURS["Uncracked"], unit)


def _cracks(analysis: Analysis, traces: Sequence[Trace]) -> dict[str, list[Array]]:
    """The lines of each class, in the original's pixels. A conservator's area lies on top."""
    names, lines = list(COLOURS), dict[str, list[Array]]()
    regions = sorted(analysis.regions, key=lambda region: not region.orientations)
    for box, network in traces if analysis.pattern != "Uncracked" else ():
        scale = box.width / network.shape[1]
        classes = np.full(network.shape, names.index(analysis.pattern or ""), np.uint8)
        for region in regions:
            for tile in region.tiles:
                corners = (_corners(tile)[[0, 2]] - box[:2]).clip(0) / scale
                (left, top), (right, bottom) = corners.round().astype(int)
                classes[top:bottom, left:right] = names.index(region.pattern or "")
        for index in np.unique(classes[network]):
            own = np.ascontiguousarray(network & (classes == index), np.uint8)
            chains = cv2.findContours(own, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
            lines.setdefault(names[index], []).extend(
                (cv2.approxPolyDP(chain, 0.8, True)[:, 0] + 0.5) * scale + box[:2]
                for chain in chains
            )
    return lines


def _corners(box: Box) -> Array:
    return np.asarray(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:] + box[:2])


def _edges(tiles: Sequence[Box]) -> Iterator[Array]:
    """The sides that no two tiles share."""
    outer: set[tuple[tuple[int, int], ...]] = set()
    for corners in (list(map(tuple, _corners(tile).tolist())) for tile in tiles):
        outer ^= {tuple(sorted([corners[at - 1], corners[at]])) for at in range(4)}
    return map(np.array, sorted(outer))


def _panel(canvas: Canvas, analysis: Analysis, grain: float | None, left: int, unit: float) -> None:
    def write(words: str, x: float, y: float, size: int = 15) -> None:
        canvas.text(words, left + x * unit, y * unit, _INK, round(size * unit))

    def placed(points: Array) -> Array:
        return np.asarray(points * unit + (left, 0))

    def rays(degrees: Array, radius: Array | float) -> Array:
        ends = radius * np.exp(-1j * np.radians(degrees))
        return placed(np.c_[ends.real, ends.imag] + (_PANEL_WIDTH / 2, 390))

    write(analysis.pattern or "No class", 20, 40, 24)
    for row, line in enumerate(textwrap.wrap(analysis.reason or "", 30)):
        write(line, 20, 75 + 24 * row)
    for row, (name, share) in enumerate(analysis.memberships.items()):
        canvas.fill([placed(_corners(Box(20, 63 + 26 * row, 14, 14)))], COLOURS[name])
        write(name, 44, 75 + 26 * row)
        write(f"{share:.2f}", 220, 75 + 26 * row)
    if not analysis.orientations:
        return
    write("Crack length by direction", 20, 255)
    most, around = max(analysis.orientations), np.arange(0, 360, 5)
    canvas.lines([rays(around, 110), rays(around, 55)], _FAINT, unit)
    for angle, share in zip(range(0, 360, ANGLES.step), [*analysis.orientations] * 2, strict=True):
        petal = rays(
            angle + np.array([0, -6.5, 0, 6.5]), np.array([0, 1, 1, 1]) * 110 * share / most
        )
        canvas.fill([petal], COLOURS[analysis.pattern or ""])
    write(f"Outer ring: {most:.0%}", 20, 528, 13)
    if grain is not None:
        canvas.lines([rays(np.array([grain, grain + 180]), 120)], _INK, 2 * unit)
        write("White line: the grain", 20, 548, 13)
