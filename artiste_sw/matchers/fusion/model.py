"""All that is learnt from a collection."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load, save

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.fusion.autoencoder import Layer
from artiste_sw.matchers.fusion.fuser import Fuser, Scaling
from artiste_sw.matchers.fusion.levels import LOCAL_KINDS, Features, learn_lexicon, level_vectors

FEWEST_ROWS = 100
"""A smaller sample is filled up with variations on its pictures."""


class Model(NamedTuple):
    lexicon: Mapping[str, Array]
    fuser: Fuser

    @classmethod
    def train(cls, sample: Sequence[Features], word_vectors: Array) -> Self:
        """From one picture or more, and a word vector for each object. It is repeatable."""
        rng = np.random.default_rng(0)
        lexicon = learn_lexicon(sample, word_vectors, rng)
        more = (_variation(sample[at % len(sample)], rng) for at in range(len(sample), FEWEST_ROWS))
        rows = [np.concatenate(level_vectors(each, lexicon)) for each in (*sample, *more)]
        return cls(lexicon, Fuser.train(np.array(rows), rng))

    def encode(self, features: Features) -> Array:
        """A unit vector."""
        code = self.fuser(np.concatenate(level_vectors(features, self.lexicon)))
        return np.asarray(code / max(np.linalg.norm(code), 1e-9))

    def to_bytes(self) -> bytes:
        scaling, encoder, centre = self.fuser
        arrays = {**self.lexicon, **scaling._asdict(), **encoder._asdict(), "centre": centre}
        return save({name: np.ascontiguousarray(a, np.float16) for name, a in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = {name: array.astype(np.float32) for name, array in load(data).items()}
        scaling = Scaling(*map(arrays.pop, Scaling._fields))
        fuser = Fuser(scaling, Layer(*map(arrays.pop, Layer._fields)), arrays.pop("centre"))
        return cls(arrays, fuser)


def _variation(features: Features, rng: np.random.Generator) -> Features:
    """A part of the picture, with other objects in it.

    A model that knew only its few pictures' objects would be blind to those of later ones.
    """
    place = rng.random()
    part = {kind: _eighth(features[kind], place) for kind in LOCAL_KINDS}
    return part | {"objects": rng.permutation(features["objects"])}


def _eighth(rows: Array, place: float) -> Array:
    count = math.ceil(len(rows) / 8)
    return rows[round(place * (len(rows) - count)) :][:count]
