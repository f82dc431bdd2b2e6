"""From the joined levels to a short unit vector."""

from typing import NamedTuple, Self

import numpy as np

from artiste_sw.matchers.arrays import Array
from artiste_sw.matchers.fusion import LENGTH, autoencoder


class Scaling(NamedTuple):
    """Min-max scaling. What lies outside the range of the training rows is clipped."""

    low: Array
    span: Array

    @classmethod
    def of(cls, rows: Array) -> Self:
        return cls(rows.min(axis=0), np.ptp(rows, axis=0))

    def __call__(self, rows: Array) -> Array:
        return np.asarray((rows - self.low).clip(0, self.span) / np.maximum(self.span, 1e-6))


class Fuser(NamedTuple):
    scaling: Scaling
    encoder: autoencoder.Layer
    centre: Array
    """The mean code. Sigmoids are all positive, so without it no cosine would be low."""

    @classmethod
    def train(cls, rows: Array, rng: np.random.Generator, length: int = LENGTH) -> Self:
        scaling = Scaling.of(rows)
        encoder, _ = autoencoder.train(scaling(rows), length, rng)
        return cls(scaling, encoder, encoder(scaling(rows)).mean(axis=0))

    def __call__(self, rows: Array) -> Array:
        return self.encoder(self.scaling(rows)) - self.centre
