import cv2
import numpy as np
import pytest
import skimage.data

from artiste_sw.errors import QueryError
from artiste_sw.matchers.sketch import drawing, layout
from artiste_sw.matchers.sketch.search import Sketch

SHAPES = {
    "house": [(25, 88), (25, 45), (50, 12), (75, 45), (75, 88)],
    "boat": [(8, 62), (48, 62), (48, 10), (78, 52), (52, 62), (92, 62), (76, 86), (24, 86)],
    "diamond": [(50, 8), (90, 50), (50, 92), (10, 50)],
    "steps": [(10, 90), (10, 64), (36, 64), (36, 38), (62, 38), (62, 12), (90, 12), (90, 90)],
}
SKY, GRASS, RED, SAND = (110, 160, 220), (70, 120, 50), (190, 40, 30), (210, 180, 110)


def canvas(width=400, height=300, colour=(255, 255, 255)):
    return np.full((height, width, 3), colour, np.uint8)


def outline(name, paper=None, box=None, pen=3, ink=(0, 0, 0), shake=1.5):
    paper = canvas() if paper is None else paper
    x, y, width, height = box or (0, 0, *paper.shape[1::-1])
    corners = SHAPES[name] + np.random.default_rng(0).normal(0, shake, (len(SHAPES[name]), 2))
    points = [np.int32(corners * (width, height) / 100 + (x, y))]
    if pen == cv2.FILLED:
        return cv2.fillPoly(paper, points, ink)
    return cv2.polylines(paper, points, True, ink, pen, cv2.LINE_AA)


def scene(name, above, below, colour):
    picture = canvas(colour=above)
    picture[200:] = below
    return outline(name, picture, pen=cv2.FILLED, ink=colour, shake=0)


@pytest.fixture(scope="module")
def pictures():
    made = {name: scene(name, SKY, GRASS, RED) for name in SHAPES}
    made |= {"desert": scene("diamond", SAND, RED, SKY), "flat": canvas(colour=SAND)}
    return made | {name: getattr(skimage.data, name)() for name in ("astronaut", "coffee")}


@pytest.fixture(scope="module")
def stored(pictures):
    fields = [layout.describe(picture) for picture in pictures.values()]
    return {name: np.array([each[name] for each in fields]) for name in fields[0]}


@pytest.fixture(scope="module")
def ranked(pictures, stored):
    def rank(paper):
        scores = Sketch(drawing.read(paper)).likeness(stored)
        return dict(sorted(zip(pictures, scores, strict=True), key=lambda pair: -pair[1]))

    return rank


def photographed(paper):
    light = np.linspace(0.62, 0.9, paper.shape[1])[:, None] * (1, 0.97, 0.88)
    grain = np.random.default_rng(0).normal(0, 3, paper.shape)
    return np.uint8((paper * light + grain).clip(0, 255))


WAYS = {
    "plain": outline,
    "hairline": lambda name: outline(name, canvas(1600, 1200), pen=1),
    "marker": lambda name: outline(name, pen=16),
    "pencil": lambda name: outline(name, ink=(205, 205, 205)),
    "red pen": lambda name: outline(name, ink=(220, 0, 0), pen=6),
    "small, in a corner": lambda name: outline(name, canvas(900, 900), (600, 60, 160, 120)),
    "wide canvas": lambda name: outline(name, canvas(900, 300), (200, 10, 370, 280)),
    "square canvas": lambda name: outline(name, canvas(300, 300)),
    "tiny": lambda name: outline(name, canvas(64, 48), pen=1),
    "chalk": lambda name: 255 - outline(name),
    "photographed": lambda name: photographed(outline(name, ink=(70, 70, 70))),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["house", "boat"])
def test_lines_find_their_picture_however_they_are_drawn(ranked, name, way):
    paper = WAYS[way](name)
    assert drawing.read(paper).colour_weight < 0.1
    scores = ranked(paper)
    assert next(iter(scores)) == name
    assert scores[name] > 0.5 > 0.25 > max(scores["astronaut"], scores["coffee"], scores["flat"])


@pytest.mark.parametrize(
    ("above", "middle", "name"), [((0, 140, 255), RED, "diamond"), (SAND, (0, 140, 255), "desert")]
)
def test_patches_tell_apart_what_lines_cannot(ranked, above, middle, name):
    paper = cv2.line(canvas(), (30, 40), (370, 45), above, 60)
    cv2.circle(paper, (205, 160), 80, middle, cv2.FILLED)
    assert drawing.read(paper).colour_weight > 0.9
    scores = ranked(paper)
    other = "desert" if name == "diamond" else "diamond"
    assert scores[name] > 0.3
    assert scores[name] > 4 * scores[other]


@pytest.mark.parametrize(("colour", "name"), [(RED, "diamond"), (SKY, "desert")])
def test_a_mixture_uses_both(ranked, colour, name):
    paper = outline("diamond", cv2.circle(canvas(), (200, 150), 70, colour, cv2.FILLED))
    assert 0.2 < drawing.read(paper).colour_weight < 0.8
    assert next(iter(ranked(paper))) == name


def test_hatching_in_colour_is_a_patch():
    paper = canvas()
    for y in range(40, 140, 9):
        cv2.line(paper, (40, y), (360, y + 6), SKY, 4)
    assert drawing.read(paper).colour_weight > 0.8


def test_a_picture_is_its_own_best_sketch(ranked, pictures):
    for name in "astronaut", "coffee":
        assert next(iter(ranked(pictures[name]))) == name


def test_a_score_is_the_same_in_any_batch(stored):
    sketch = Sketch(drawing.read(scene("boat", SKY, GRASS, RED)))
    many = sketch.likeness({name: np.concatenate([each] * 70) for name, each in stored.items()})
    for at in range(len(stored["aspect"])):
        [alone] = sketch.likeness({name: each[at : at + 1] for name, each in stored.items()})
        assert set(many[at :: len(stored["aspect"])]) == {alone}


@pytest.mark.parametrize(
    "paper", [canvas(), canvas(1, 1), canvas(colour=(0, 0, 0)), photographed(canvas())]
)
def test_a_blank_sketch_is_refused(paper):
    with pytest.raises(QueryError, match="the sketch is blank"):
        drawing.read(paper)


@pytest.mark.parametrize("size", [(1, 5000), (5000, 1), (3, 3), (700, 700)])
@pytest.mark.parametrize("ink", [0, 240])
def test_a_single_dot_gives_scores(ranked, size, ink):
    paper = canvas(*size)
    paper[0, 0] = ink
    assert all(0 <= score < 1 for score in ranked(paper).values())
