"""One published state of a collection, which never changes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import ClassVar, Self
from weakref import WeakSet

from pyoxigraph import Store

from artiste_sw.errors import CollectionError
from artiste_sw.store import disk, files, withholding
from artiste_sw.store.graphs import Graphs, Subject
from artiste_sw.store.home import Home
from artiste_sw.store.manifest import Manifest
from artiste_sw.store.seal import Seal


class Snapshot:
    """Its folder and its caches stay on disk for as long as this object lives."""

    open: ClassVar[WeakSet["Snapshot"]] = WeakSet()

    def __init__(self, home: Home, number: int) -> None:
        self.home, self.number, self.folder = home, number, home.snapshot(number)
        self._hold = disk.Hold(self.folder, exclusive=False)
        self.manifest = Manifest.read(self.folder)
        self._store = self.folder / "store"
        Snapshot.open.add(self)

    @classmethod
    def latest(cls, home: Home) -> Self:
        while True:
            number = home.latest()
            try:
                return cls(home, number)
            except FileNotFoundError as error:
                if home.latest() == number:  # Otherwise a writer just replaced it.
                    raise CollectionError(f"snapshot {number} is missing or damaged") from error

    def close(self) -> None:
        """Let its folder go now. It must not be read again."""
        self._hold.release()
        Snapshot.open.discard(self)

    @property
    def is_outdated(self) -> bool:
        return self.number != self.home.latest()

    def is_intact(self) -> bool:
        """False if a file of one of its caches was deleted or cut short."""
        return not self.seal.damaged(self.manifest, self.home.cache)

    @cached_property
    def seal(self) -> Seal:
        return Seal.read(self.folder)

    @cached_property
    def graphs(self) -> Graphs:
        return Graphs(self.home, Store.read_only(str(self._store)))

    @cached_property
    def withheld(self) -> set[Subject]:
        with files.reading(self) as paths, self.ledger(*withholding.LEDGER) as rules:
            has_catalogue = self.manifest.has_catalogue
            return withholding.withheld(self.graphs, paths, rules, has_catalogue=has_catalogue)

    def public(self) -> "Snapshot":
        """The same without what is withheld."""
        if not self.manifest.is_published:
            raise CollectionError("the collection is not published")
        view = Snapshot(self.home, self.number)
        view.withheld = set()
        for folder in self.manifest.caches["public"].folders:
            view._store = self.home.cache / folder / "store"
        # The number that wait would tell how many are withheld.
        view.manifest.waiting, view.manifest.undescribed = min(1, self.manifest.pending), 0
        return view

    @contextmanager
    def ledger(self, name: str, schema: str) -> Iterator[sqlite3.Connection]:
        """Read a private database. One that nothing was written to reads as empty."""
        path = self.folder / "ledgers" / f"{name}.sqlite"
        address = f"{path.as_uri()}?immutable=1" if path.exists() else ":memory:"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            if not path.exists():
                connection.executescript(schema)
            yield connection
