"""A worker's open snapshots."""

from pathlib import Path

from artiste_sw.operators import upkeep
from artiste_sw.operators.library import Library
from artiste_sw.store.home import Home
from artiste_sw.store.snapshot import Snapshot

_libraries: dict[tuple[str, bool], Library] = {}


def latest_library(folder: str, is_public: bool) -> Library | None:
    """The collection as the public or the staff see it. None if a cache must first be built."""
    library = _libraries.get((folder, is_public))
    is_latest = library and not library.snapshot.is_outdated
    snapshot = library.snapshot if library and is_latest else Snapshot.latest(Home(Path(folder)))
    if not is_ready(snapshot, is_public):
        return None
    if not is_latest:
        library = _libraries[folder, is_public] = Library(
            snapshot.public() if is_public else snapshot
        )
    return library


def is_ready(snapshot: Snapshot, is_public: bool) -> bool:
    """Whether it has every cache that the installed operators need."""
    if is_public and not snapshot.manifest.is_published:
        return False
    return upkeep.is_current(snapshot.home, snapshot.manifest) and snapshot.is_intact()
