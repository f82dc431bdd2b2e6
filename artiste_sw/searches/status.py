"""What a collection holds, and how far it is indexed."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from pyoxigraph import QuerySolutions

from artiste_sw.operators import registry, upkeep
from artiste_sw.operators.library import Library
from artiste_sw.sparql.opening import latest_library
from artiste_sw.store.engine import Engine
from artiste_sw.store.home import FORMAT


@dataclass
class Coverage:
    name: str
    summary: str
    enabled: bool
    pictures: int
    unavailable: str
    """Why it cannot be used although it is on."""


@dataclass
class Status:
    base: str
    format: int
    works: int
    works_without_picture: int
    works_withheld: int
    pictures: int
    pictures_without_record: int
    pictures_withheld: int
    pending: int
    algorithms: list[Coverage]

    def withheld(self) -> str:
        return (
            f"{self.works_withheld:,} of {self.works:,} works and "
            f"{self.pictures_withheld:,} of {self.pictures:,} pictures"
        )

    def searched(self) -> str:
        """What "not found" is worth."""
        described = next(each.pictures for each in self.algorithms if each.name == "keypoints")
        waiting = f"; indexing is incomplete, with {self.pending:,} pending" if self.pending else ""
        return (
            f"{described:,} pictures were searched; "
            f"{self.works_without_picture:,} of {self.works:,} works have none{waiting}"
        )


def status(folder: str, is_public: bool) -> Status | None:
    library = latest_library(folder, is_public)
    return status_of(library) if library else None


_counted: WeakKeyDictionary[Library, Status] = WeakKeyDictionary()


def status_of(library: Library) -> Status:
    if library not in _counted:
        _counted[library] = _count(library)
    return _counted[library]


def _count(library: Library) -> Status:
    graphs, manifest = library.graphs, library.snapshot.manifest
    works_withheld, pictures_withheld = library.snapshot.withheld_counts()
    engine = Engine(graphs.store)

    def count(pattern: str, counted: str = "*") -> int:
        rows = engine.query(f"SELECT (COUNT({counted}) AS ?count) {{ {pattern} }}")
        assert isinstance(rows, QuerySolutions)
        return int(next(rows)[0].value)

    is_image = f"GRAPH {graphs.pictures} {{ ?image a artiste:Image }}"
    works, pictures = count("?work a artiste:Work"), count(is_image)
    # The indexes also hold the pictures that the public's view lacks.
    shown = None if pictures == manifest.pictures else frozenset(upkeep.images(graphs))
    indexes = {each.name: library.index(each) for each in registry.enabled(manifest)}
    sizes = {
        name: len(index) if shown is None else sum(int(mask.sum()) for mask in index.masks(shown))
        for name, index in indexes.items()
    }
    return Status(
        base=library.home.base,
        format=FORMAT,
        works=works,
        works_without_picture=works
        - count(f"?work artiste:image ?image; a artiste:Work {is_image}", "DISTINCT ?work"),
        works_withheld=works_withheld,
        pictures=pictures,
        pictures_without_record=count(f"{is_image} MINUS {{ ?work artiste:image ?image }}"),
        pictures_withheld=pictures_withheld,
        pending=manifest.pending,
        algorithms=[
            Coverage(
                name,
                algorithm.summary,
                name in sizes,
                sizes.get(name, 0),
                manifest.unavailable.get(name, ""),
            )
            for name, algorithm in registry.algorithms().items()
        ],
    )
