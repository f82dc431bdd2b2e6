"""Files from a browser: they arrive in pieces, wait in the tray, and are then kept for good.

Each thing that was chosen, a file or a folder, is an entry, and is added as if it were named on
the command line. It lies in the folder of its batch, so that two of one name never meet.
"""

import filecmp
import re
import shutil
import threading
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import IO

from artiste_sw.catalogue.formats import RECORD_SUFFIXES
from artiste_sw.errors import CollectionError, LimitError
from artiste_sw.ingest.report import Report
from artiste_sw.ingest.walk import Walk
from artiste_sw.store import disk, files
from artiste_sw.store.home import Home
from artiste_sw.store.patterns import Patterns
from artiste_sw.store.snapshot import Snapshot

TABLES = "tables"
"""The batch of every loose file of records: a newer one replaces it, and a join finds it."""
LONGEST_STEP, LONGEST_NAME, MOST_STEPS = 255, 2000, 50
ABANDONED_SECONDS = 24 * 3600


class Tray:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.folder, self.catalogues = home.received / "tray", home.received / "catalogues"
        self._arriving = home.received / "arriving"
        self._lock = threading.Lock()

    def receive(self, name: str, size: int, offset: int, piece: IO[bytes]) -> None:
        """A piece of the file BATCH/ENTRY[/…], which joins the tray with its last."""
        target = self._at(name)
        self._arriving.mkdir(parents=True, exist_ok=True)
        part = self._arriving / sha256(name.encode()).hexdigest()
        if size - offset > shutil.disk_usage(self._arriving).free:
            raise LimitError("the server's disk has no room for this file")
        if offset and not (part.exists() and part.stat().st_size == offset):
            raise CollectionError("a piece of this file is missing: send it again")
        if not offset:
            part.unlink(missing_ok=True)  # It may be a second name of a picture that is kept.
        with disk.told_if_full(self._arriving), part.open("ab") as file:
            shutil.copyfileobj(piece, file)
        if part.stat().st_size > size:
            part.unlink()
            raise CollectionError("the file is longer than was announced: send it again")
        if part.stat().st_size == size:
            self._share_or_sync(part, target)
            if target.parent.parent == self.folder and target.suffix.lower() in RECORD_SUFFIXES:
                target = self.folder / TABLES / target.name
            self._move(part, target)

    def entries(self) -> dict[Path, Walk]:
        """Each with what `add` would make of it."""
        found = {}
        for entry in sorted(self.folder.glob("*/*")):
            found[entry] = Walk(self.home.folder, Patterns(()), Report())
            found[entry].take(entry)
        return found

    def name_as_catalogue(self, name: str) -> None:
        """A table among pictures goes in only if it is asked for."""
        table = self._at(name)
        if not table.is_file() or table.suffix.lower() not in RECORD_SUFFIXES:
            raise CollectionError("no table of that name is waiting")
        self._move(table, self.folder / TABLES / table.name)

    def discard(self, name: str | None) -> None:
        """One entry, or all."""
        with self._lock:
            _delete(self.folder if name is None else self._at(name))
        self._sweep()

    def hand_over(self, job: str) -> list[Path]:
        """Move every entry to where it stays, and give the paths to add."""
        with self._lock:
            if not (entries := self.entries()):
                raise CollectionError("no files are waiting")
            exports = [entry.name for entry, walk in entries.items() if walk.records]
            if len(set(exports)) < len(exports):
                raise CollectionError("two catalogues have one name: take one of them out")
            kept = []
            for entry, walk in entries.items():
                # An export lies where its last version lay, and so is the same source.
                batch = self.home.received / "added" / job / entry.parent.name
                kept.append((self.catalogues if walk.records else batch) / entry.name)
                _delete(kept[-1])
                kept[-1].parent.mkdir(parents=True, exist_ok=True)
                entry.rename(kept[-1])
            disk.sync(*{folder for path in kept for folder in path.parents[:3]})
            _delete(self.folder)
        self._sweep()
        return kept

    def _sweep(self) -> None:
        for part in self._arriving.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - part.stat().st_ctime > ABANDONED_SECONDS:
                    part.unlink()

    def _at(self, name: str) -> Path:
        steps = name.split("/")
        if (
            not 2 <= len(steps) <= MOST_STEPS
            or not re.fullmatch("[a-z0-9-]+", steps[0])
            or len(name.encode()) > LONGEST_NAME
            or any(step in ("", ".", "..") or "\0" in step for step in steps)
            or any(len(step.encode()) > LONGEST_STEP for step in steps)
        ):
            raise CollectionError("a file cannot be kept under this name")
        return self.folder.joinpath(*steps)

    def _move(self, file: Path, target: Path) -> None:
        with self._lock:
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
            disk.sync(target.parent)

    def _share_or_sync(self, part: Path, target: Path) -> None:
        """A picture that is sent again takes no more room."""
        _, entry, *below = target.relative_to(self.folder).parts
        with files.reading(Snapshot.latest(self.home)) as ledger:
            known = ledger.where(name="/".join(below) or entry, size=part.stat().st_size)
        for twin in (Path(file.path) for file in known):
            is_ours = twin.is_relative_to(self.home.received) and twin.is_file()
            if is_ours and filecmp.cmp(twin, part, shallow=False):
                part.unlink()
                return disk.share(twin, part)
        return disk.sync(part)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
