"""Where pictures are described: in processes on this machine, or on a Dask cluster."""

from collections.abc import Sequence
from typing import Protocol

from artiste_sw.ingest.describe import Page, describe
from artiste_sw.store.files import File
from artiste_sw.workers import Pool

SECONDS_A_FILE = 3600


class Describer(Protocol):
    size: int
    """How many files it can work on at once."""

    def describe(self, file: File, algorithms: Sequence[str]) -> tuple[str, list[Page]]:
        """The file's digest and its pages."""

    def close(self) -> None: ...


class Local:
    def __init__(self, size: int) -> None:
        self.size, self._pool = size, Pool(size)

    def describe(self, file: File, algorithms: Sequence[str]) -> tuple[str, list[Page]]:
        return self._pool.call(describe, file.path, algorithms, file.digest, seconds=SECONDS_A_FILE)

    def close(self) -> None:
        self._pool.close()
