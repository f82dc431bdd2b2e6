"""150 zero-shot detectors on SigLIP's picture vectors."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artiste_sw.matchers.arrays import Array

FITTED = Path(__file__).with_name("objects.npz")


class Detectors(NamedTuple):
    names: list[str]
    """In English."""
    words: Array
    """150 x 768: the unit text vector of each name."""
    weights: Array
    biases: Array


@cache
def detectors() -> Detectors:
    with np.load(FITTED) as file:
        arrays = (file[name].astype(np.float32) for name in Detectors._fields[1:])
        return Detectors(file["names"].tolist(), *arrays)


def confidences(siglip: Array) -> Array:
    """From ... x 768, of any length, to ... x 150 between 0 and 1. An object is found at 0.5."""
    units = siglip / np.linalg.norm(siglip, axis=-1, keepdims=True)
    return np.asarray(1 / (1 + np.exp(-(units @ detectors().weights.T + detectors().biases))))
