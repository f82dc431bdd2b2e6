"""150 zero-shot detectors on SigLIP's picture vectors."""

from functools import cache
from typing import NamedTuple

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.meaning.vectors import DINO, concepts, sigmoid, space, unit

MOST_FOUND = 3
_THRESHOLD, _SPREAD = 0.14, 0.03


class Detectors(NamedTuple):
    names: list[str]
    """In English."""
    words: Array
    """150 x 768: the unit text vector of each name."""
    directions: Array
    """What sets each apart from the others."""


@cache
def detectors() -> Detectors:
    names, words = concepts()
    return Detectors(names, words, unit(words - words.mean(axis=0)))


def confidences(siglip: Array) -> Array:
    """From ... x 768, of any length, to ... x 150 between 0 and 1. An object is seen at 0.5."""
    return _confidence(_evidence(siglip))


def found(siglip: Array) -> dict[str, float]:
    """The surest objects in a picture's views, with their confidences.

    Each takes with it the evidence that it explains, so an elephant does not bring a lion along.
    """
    names, _, directions = detectors()
    evidence, surest = _evidence(siglip), dict[str, float]()
    while len(surest) < MOST_FOUND and (strongest := evidence.max()) >= _THRESHOLD:
        best = evidence.max(axis=0).argmax()
        surest[names[best]] = float(_confidence(strongest))
        evidence -= np.outer(evidence[:, best].clip(0), (directions @ directions[best]).clip(0))
    return surest


def _evidence(siglip: Array) -> Array:
    return np.asarray((unit(siglip) - space().centre[DINO:]) @ detectors().directions.T)


def _confidence(evidence: Array) -> Array:
    return sigmoid((evidence - _THRESHOLD) / _SPREAD)
