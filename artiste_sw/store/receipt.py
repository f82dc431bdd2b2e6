"""What a backup wrote in its folder, so that the next one touches nothing else."""

import json
from contextlib import suppress
from pathlib import Path

from artiste_sw.errors import CollectionError
from artiste_sw.store import disk
from artiste_sw.store.home import Home, Layout


class Receipt:
    """The size and time of each file outside the snapshots and the caches."""

    def __init__(self, home: Home, target: Layout) -> None:
        self._of, self._target = home.first_base, target
        self._files: dict[str, list[list[int]]] = {}
        if target.receipt.exists():
            with suppress(ValueError, LookupError, TypeError):
                if (recorded := json.loads(target.receipt.read_bytes()))["of"] == self._of:
                    self._files = recorded["files"]
                    return
        elif disk.is_vacant(target.folder):
            return
        raise CollectionError(
            f"{target.folder} holds something other than a backup of this collection: "
            "name a new or empty folder"
        )

    def check(self, names: list[str]) -> None:
        for name in names:
            if (self._target.folder / name).exists() and not self._is_ours(name):
                raise CollectionError(
                    f"{name} was changed in {self._target.folder}: delete it, or back up elsewhere"
                )

    def write(self, coming: dict[str, Path] | None = None) -> None:
        """Each file that is coming is listed beside the one it replaces, in case of a crash."""
        for name, path in (coming or {}).items():
            self._files.setdefault(name, []).append(_mark(path))
        recorded = {"of": self._of, "files": self._files}
        disk.replace(self._target.receipt, json.dumps(recorded).encode())

    def keep_only(self, names: list[str]) -> None:
        for name in self._files.keys() - names:
            if self._is_ours(name):
                (self._target.folder / name).unlink()
        paths = {name: self._target.folder / name for name in names}
        self._files = {name: [_mark(path)] for name, path in paths.items() if path.exists()}
        self.write()

    def _is_ours(self, name: str) -> bool:
        path = self._target.folder / name
        return path.exists() and _mark(path) in self._files.get(name, ())


def _mark(path: Path) -> list[int]:
    return [(status := path.stat()).st_size, status.st_mtime_ns]
