"""One published state of a collection, which never changes."""

import sqlite3
from collections.abc import Container
from contextlib import closing
from functools import cached_property
from typing import ClassVar, Self
from weakref import WeakSet, finalize

from pyoxigraph import Store

from artiste_sw.errors import CollectionError
from artiste_sw.store import disk, files, ledgers, withholding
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
        self._is_public = False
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

    @property
    def withheld(self) -> Container[Subject]:
        return frozenset() if self._is_public else self._withheld

    def withheld_counts(self) -> list[int]:
        """Of works, and of pictures."""
        if self._is_public:
            return [0, 0]
        view = self.manifest.caches.get("public")
        return (view and view.notes.get("withheld")) or self._withheld.counts()

    @cached_property
    def _withheld(self) -> withholding.Withheld:
        paths = ledgers.read(self.folder, "files", files.SCHEMA)
        rules = ledgers.read(self.folder, *withholding.LEDGER)
        has_catalogue = self.manifest.has_catalogue
        withheld = withholding.Withheld(
            self.graphs, files.Files(self.home, paths), rules, has_catalogue=has_catalogue
        )
        for connection in (paths, rules):
            finalize(withheld, connection.close)
        return withheld

    def public(self) -> "Snapshot":
        """The same without what is withheld."""
        if not self.manifest.is_published:
            raise CollectionError("the collection is not published")
        view = Snapshot(self.home, self.number)
        view._is_public = True
        for folder in self.manifest.caches["public"].folders:
            view._store = self.home.cache / folder / "store"
        # The number that wait would tell how many are withheld.
        view.manifest.waiting, view.manifest.undescribed = min(1, self.manifest.pending), 0
        return view

    def ledger(self, name: str, schema: str) -> closing[sqlite3.Connection]:
        """Read a private database. One that nothing was written to reads as empty."""
        return closing(ledgers.read(self.folder, name, schema))
