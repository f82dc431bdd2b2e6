"""What a scan of an index gives, with no object made for each picture."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from artiste_sw.indexes.segments import Index
from artiste_sw.matchers.arrays import Array
from artiste_sw.operators.operator import Match


class Scores(Mapping[str, Match]):
    def __init__(
        self, index: Index, wanted: frozenset[str], score: Callable[[dict[str, Array]], Array]
    ) -> None:
        """`score` turns a segment's arrays into a score for each of its pictures."""
        masked = zip(index.segments, index.masks(wanted), strict=True)
        self.index = index
        self.array = np.concatenate([np.zeros(0), *(score(s.arrays) * mask for s, mask in masked)])
        """In the order of `index.images`."""

    def __getitem__(self, image: str) -> Match:
        start = 0
        for segment in self.index.segments:
            if (at := segment.positions.get(image)) is not None and self.array[start + at]:
                return Match(float(self.array[start + at]))
            start += segment.count
        raise KeyError(image)

    def __iter__(self) -> Iterator[str]:
        return (self.index.images[at] for at in np.flatnonzero(self.array))

    def __len__(self) -> int:
        return int(np.count_nonzero(self.array))
