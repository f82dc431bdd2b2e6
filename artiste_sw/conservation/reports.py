"""A worker's jobs. Each gives None if the caches must be rebuilt, as `Collection.read` asks."""

from collections.abc import Sequence

from pyoxigraph import NamedNode

from artiste_sw.conservation import maps, measurements
from artiste_sw.conservation.examining import examine, image_named
from artiste_sw.conservation.measurements import Row
from artiste_sw.sparql.opening import latest_library
from artiste_sw.store import files


def image_iri(folder: str, name: str) -> str | None:
    """For the staff: the picture with this IRI, path or file name, or "" if there is none."""
    if not (library := latest_library(folder, False)):
        return None
    with files.reading(library.snapshot) as ledger:
        return image_named(library.graphs, ledger, name) or ""


def crack_maps(
    folder: str,
    is_public: bool,
    image: str,
    suffixes: Sequence[str],
    size: int | None,
    cap: int | None = None,
) -> list[bytes] | None:
    """A map in each format. There are none of a picture that is unknown or withheld."""
    if not (library := latest_library(folder, is_public)):
        return None
    if not library.is_image(image):
        return []
    examined = examine(library, image)
    return [maps.draw(examined, suffix, size, cap) for suffix in suffixes]


def crack_rows(folder: str, is_public: bool, image: str | None) -> list[Row] | None:
    """The measurements of one picture, or of all."""
    if not (library := latest_library(folder, is_public)):
        return None
    if image is None:
        return list(measurements.of_collection(library))
    return measurements.of_image(library, NamedNode(image)) if library.is_image(image) else []
