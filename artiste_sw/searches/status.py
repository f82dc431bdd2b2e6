"""What a collection holds, and how far it is indexed."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from artiste_sw.operators import registry
from artiste_sw.operators.library import Library
from artiste_sw.sparql.opening import latest_library
from artiste_sw.store.home import FORMAT
from artiste_sw.store.withholding import subjects
from artiste_sw.vocabulary import ARTISTE, RDF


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
    works = {triple.subject for triple in graphs.triples(None, RDF.type, ARTISTE.Work)}
    images = subjects(graphs, RDF.type, ARTISTE.Image, graphs.pictures)
    links = [link for link in graphs.triples(None, ARTISTE.image) if link.object in images]
    iris = frozenset(image.value for image in images)
    sizes = {
        each.name: sum(int(mask.sum()) for mask in library.index(each).masks(iris))
        for each in registry.enabled(manifest)
    }
    return Status(
        base=library.home.base,
        format=FORMAT,
        works=len(works),
        works_without_picture=len(works - {link.subject for link in links}),
        works_withheld=len(works & library.snapshot.withheld),
        pictures=len(images),
        pictures_without_record=len(images - {link.object for link in links}),
        pictures_withheld=len(images & library.snapshot.withheld),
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
