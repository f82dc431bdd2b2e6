"""Where a macro photograph lies on its work's primary picture."""

from pyoxigraph import NamedNode

from artiste_sw.errors import PictureError
from artiste_sw.operators import registry
from artiste_sw.operators.library import Library
from artiste_sw.operators.operator import Comparison
from artiste_sw.vocabulary import ARTISTE


def place(library: Library, image: NamedNode) -> str | None:
    """`<primary#xywh=…>` if partOf verifies it, which takes the macro photograph's file."""
    graphs, region = library.graphs, registry.operators()[ARTISTE.region.value]
    assert isinstance(region, Comparison)
    works = (triple.subject for triple in graphs.triples(None, ARTISTE.image, image))
    works_primaries = (
        graphs.texts(w, ARTISTE.primaryImage) for w in works if isinstance(w, NamedNode)
    )
    primaries = {primary for each in works_primaries for primary in each} - {image.value}
    macro = library.picture(image.value)
    if not macro or not primaries:
        return None
    assert region.default.prepare
    try:
        finder = region.default.prepare(library, macro)
    except PictureError:  # One file that has moved must not stop a table of the whole collection.
        return None
    for primary in filter(None, map(library.picture, sorted(primaries))):
        if isinstance(found := region.answer(finder.against(primary), primary), NamedNode):
            return found.value
    return None
