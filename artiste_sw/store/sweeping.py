"""Deletes what nothing needs any more."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from artiste_sw.store import disk
from artiste_sw.store.home import Layout
from artiste_sw.store.manifest import Manifest


def sweep(home: Layout) -> None:
    """The snapshots that no reader holds, their caches, and what crashes left.

    The caller holds the writers' lock.
    """
    latest, used = home.latest(), set[str]()
    for number in home.snapshots():
        folder = home.snapshot(number)
        with suppress(OSError):  # It is held, or even this needs room that the disk lacks.
            if number != latest:
                home.scratch.mkdir(exist_ok=True)
                with disk.Hold(folder, exclusive=True, wait=False):
                    folder.rename(home.scratch / folder.name)  # Never leave half a snapshot.
                continue
        used |= Manifest.read(folder).folders()
    for folder in [*home.scratch.glob("*/"), *home.cache.glob("*/")]:
        if folder.name not in used:
            disk.remove_unless_held(folder)


def stores(home: Layout) -> list[Path]:
    """The folders that now hold triples: the snapshots, and the writers' copies."""
    return [*map(home.snapshot, home.snapshots()), *home.scratch.glob("*/")]


def erase(home: Layout, outdated: list[Path], seconds: float) -> bool:
    """Sweep until these `stores` have gone, then delete the previews. False if one stays in use."""
    end = time.monotonic() + seconds
    while True:
        with disk.Hold(home.folder, exclusive=True):
            sweep(home)
        if (is_erased := not any(map(Path.exists, outdated))) or time.monotonic() > end:
            shutil.rmtree(home.previews, ignore_errors=True)
            return is_erased
        time.sleep(0.2)
