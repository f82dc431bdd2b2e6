"""One small search from end to end, which loads every compiled loop before a user waits for it."""

import numpy as np

from artiste_sw.matchers import tones
from artiste_sw.matchers.arrays import resized
from artiste_sw.matchers.identify import questions
from artiste_sw.matchers.identify.looks import Known, PointLook
from artiste_sw.matchers.keypoints import inverted, points


def run(rng: np.random.Generator) -> None:
    grey = resized(rng.integers(256, size=(24, 24), dtype=np.uint8), 5)
    rows = points.describe(grey, grey.size)
    question = questions.detail(grey)
    look = question.rounds[0][0]
    assert isinstance(look, PointLook)
    question.verdict(Known(rows, tones.describe(grey)), look)
    arrays = inverted.arrange([rows, rows])
    for array in arrays.values():
        array.flags.writeable = False  # As when mapped from disk, which is compiled apart.
    inverted.votes(look.points, [(arrays, np.array([True, kept])) for kept in (True, False)])
