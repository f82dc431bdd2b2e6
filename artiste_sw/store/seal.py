"""What the writer notes in each snapshot, so that damage and divergence can be told later."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Self

from artiste_sw.store.home import Layout
from artiste_sw.store.manifest import Manifest


@dataclass
class Seal:
    sizes: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each cache folder, the size of each of its files."""
    changes: dict[str, int] = field(default_factory=dict)
    """For each copy of the collection that this one descends from, the changes made there."""
    compactions: int = 0

    @classmethod
    def read(cls, snapshot: Path) -> Self:
        path = snapshot / "seal.json"
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def write(self, snapshot: Path) -> None:
        (snapshot / "seal.json").write_text(json.dumps(vars(self)))

    def measure(self, kept: set[str], new: Iterable[Path]) -> None:
        self.sizes = {name: sizes for name, sizes in self.sizes.items() if name in kept}
        for folder in new:
            files = (path for path in folder.rglob("*") if path.is_file())
            sizes = {str(path.relative_to(folder)): path.stat().st_size for path in files}
            self.sizes[folder.name] = {name: size for name, size in sizes.items() if size}

    def damaged(self, manifest: Manifest, root: Path) -> list[str]:
        """The caches that have lost a file, or part of one."""
        return [
            name
            for name, cache in manifest.caches.items()
            if not all(self.is_intact(root, folder) for folder in cache.folders)
        ]

    def is_intact(self, root: Path, folder: str) -> bool:
        sizes, prefix = self.sizes.get(folder, {}).items(), f"{root}/{folder}/"
        try:  # Every search asks, and pathlib is slow.
            return all(os.stat(prefix + name).st_size == size for name, size in sizes)  # noqa: PTH116
        except FileNotFoundError:
            return False

    def count_change(self, home: Layout) -> None:
        status = home.identity.stat()  # No way of copying a file keeps its ctime.
        copy = sha256(repr((home.folder, status.st_ctime_ns)).encode()).hexdigest()[:12]
        self.changes[copy] = self.changes.get(copy, 0) + 1

    def includes(self, other: "Seal") -> bool:
        """Whether every change that led to the other snapshot led to this one too."""
        return Counter(self.changes) >= Counter(other.changes)
